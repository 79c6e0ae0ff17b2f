"""An export's method, ready to score samples whose face has been followed."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from facepad.detector import runtime
from facepad.detector.bundle import BACKBONES, DESCRIPTION, FACE_MODELS, Bundle, inside, repositories_of
from facepad.detector.samples import content_sha256
from facepad.detector.watching import Tracks
from facepad.errors import FacepadError, refuse
from facepad.experts.expert import Expert
from facepad.experts.inputs import Landmarks
from facepad.experts.method import Method
from facepad.experts.outputs import Outputs
from facepad.features.features import VideoFeatures
from facepad.frames.decoding import Sample
from facepad.params.schema import Input, Train
from facepad.pipeline.preprocess import Preparation, made_from
from facepad.stacking.fitting import MODEL
from facepad.stacking.stackers import Stacker
from facepad.store import weights
from facepad.store.backbones import backbone_sha256, config_name
from facepad.store.entries import MemoryFolder, read_entry

MOST_FRAMES_IN_MEMORY = 3600
"""Two minutes, whose crops take up to a few hundred megabytes."""


class Combined(NamedTuple):
    score: float
    experts: dict[str, dict[str, float]]


class Scoring:
    """Prepares what the experts read, has them score it, and combines their scores. It keeps no state of a sample."""

    def __init__(self, folder: Path, bundle: Bundle, params: Train, allow: Collection[str]) -> None:
        methods = bundle.resolve_methods(folder, allow)
        if not bundle.files.get(bundle.method):
            raise FacepadError(f"{folder / DESCRIPTION} lists no model for {bundle.method}: copy or export it again")
        self._bundle, self._method = bundle, methods[bundle.method]
        self.experts = {name: each for name in bundle.files if isinstance(each := methods[name], Expert)}
        self._reads = {name: [i for i in e.reads if i not in e.reads_to_fit] for name, e in self.experts.items()}
        self.inputs = made_from(each for reads in self._reads.values() for each in reads)
        self.tracks = sorted((i for i in self.inputs if isinstance(i, Landmarks)), key=lambda i: i != Landmarks())
        _use_own_weights(bundle, folder, self.inputs, list(methods.values()))
        stacked = isinstance(self._method, Stacker)
        self._fitted = json.loads(bundle.model(folder, bundle.method)[MODEL]) if stacked else {}
        self._scorers = {name: runtime.scorer_of(bundle, folder, name, e, params) for name, e in self.experts.items()}
        self._loaded = runtime.with_extractors(bundle, folder, self.inputs)
        self._preparation = cache(self._prepare_for)
        self._names = {name: [each.name for each in expert.reads] for name, expert in self.experts.items()}
        self._needed = {name: [each.name for each in reads] for name, reads in self._reads.items()}
        classes = [type(each) for each in (*self.experts.values(), *self.inputs)]
        self._foreign = any(not kind.__module__.startswith("facepad.") for kind in classes)
        self.needs_file = self._foreign or any(isinstance(each, VideoFeatures) for each in self.inputs)

    @contextmanager
    def prepared(self, sample: Sample, tracks: Tracks, experts: Collection[str]) -> Iterator[Any]:
        """A folder with what these experts read. Another package's code, which may open paths, gets a real one."""
        if self._foreign or len(next(iter(tracks.values())).times) > MOST_FRAMES_IN_MEMORY:
            with TemporaryDirectory() as scratch:
                for wanted in self.inputs:
                    inside(Path(scratch), wanted.name)  # Another package's input may be named after its settings.
                yield self._fill(Path(scratch), sample, tracks, experts)
        else:
            yield self._fill(MemoryFolder(), sample, tracks, experts)

    def _fill(self, folder: Any, sample: Sample, tracks: Tracks, experts: Collection[str]) -> Any:
        for name, track in tracks.items():
            track.save(folder / name)
        self._preparation(tuple(experts))(sample, self._bundle, folder)
        return folder

    def _prepare_for(self, experts: tuple[str, ...]) -> Preparation:
        return Preparation([self._loaded[i] for i in made_from(each for name in experts for each in self._reads[name])])

    def source(self, folder: Any, expert: str) -> tuple[Path, ...]:
        return tuple(folder / name for name in self._names[expert])

    def can_score(self, folder: Any, expert: str) -> bool:
        return self.experts[expert].can_score([_frames(folder / each) for each in self._needed[expert]])

    def outputs(self, sample: Sample, tracks: Tracks, experts: Collection[str] | None = None) -> dict[str, Outputs]:
        """The outputs of those of these experts, or of all, that have enough frames to go on."""
        experts = self.experts if experts is None else experts
        key = content_sha256(sample) if self._foreign else ""  # None of facepad's scorers looks at it.
        with self.prepared(sample, tracks, experts) as folder:
            able = (name for name in experts if self.can_score(folder, name))
            return {name: self._scorers[name]({key: self.source(folder, name)}) for name in able}

    def combine(self, scores: dict[str, float]) -> Combined | None:
        """The method's score from its experts'; None if those that gave one are not enough."""
        if not isinstance(self._method, Stacker):
            own = {name: {"score": score, "share": score} for name, score in scores.items()}
            return Combined(scores[self._bundle.method], own) if scores else None
        if not (used := {name: np.array([scores[name]]) for name in self._method.used(self._fitted, list(scores))}):
            return None
        shares = self._method.shares(self._fitted, used)
        experts = {name: {"score": scores[name], "share": shares[name].item()} for name in used}
        return Combined(self._method.combine(self._fitted, used).item(), experts)


def _use_own_weights(bundle: Bundle, folder: Path, inputs: list[Input], methods: list[Method]) -> None:
    """Has pretrained weights taken from the export, which must hold them all: nothing that it names is downloaded."""
    bundle.check_weights(folder)
    weights.also_look_in(folder / FACE_MODELS, folder / BACKBONES)
    if bundle.onnx:
        return
    needed = {each.pretrained for each in inputs if each.pretrained}
    refuse(f"{folder} lacks the backbones:", sorted(needed - set(bundle.backbones)))
    configs = {name: folder / BACKBONES / config_name(name) for name in repositories_of(methods)}
    refuse(f"{folder} lacks the config of:", [name for name, path in configs.items() if not path.exists()])
    heading = f"This process already uses other weights under these names, so load {folder} in another:"
    refuse(heading, [name for name, its in bundle.backbones.items() if backbone_sha256(name) != its])


def _frames(place: Path) -> int:
    with read_entry(place) as entry:
        return len(entry.array("frames"))


def frames_scored(outputs: dict[str, Outputs], tracks: Tracks) -> int:
    """How many frames the experts scored. One that scores whole clips draws on all that have a face."""
    frames = {frame for its in outputs.values() for frame in its.frames.tolist()}
    return len(frames) if -1 not in frames else max(len(each.frames) or len(each.boxes) for each in tracks.values())

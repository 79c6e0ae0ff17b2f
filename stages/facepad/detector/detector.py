"""Scores files with an exported method."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from facepad.datasets.hashing import sample_sha256
from facepad.datasets.videos import ATTACK, BONA_FIDE
from facepad.detector.bundle import BACKBONES, DESCRIPTION, FACE_MODELS, Bundle, inside, repositories_of
from facepad.errors import FacepadError, SetupError, refuse
from facepad.experts.expert import Expert
from facepad.experts.inputs import Landmarks
from facepad.faces.alignment import outline
from facepad.faces.tracks import Track
from facepad.params.schema import Input, Train
from facepad.pipeline.preprocess import inputs_behind, prepare
from facepad.stacking.fitting import MODEL
from facepad.stacking.stackers import Stacker
from facepad.store import weights
from facepad.store.backbones import backbone_sha256, config_name
from facepad.store.entries import read_entry

LABELS = {"spoofing": (ATTACK, BONA_FIDE), "movement": ("abnormal_movement", "normal_movement")}


@dataclass(frozen=True)
class Verdict:
    """What a detector makes of one file."""

    path: str
    score: float | None
    """Higher means bona fide. None if the file could not be scored."""
    label: str | None
    """A file without a usable face is rejected as `attack`. None if it cannot be read."""
    reason: str = ""
    """Why there is no score."""
    experts: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each expert's own `score`, and its `share`. The shares add up to the score, or to its log-odds."""


class Detector:
    """An exported method, loaded from the folder that `facepad export` wrote.

    A method from another package loads only if `allow` has its kind, as `package.module:Class`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        accelerator: Literal["auto", "cpu", "cuda"] = "auto",
        allow: Collection[str] = (),
    ) -> None:
        folder = Path(folder)
        bundle = self._bundle = Bundle.load(folder)
        self.threshold = bundle.threshold
        methods = bundle.resolve_methods(folder, [allow] if isinstance(allow, str) else allow)
        if not bundle.files.get(bundle.method):
            raise FacepadError(f"{folder / DESCRIPTION} lists no model for {bundle.method}: copy or export it again")
        self._method = methods[bundle.method]
        self._experts = {name: each for name in bundle.files if isinstance(each := methods[name], Expert)}
        self._inputs = [each for expert in self._experts.values() for each in expert.reads]
        _use_own_weights(bundle, folder, inputs_behind(self._inputs), repositories_of(methods.values()))
        self._fitted = (
            json.loads(bundle.model(folder, bundle.method)[MODEL]) if isinstance(self._method, Stacker) else {}
        )
        params = Train(accelerator=accelerator)
        self._scorers = {name: each.scorer(bundle.model(folder, name), params) for name, each in self._experts.items()}

    def predict(self, file: str | os.PathLike[str]) -> Verdict:
        """Scores a video, a still or a folder of frames. A file that cannot be read gives a verdict that says so."""
        path, (rejected, accepted) = os.fspath(file), LABELS[self._bundle.task]
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for wanted in inputs_behind(self._inputs):
                inside(folder, wanted.name)  # Another package's input may be named after its settings.
            try:
                prepare(Path(path), self._inputs, self._bundle, folder)
            except SetupError:  # The machine is at fault, not this file.
                raise
            except FacepadError as error:
                return Verdict(path, None, None, str(error))
            track = Track.load(folder / Landmarks().name, outline)
            if not (len(track.frames) or track.boxes):
                return Verdict(path, None, rejected, "no face was found")
            able = [name for name, e in self._experts.items() if e.can_score([_frames(folder, i) for i in e.reads])]
            if not (used := self._method.used(self._fitted, able) if isinstance(self._method, Stacker) else able):
                unable = ", ".join(name for name in self._experts if name not in able)
                remedy = "give a video" if len(track.times) == 1 else "give a video that shows it from the front"
                return Verdict(path, None, rejected, f"too few frames with a face for {unable}: {remedy}")
            key = sample_sha256(Path(path))
            scores = {
                name: self._scorers[name]({key: tuple(folder / i.name for i in self._experts[name].reads)}).overall
                for name in used
            }
        shares, score = scores, scores[used[0]].item()
        if isinstance(self._method, Stacker):
            shares, score = self._method.shares(self._fitted, scores), self._method.combine(self._fitted, scores).item()
        experts = {name: {"score": scores[name].item(), "share": shares[name].item()} for name in scores}
        return Verdict(path, score, accepted if score >= self.threshold else rejected, "", experts)


def _use_own_weights(bundle: Bundle, folder: Path, inputs: list[Input], repositories: list[str]) -> None:
    """Has pretrained weights taken from the export, which must hold them all: nothing that it names is downloaded."""
    bundle.check_weights(folder)
    needed = {each.pretrained for each in inputs if each.pretrained}
    refuse(f"{folder} lacks the backbones:", sorted(needed - set(bundle.backbones)))
    refuse(
        f"{folder} lacks the config of:",
        [n for n in repositories if not (folder / BACKBONES / config_name(n)).exists()],
    )
    weights.also_look_in(folder / FACE_MODELS, folder / BACKBONES)
    heading = f"This process already uses other weights under these names, so load {folder} in another:"
    refuse(heading, [name for name, its in bundle.backbones.items() if backbone_sha256(name) != its])


def _frames(folder: Path, wanted: Input) -> int:
    with read_entry(folder / wanted.name) as entry:
        return len(entry.array("frames"))

"""Scores files with an exported method."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from facepad.datasets.videos import ATTACK, BONA_FIDE
from facepad.detector.bundle import FACE_MODELS, Bundle
from facepad.detector.preparing import prepare
from facepad.errors import FacepadError
from facepad.experts.expert import Expert
from facepad.experts.inputs import Landmarks
from facepad.faces.tracking import extract
from facepad.methods import resolve
from facepad.params.schema import Train
from facepad.stacking.fitting import MODEL
from facepad.stacking.stackers import Stacker
from facepad.store import weights
from facepad.store.entries import read_entry

LABELS = {"spoofing": (ATTACK, BONA_FIDE), "movement": ("abnormal_movement", "normal_movement")}


@dataclass(frozen=True)
class Verdict:
    path: str
    score: float | None
    """Higher means bona fide. None if the file could not be scored."""
    label: str | None
    """A file without a usable face is rejected as `attack`. None if it cannot be read."""
    reason: str = ""
    """Why there is no score."""
    experts: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each expert's own `score`, and its `share`. The shares add up to the score."""


class Detector:
    def __init__(self, folder: str | os.PathLike[str], accelerator: Literal["auto", "cpu", "cuda"] = "auto") -> None:
        """`folder` is what `facepad export` wrote."""
        folder = Path(folder)
        bundle = self._bundle = Bundle.load(folder)
        self.threshold = bundle.threshold
        weights.also_look_in(folder / FACE_MODELS)
        methods = resolve(bundle.methods, "paper")
        self._method = methods[bundle.method]
        self._fitted = (
            json.loads(bundle.model(folder, bundle.method)[MODEL]) if isinstance(self._method, Stacker) else {}
        )
        self._experts = {name: each for name in bundle.files if isinstance(each := methods[name], Expert)}
        params = Train(accelerator=accelerator)
        self._scorers = {name: each.scorer(bundle.model(folder, name), params) for name, each in self._experts.items()}

    def predict(self, file: str | os.PathLike[str]) -> Verdict:
        """For a video, a still or a folder of frames. A file that cannot be read gives a verdict that says so."""
        path, (rejected, accepted) = os.fspath(file), LABELS[self._bundle.task]
        with TemporaryDirectory() as scratch:
            folder, inputs = Path(scratch), [each for expert in self._experts.values() for each in expert.reads]
            try:
                extract(Path(path), self._bundle.extract, folder / Landmarks().name)
                prepare(Path(path), inputs, self._bundle.align, self._bundle.flow, folder)
            except FacepadError as error:
                return Verdict(path, None, None, str(error))
            if obstacle := self._obstacle(folder):
                return Verdict(path, None, rejected, obstacle)
            scores = {
                name: self._scorers[name]({path: tuple(folder / each.name for each in expert.reads)}).overall
                for name, expert in self._experts.items()
            }
        shares = self._method.shares(self._fitted, scores) if isinstance(self._method, Stacker) else scores
        score = np.sum(list(shares.values())).item()
        experts = {name: {"score": scores[name].item(), "share": shares[name].item()} for name in scores}
        return Verdict(path, score, accepted if score >= self.threshold else rejected, "", experts)

    def _obstacle(self, folder: Path) -> str:
        def frames(name: str) -> int:
            with read_entry(folder / name) as entry:
                return len(entry.array("frames"))

        if not frames(Landmarks().name):
            return "no face was found"
        unable = [name for name, e in self._experts.items() if not e.can_score([frames(each.name) for each in e.reads])]
        return f"too few frames with a face for {', '.join(unable)}: give a video" if unable else ""

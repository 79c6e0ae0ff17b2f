"""Gives verdicts with an exported method."""

import math
import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from facepad.datasets.videos import ATTACK, BONA_FIDE
from facepad.detector.bundle import Bundle
from facepad.detector.samples import Given, as_sample, name_of, one_by_one, still_frame, unrelated_files
from facepad.detector.scoring import Combined, Scoring, frames_scored
from facepad.detector.stream import Stream
from facepad.detector.stretches import stretches
from facepad.detector.verdict import Evidence, Verdict
from facepad.detector.watching import Tracks, Watcher
from facepad.errors import FacepadError, SetupError
from facepad.faces.census import faces_in
from facepad.faces.tracking import track_of_face
from facepad.frames.decoding import Sample, decode, is_single_still
from facepad.frames.sampling import NOMINAL_FPS
from facepad.params.schema import Train

LABELS = {"spoofing": (ATTACK, BONA_FIDE), "movement": ("abnormal_movement", "normal_movement")}
NO_FACE = "no face was found"


class Detector:
    """An exported method, loaded from the folder that `facepad export` wrote. Threads may share one."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        accelerator: Literal["auto", "cpu", "cuda"] = "auto",
        allow: Collection[str] = (),
        threshold: float | None = None,
        safeguards: bool = True,
    ) -> None:
        """A method from another package loads only if `allow` has its kind, as `package.module:Class`.

        Without `safeguards`, the score alone decides, as it does on the leaderboard.
        """
        if threshold is not None and not math.isfinite(threshold):
            raise FacepadError("the threshold must be a finite number")
        self._bundle = Bundle.load(Path(folder))
        self.threshold = self._bundle.threshold if threshold is None else threshold
        self.safeguards, self.task = safeguards, self._bundle.task
        allowed = [allow] if isinstance(allow, str) else allow
        self.scoring = Scoring(Path(folder), self._bundle, Train(accelerator=accelerator), allowed)

    def predict(self, sample: Given, fps: float = NOMINAL_FPS) -> Verdict:
        """Judges a still or a clip. One that cannot be read gives a verdict that says so. `fps` is that of an array."""
        if count := len(unrelated_files(sample)):
            reason = f"holds {count} files that are not the frames of one clip: `predict_many` gives each a verdict"
            return Verdict(name_of(sample), None, None, reason)
        return self.predict_clip(sample, fps)

    def predict_many(self, samples: Iterable[Given], fps: float = NOMINAL_FPS) -> list[Verdict]:
        """A verdict for each sample, in order, and for each file of a folder of unrelated ones."""
        alone = isinstance(samples, str | os.PathLike | bytes)
        return [self.predict_clip(each, fps) for each in one_by_one([samples] if alone else samples)]  # type: ignore[list-item]

    def predict_clip(self, sample: Given, fps: float = NOMINAL_FPS) -> Verdict:
        """As `predict`, but a folder is one clip whatever its files look like."""
        try:
            return replace(self._predict(self._opened(sample, fps)), path=name_of(sample))
        except SetupError:  # The machine is at fault, not this sample.
            raise
        except FacepadError as error:
            return Verdict(name_of(sample), None, None, str(error))

    def predict_faces(self, picture: Given) -> list[Verdict]:
        """A verdict for each face of a still, the largest first. Without a face, the one that `predict` gives."""
        whole, params = self.predict(picture), self._bundle.extract
        if whole.frames > 1:
            return [Verdict(whole.path, None, None, "is a clip, and only a still's faces can be scored one by one")]
        if not whole.frames:
            return [whole]
        sample = self._opened(picture, NOMINAL_FPS)
        image, verdicts = next(decode(sample)).image(), []
        for face in (faces := faces_in(image, params, small_too=True)):
            tracks = {each.name: track_of_face(image, face, each, params) for each in self.scoring.tracks}
            verdicts.append(self._score(sample, tracks, Evidence(1, 1, 1, len(faces), face)))
        return [replace(verdict, path=whole.path) for verdict in verdicts] or [whole]

    def stream(self, frames: Iterable[Any] = (), fps: float = NOMINAL_FPS) -> Stream:
        """Starts a running verdict. `push` it each frame, or give the frames here and iterate over it."""
        return Stream(self.scoring, self.watcher(), self._judge, frames, fps)

    def watcher(self) -> Watcher:
        return Watcher(self.scoring.tracks, self._bundle.extract)

    def _opened(self, given: Given, fps: float) -> Sample:
        """The sample, decoded already if it is a still, which would otherwise be decoded twice."""
        sample = as_sample(given, fps)
        if not self.scoring.needs_file and is_single_still(sample):
            return [still_frame(frame.image()) for frame in decode(sample)]
        return sample

    def _predict(self, sample: Sample) -> Verdict:
        watcher = self.watcher()
        for frame in decode(sample):
            watcher.add(frame)
        return self._score(sample, watcher.take(), watcher.evidence)

    def _score(self, sample: Sample, tracks: Tracks, evidence: Evidence) -> Verdict:
        if not any(track.has_face for track in tracks.values()):
            return self._judge(None, evidence, 0, NO_FACE)
        outputs = self.scoring.outputs(sample, tracks)
        if not (combined := self.scoring.combine({name: its.overall.item() for name, its in outputs.items()})):
            unable = ", ".join(name for name in self.scoring.experts if name not in outputs)
            remedy = "give a video" if evidence.frames == 1 else "give a video that shows it from the front"
            return self._judge(None, evidence, 0, f"too few frames with a face for {unable}: {remedy}")
        outputs = {name: outputs[name] for name in combined.experts}
        if self.safeguards and combined.score >= self.threshold:
            for stretch in stretches(self.scoring, sample, tracks, outputs):
                evidence.scored(stretch)
        return self._judge(combined, evidence, frames_scored(outputs, tracks), "")

    def _judge(self, combined: Combined | None, evidence: Evidence, scored: int, problem: str) -> Verdict:
        rejected, accepted = LABELS[self.task]
        verdict = partial(
            Verdict, "", frames=evidence.frames, frames_scored=scored, faces=evidence.faces, box=evidence.box
        )
        if combined is None:
            return verdict(None, rejected, problem)
        if combined.score < self.threshold:
            return verdict(combined.score, rejected, "", combined.experts)
        reason = (problem or evidence.objection(self.threshold)) if self.safeguards else ""
        return verdict(combined.score, rejected if reason else accepted, reason, combined.experts)

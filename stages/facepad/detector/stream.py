"""A running verdict on frames as they come."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from facepad.detector import stretches
from facepad.detector.samples import as_image, checked_fps, still_frame
from facepad.detector.scoring import Combined, Scoring, frames_scored
from facepad.detector.verdict import Evidence, Stretch, Verdict
from facepad.detector.watching import Watcher
from facepad.frames.decoding import Frame

Judge = Callable[[Combined | None, Evidence, int, str], Verdict]
"""Makes a verdict of a score, the evidence, the frames scored, and a reason to reject if there is one."""


class Stream:
    """One person's session before one camera. It holds the frames of one stretch, and is for one thread."""

    def __init__(self, scoring: Scoring, watcher: Watcher, judge: Judge, frames: Iterable[Any], fps: float) -> None:
        self._scoring, self._watcher, self._judge, self._source = scoring, watcher, judge, frames
        self._fps, self._seconds = checked_fps(fps), stretches.seconds_of(scoring)
        self._held: list[Frame] = []
        self._last: tuple[float, tuple[int, ...]] | None = None
        self._mean: Combined | None = None
        self._weight = self._frames_scored = 0
        self._problem = f"too little evidence: the first {self._seconds:g} s have not passed"

    @property
    def verdict(self) -> Verdict:
        """On all frames so far. Its score is the mean of the finished stretches, and an attacked one is remembered."""
        return self._judge(self._mean, self._watcher.evidence, self._frames_scored, self._problem)

    def push(self, frame: Any, time: float | None = None) -> Verdict:
        """Takes the next frame, a PIL image or RGB uint8 of (H, W, 3), and its time in seconds if known."""
        image = as_image(frame).copy()  # Cameras reuse their buffers.
        time = (self._last[0] + 1 / self._fps if self._last else 0.0) if time is None else time
        if self._last and not (time > self._last[0] and image.shape == self._last[1]):
            raise ValueError("each frame must be later than the one before, and of the same size")
        self._last = time, image.shape
        self._held.append(still_frame(image, time))
        self._watcher.add(self._held[-1])
        if time - self._held[0].time + 1.01 / self._fps >= self._seconds or len(self._held) >= stretches.MOST_FRAMES:
            self._score_held()
        return self.verdict

    def finish(self) -> Verdict:
        """Also scores the frames since the last whole stretch."""
        if self._held:
            problem = self._problem if self._mean else None
            self._score_held()
            # Too short an end for some expert does not undo what came before.
            self._problem = self._problem if problem is None or not self._problem else problem
        return self.verdict

    def __iter__(self) -> Iterator[Verdict]:
        """A verdict for each of the frames that `stream` was given. Call `finish` for the last word."""
        return map(self.push, self._source)

    def _score_held(self) -> None:
        held, self._held, tracks = self._held, [], self._watcher.take()
        faces = any(track.has_face for track in tracks.values())
        outputs = self._scoring.outputs(held, tracks) if faces else {}
        if not (latest := self._scoring.combine({name: its.overall.item() for name, its in outputs.items()})):
            self._problem = f"too little evidence: no usable face in the last {self._seconds:g} s"
            return
        self._watcher.evidence.scored(Stretch(held[0].time, held[-1].time, latest.score))
        self._frames_scored += frames_scored(outputs, tracks)
        self._problem, self._weight = "", self._weight + len(held)
        self._mean = _towards(self._mean or latest, latest, len(held) / self._weight)


def _towards(mean: Combined, latest: Combined, share: float) -> Combined:
    def moved(old: float, new: float) -> float:
        return old + share * (new - old)

    experts = {
        name: {key: moved(mean.experts.get(name, its)[key], value) for key, value in its.items()}
        for name, its in latest.experts.items()
    }
    return Combined(moved(mean.score, latest.score), mean.experts | experts)

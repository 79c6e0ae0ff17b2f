"""A verdict, and the safeguards that keep a good score from being accepted on poor evidence."""

from dataclasses import dataclass, field
from typing import NamedTuple

from facepad.frames.warping import Window

LEAST_FACE_SHARE = 0.5
"""Of the frames in which a face is looked for."""
RIVAL_SIZE = 0.7
"""A second face that is this share of the first one's size, or more, leaves it in doubt whose verdict this is."""


@dataclass(frozen=True)
class Verdict:
    """What a detector makes of one sample."""

    path: str
    """Empty for a sample that is no file."""
    score: float | None
    """Higher means bona fide. None if the sample could not be scored."""
    label: str | None
    """A sample without a usable face, or that a safeguard stops, is rejected as `attack`. None if it cannot be read."""
    reason: str = ""
    """Why there is no score, or why a good one is not accepted."""
    experts: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each expert's own `score`, and its `share`. The shares add up to the score, or to its log-odds."""
    frames: int = 0
    """How many the sample has."""
    frames_scored: int = 0
    """How many of them went into the score."""
    faces: int = 0
    """The most that were seen at once."""
    box: tuple[int, int, int, int] | None = None
    """The scored face's left, top, width and height in pixels, where it was last looked for with the others."""


class Stretch(NamedTuple):
    """A part of a video that is scored by itself."""

    start: float
    end: float
    score: float


@dataclass
class Evidence:
    """What has been seen of a sample so far. Its size does not grow with the sample."""

    frames: int = 0
    looked: int = 0
    """In how many frames a face was looked for."""
    found: int = 0
    faces: int = 0
    face: Window | None = None
    rival: bool = False
    worst: Stretch | None = None

    def saw(self, face: Window, others: list[Window]) -> None:
        self.face, self.faces = face, max(self.faces, 1 + len(others))
        self.rival |= any(abs(other.side) >= RIVAL_SIZE * abs(face.side) for other in others)

    def scored(self, stretch: Stretch) -> None:
        if self.worst is None or stretch.score < self.worst.score:
            self.worst = stretch

    @property
    def box(self) -> tuple[int, int, int, int] | None:
        if self.face is None:
            return None
        centre, side = self.face.centre, abs(self.face.side)
        return round(centre.real - side / 2), round(centre.imag - side / 2), round(side), round(side)

    def objection(self, threshold: float) -> str:
        """Why the sample must not be accepted, whatever its score; empty if nothing."""
        if self.found < LEAST_FACE_SHARE * self.looked:
            return f"too little evidence: a face in {self.found} of the {self.looked} frames that were searched"
        if self.rival:
            return "a second face is about as large as the first, or larger"
        if self.worst and self.worst.score < threshold:
            return "the stretch from {:.1f} to {:.1f} s scores {:.4f}, below the threshold".format(*self.worst)
        return ""

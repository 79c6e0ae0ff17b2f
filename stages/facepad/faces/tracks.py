"""A track: one face's dense landmarks through a video."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facepad.frames.warping import Window
from facepad.store.entries import read_entry, write_entry

POINTS = 468
OUTER_EYES = (33, 263)


@dataclass(frozen=True)
class Track:
    """One face's landmarks in every frame of a video, with the frames' times and size."""

    times: NDArray[np.float64]
    """Timestamps in seconds, (frames,)."""
    landmarks: NDArray[np.float32]
    """Positions in pixels of the displayed frame, (frames, 468, 2); NaN without a face."""
    width: int
    height: int
    stretch: tuple[float, float] = (1.0, 1.0)
    """How the frame was widened or heightened, to that size, to make its pixels square."""
    boxes: dict[int, Window] = field(default_factory=dict)
    """Where the mesh fits in no frame: the detector's box in some of them, by frame."""

    @property
    def frames(self) -> NDArray[np.intp]:
        """The indices of the frames with landmarks."""
        return np.flatnonzero(np.isfinite(self.landmarks[:, 0, 0]))

    @property
    def has_face(self) -> bool:
        return bool(self.boxes or len(self.frames))

    def part(self, first: int, stop: int) -> Self:
        """The track of some frames, which are then numbered from 0."""
        boxes = {frame - first: box for frame, box in self.boxes.items() if first <= frame < stop}
        return replace(self, times=self.times[first:stop], landmarks=self.landmarks[first:stop], boxes=boxes)

    def segments(self) -> list[NDArray[np.intp]]:
        """The track's segments: the indices of consecutive frames with a face, split wherever it was lost."""
        frames = self.frames
        return np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1) if len(frames) else []

    def save(self, path: Path) -> None:
        with write_entry(path) as entry:
            size = np.array([self.width, self.height])
            entry.add_arrays(frames=self.frames, times=self.times, landmarks=self.landmarks, size=size)
            entry.add_arrays(stretch=np.array(self.stretch))
            if self.boxes:
                entry.add_arrays(boxed=np.array(list(self.boxes)), boxes=np.array(list(self.boxes.values()), complex))

    @classmethod
    def load(cls, path: Path, select: Callable[[NDArray[np.float32]], NDArray[np.float32]] | None = None) -> Self:
        """Reads a stored track. `select` keeps only some points of each frame."""
        with read_entry(path) as entry:
            (width, height), (across, down) = entry.array("size").tolist(), entry.array("stretch").tolist()
            boxes = {}
            if "boxes.npy" in entry.names:
                pairs = zip(entry.array("boxed").tolist(), entry.array("boxes").tolist(), strict=True)
                boxes = {frame: Window(*box) for frame, box in pairs}
            return cls(entry.array("times"), entry.array("landmarks", select), width, height, (across, down), boxes)

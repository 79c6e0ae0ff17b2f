"""Reads an expert's examples from the store, one at a time, so that memory does not grow with the dataset."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepad.faces.alignment import aligned_landmarks
from facepad.faces.crops import read_crop
from facepad.faces.tracks import Track
from facepad.frames.sampling import every, subsample
from facepad.store.entries import read_entry

WHOLE_CLIP = -1


class Reader(ABC):
    def frames(self, path: Path) -> list[int]:
        """The video's examples, each named by its frame."""
        return [WHOLE_CLIP]

    @abstractmethod
    def read(self, path: Path, frame: int, rng: np.random.Generator | None) -> NDArray[Any]:
        """One example: varied by `rng` in training, and always the same without it."""


@dataclass(frozen=True)
class FrameReader(Reader):
    """(size, size, 3) uint8 from a view."""

    patch: int | None
    flip: bool

    def frames(self, path: Path) -> list[int]:
        with read_entry(path) as view:
            return view.array("frames").tolist()

    def read(self, path: Path, frame: int, rng: np.random.Generator | None) -> NDArray[Any]:
        with read_entry(path) as view:
            crop = read_crop(view, frame)
        if rng is not None and self.patch is not None and self.patch < len(crop):
            top, left = rng.integers(len(crop) - self.patch + 1, size=2)
            crop = crop[top : top + self.patch, left : left + self.patch]
        if rng is not None and self.flip and rng.random() < 0.5:
            crop = crop[:, ::-1]
        return np.ascontiguousarray(crop)


@dataclass(frozen=True)
class LandmarkReader(Reader):
    """(length, 468, 2) aligned landmarks from a track."""

    length: int
    stride: int

    def read(self, path: Path, frame: int, rng: np.random.Generator | None) -> NDArray[Any]:
        track = Track.load(path)
        frames = track.frames[every(track.times[track.frames], self.stride)]
        return aligned_landmarks(track.landmarks[frames[subsample(len(frames), self.length, rng)]])


@dataclass(frozen=True)
class FlowReader(Reader):
    """(length, size, size, 2) flow."""

    length: int

    def read(self, path: Path, frame: int, rng: np.random.Generator | None) -> NDArray[Any]:
        with read_entry(path) as flow:
            frames = flow.array("frames")
            chosen = frames[subsample(len(frames), self.length, rng)].tolist()
            pairs = {first: flow.array(str(first)) for first in set(chosen)}
        return np.stack([pairs[first] for first in chosen])

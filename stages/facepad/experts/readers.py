"""Reads an expert's examples from the store, one at a time, so that memory does not grow with the dataset."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.experts.inputs import Source
from facepad.faces.alignment import aligned_landmarks
from facepad.faces.crops import Crops, read_crop
from facepad.faces.tracks import Track
from facepad.features.computing import read_features
from facepad.frames.sampling import every, subsample
from facepad.store.entries import Entry, read_entry

WHOLE_CLIP = -1
Rng = np.random.Generator | None
Content = Literal["frames", "clip", "flow", "landmarks", "map"]
"""What an example is: RGB of one moment or of several, flow, aligned landmarks, or a map that lies over a crop."""


class Reader(ABC):
    """Turns a video's store entries into a network's examples."""

    CONTENT: ClassVar[Content | None] = None
    """What `read` gives. `augment` needs to know."""

    def frames(self, source: Source) -> list[int]:
        """The video's examples, each named by its frame."""
        return [WHOLE_CLIP]

    @abstractmethod
    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        """Reads one example: augmented by `rng` in training, and always the same without it."""

    def each_part(self, example: Any, effect: Callable[[Any, Content], Any]) -> Any:
        """Applies an effect to each array of an example."""
        if self.CONTENT is None:
            raise FacepadError(f"`augment` needs {type(self).__name__} to say what it reads, in its CONTENT")
        return effect(example, self.CONTENT)


def examples_of(reader: Reader, sources: Sequence[Source], limit: int | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each example's video and frame: all of every video's, or at most `limit`, evenly spread."""
    chosen = [np.array(reader.frames(source)) for source in sources]
    if limit is not None:
        chosen = [frames[subsample(len(frames), min(limit, len(frames)), None)] for frames in chosen]
    return np.repeat(np.arange(len(sources)), [len(frames) for frames in chosen]), np.concatenate(chosen)


@dataclass(frozen=True)
class FrameReader(Reader):
    """Reads one crop of a view: (size, size, 3) uint8."""

    CONTENT: ClassVar[Content | None] = "frames"

    patch: int | None = None
    flip: bool = False

    def frames(self, source: Source) -> list[int]:
        with read_entry(source[0]) as view:
            return view.array("frames").tolist()

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        with read_entry(source[0]) as view:
            crop = read_crop(view, frame)
        if rng is not None and self.patch is not None and self.patch < len(crop):
            top, left = rng.integers(len(crop) - self.patch + 1, size=2)
            crop = crop[top : top + self.patch, left : left + self.patch]
        if rng is not None and self.flip and rng.random() < 0.5:
            crop = crop[:, ::-1]
        return np.ascontiguousarray(crop)


class ViewsReader(FrameReader):
    """Reads one frame in each of several views: (views, size, size, 3) uint8."""

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        read = super().read
        return np.stack([read((view,), frame, rng) for view in source])


@dataclass(frozen=True)
class ShortClipReader(Reader):
    """Reads neighbouring crops of a view: (length, size, size, 3) uint8. A shorter segment repeats frames."""

    CONTENT: ClassVar[Content | None] = "clip"

    length: int
    flip: bool

    def frames(self, source: Source) -> list[int]:
        """Each clip's first frame. Clips do not overlap, and never span a loss of the face."""
        with read_entry(source[0]) as view:
            crops = Crops(view)
        segments = np.split(crops.frames, np.flatnonzero(np.diff(crops.segments)) + 1)
        return [
            int(first)
            for segment in segments
            for first in segment[: max(len(segment) - self.length + 1, 1) : self.length]
        ]

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        with read_entry(source[0]) as view:
            crops = Crops(view)
            following = (crops.frames >= frame) & (crops.segments == crops.segments[crops.frames == frame])
            frames = crops.frames[following][: self.length]
            clip = np.stack([crops.read(each) for each in frames[subsample(len(frames), self.length, None)]])
        return np.ascontiguousarray(clip[:, :, ::-1]) if rng is not None and self.flip and rng.random() < 0.5 else clip


@dataclass(frozen=True)
class LandmarkReader(Reader):
    """Reads aligned landmarks from a track: (length, 468, 2)."""

    CONTENT: ClassVar[Content | None] = "landmarks"

    length: int
    stride: int

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        track = Track.load(source[0])
        frames = track.frames[every(track.times[track.frames], self.stride)]
        return aligned_landmarks(track.landmarks[frames[subsample(len(frames), self.length, rng)]])


@dataclass(frozen=True)
class CropsReader(Reader):
    """Reads crops from all along a view: (length, size, size, 3) uint8."""

    CONTENT: ClassVar[Content | None] = "clip"

    length: int

    def member(self, entry: Entry, frame: int) -> Any:
        return read_crop(entry, frame)

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        with read_entry(source[0]) as entry:
            frames = entry.array("frames")
            chosen = frames[subsample(len(frames), self.length, rng)].tolist()
            members = {each: self.member(entry, each) for each in set(chosen)}
        return np.stack([members[each] for each in chosen])


class FlowReader(CropsReader):
    """Reads flow from all along a video: (length, size, size, 2)."""

    CONTENT: ClassVar[Content | None] = "flow"

    def member(self, entry: Entry, frame: int) -> Any:
        return entry.array(str(frame))


class RowReader(Reader):
    """Reads one frame's features, such as its depth map."""

    CONTENT: ClassVar[Content | None] = "map"

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        frames, values = read_features(source[0])
        return values[np.searchsorted(frames, frame)]


@dataclass(frozen=True)
class PairReader(Reader):
    """Pairs each example of `first` with what `second` reads of the video's last entry."""

    first: Reader
    second: Reader

    def frames(self, source: Source) -> list[int]:
        return self.first.frames(source[:-1])

    def read(self, source: Source, frame: int, rng: Rng) -> Any:
        return self.first.read(source[:-1], frame, rng), self.second.read(source[-1:], frame, rng)

    def each_part(self, example: Any, effect: Callable[[Any, Content], Any]) -> Any:
        return self.first.each_part(example[0], effect), self.second.each_part(example[1], effect)

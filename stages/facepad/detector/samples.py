"""Turns what a caller gives a detector into a sample that can be decoded."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from facepad.datasets.hashing import sample_sha256
from facepad.errors import FacepadError
from facepad.features.sampled import spread
from facepad.frames.decoding import Frame, Sample, decode
from facepad.frames.formats import is_media
from facepad.frames.limits import check_length, check_size
from facepad.frames.samples import files_of
from facepad.frames.stills import read_pillow
from facepad.frames.warping import Image

Given = str | os.PathLike[str] | bytes | bytearray | memoryview | Pillow.Image | np.ndarray
"""A path; a file's content; a PIL image; or RGB uint8 of (H, W, 3), or (T, H, W, 3) for a clip."""

PAIRS_COMPARED = 16
THUMBNAIL = (24, 24)
# In real data, neighbouring frames correlated above 0.98, and a live photo and an attack of one camera below 0.95.
LEAST_LIKENESS = 0.96


def name_of(given: Given) -> str:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else ""


def as_sample(given: Given, fps: float) -> Sample:
    """Raises TypeError or ValueError for a mistake of the program, and BadFileError for one of the content."""
    if isinstance(given, str | os.PathLike):
        return Path(given)
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if isinstance(given, np.ndarray) and given.ndim == 4:
        check_length(len(given))
        return [still_frame(as_image(image), index / checked_fps(fps)) for index, image in enumerate(given)]
    return [still_frame(as_image(given))]


def content_sha256(sample: Sample) -> str:
    """The sha256 that the pipeline gives a file, or that of the pixels."""
    if isinstance(sample, Path):
        return sample_sha256(sample)
    content = hashlib.sha256()
    for part in [sample] if isinstance(sample, bytes) else (frame.image() for frame in sample):
        content.update(part)
    return content.hexdigest()


def checked_fps(fps: float) -> float:
    if not 0 < fps <= 1000:
        raise ValueError(f"fps must be above 0 and at most 1000, not {fps}")
    return fps


def still_frame(image: Image, time: float = 0.0) -> Frame:
    return Frame(time, lambda: np.ascontiguousarray(image))


def as_image(given: Any) -> Image:
    if isinstance(given, Pillow.Image):
        return read_pillow(given)
    if not isinstance(given, np.ndarray):
        raise TypeError(f"give a path, bytes, a PIL image or a NumPy array, not {type(given).__name__}")
    if given.dtype != np.uint8 or given.ndim != 3 or given.shape[2] != 3 or not given.size:
        raise ValueError(f"a picture must be RGB uint8 of (H, W, 3), not {given.dtype} of {given.shape}")
    check_size(*given.shape[:2])
    return given


def one_by_one(samples: Iterable[Given]) -> Iterator[Given]:
    """The samples, with the files of each folder of unrelated ones in its place."""
    for sample in samples:
        yield from unrelated_files(sample) or [sample]  # type: ignore[list-item]


def unrelated_files(given: Given) -> list[Path]:
    """A folder's stills and videos, unless they are the frames of one clip. Empty for anything else."""
    if not (name_of(given) and (folder := Path(name_of(given))).is_dir()):
        return []
    media, frames = sorted(filter(is_media, folder.iterdir())), files_of(folder)
    return [] if len(media) == len(frames) and _is_clip(frames) else frames + [m for m in media if m not in frames]


def _is_clip(frames: list[Path]) -> bool:
    """Whether the files are numbered alike, and nine in ten of those that are compared look like their neighbour."""
    if len({re.sub(r"\d+", "0", path.name) for path in frames}) > 1:
        return False
    alike = [_alike(*pair) for pair in spread(list(pairwise(frames)), PAIRS_COMPARED)]
    return sum(alike) >= 0.9 * len(alike)


def _alike(first: Path, second: Path) -> bool:
    try:
        images = [next(decode(path)).image() for path in (first, second)]
    except FacepadError:
        return False
    one, other = (cv2.resize(each, THUMBNAIL, interpolation=cv2.INTER_AREA).ravel() / 255 for each in images)
    spreads = one.std() * other.std()
    likeness = np.mean((one - one.mean()) * (other - other.mean())) / spreads if spreads else 1
    return images[0].shape == images[1].shape and bool(likeness >= LEAST_LIKENESS)

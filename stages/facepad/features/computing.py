"""Writes and reads a video's features in the store."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.faces.alignment import outline
from facepad.faces.crops import Crops
from facepad.faces.tracks import Track
from facepad.features.features import Rows, VideoFeatures, ViewFeatures
from facepad.store.entries import read_entry, write_entry


def of_view(features: ViewFeatures, view: Path, out: Path) -> None:
    with read_entry(view) as entry:
        _save(features.name, features.compute(Crops(entry)), out)


def of_video(features: VideoFeatures, video: Path, track: Path, out: Path) -> None:
    """The track has only each frame's outline, so that a long video's stays small."""
    _save(features.name, features.compute(video, Track.load(track, outline)), out)


def _save(name: str, rows: Rows, out: Path) -> None:
    by_frame = dict(rows)
    values = np.array(list(by_frame.values()), np.float32)
    if not np.isfinite(values).all():
        raise FacepadError(f"the features {name} are not all finite")
    with write_entry(out) as entry:
        entry.add_arrays(frames=np.array(list(by_frame), np.int64), values=values)


def read_features(path: Path) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """(rows,) frames, and (rows, ...) values."""
    with read_entry(path) as entry:
        return entry.array("frames"), entry.array("values")

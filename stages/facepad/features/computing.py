"""Writes and reads a video's features in the store."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.faces.alignment import outline
from facepad.faces.crops import Crops
from facepad.faces.tracks import Track
from facepad.features.features import Features, Rows, VideoFeatures, ViewFeatures
from facepad.params.schema import Request
from facepad.store.entries import read_entry, write_entry


def compute_features(video: Path, requests: Sequence[Request[Features]], params: None) -> None:
    """The features stage."""
    for features, parent, out in requests:
        if isinstance(features, VideoFeatures):
            track = Track.load(parent, outline if features.OUTLINE_ONLY else None)
            _save(features, features.compute(video, track), out)
        elif isinstance(features, ViewFeatures):
            with read_entry(parent) as view:
                _save(features, features.compute(Crops(view)), out)


def _save(features: Features, rows: Rows, out: Path) -> None:
    by_frame = dict(rows)
    values = np.array(list(by_frame.values()), np.float32)
    if not np.isfinite(values).all():
        raise FacepadError(f"the features {features.name} are not all finite")
    with write_entry(out) as entry:
        entry.add_arrays(frames=np.array(list(by_frame), np.int64), values=values)


def read_features(path: Path) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Reads an entry's (rows,) frames and (rows, ...) values."""
    with read_entry(path) as entry:
        return entry.array("frames"), entry.array("values")

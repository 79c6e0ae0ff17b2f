"""Score files, in the form of Idiap's bob.pad."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.videos import UNKNOWN_ATTACK, Video
from facepad.errors import FacepadError, refuse
from facepad.store.tables import read_saved_rows, word, write_rows

COLUMNS = ("claimed_id", "test_label", "is_bonafide", "attack_type", "score")


@dataclass(frozen=True)
class Scores:
    """Columns of equal length. A higher score means bona fide, and NaN is a failure to acquire."""

    bona_fide: NDArray[np.bool_]
    attacks: NDArray[np.str_]
    values: NDArray[np.float64]
    subjects: NDArray[np.str_]
    names: NDArray[np.str_]


def write_scores(path: Path, rows: Iterable[tuple[Video, bool, float | None]]) -> None:
    """Each row is a video, whether it counts as bona fide, and its score if it has one."""
    write_rows(
        path,
        COLUMNS,
        (
            (
                f"{video.dataset}/{video.subject}",
                video.name,
                positive,
                "" if positive else video.attack,
                score,
            )
            for video, positive, score in rows
        ),
    )


def read_scores(path: Path, by_video: bool = False) -> Scores:
    """With `by_video`, rows that share a test_label are one video's frames, and are averaged."""
    rows = []
    for line, row in read_saved_rows(path, COLUMNS[1 if by_video else 2 :]):
        flag, text = row["is_bonafide"].lower(), row["score"]
        if flag not in ("true", "false"):
            raise FacepadError(f"{path}, line {line}: is_bonafide is '{row['is_bonafide']}', not True or False")
        try:
            # A comma that survived the split into cells is a decimal comma.
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text else math.nan
        except ValueError:
            value = math.inf
        if math.isinf(value):
            raise FacepadError(
                f"{path}, line {line}: the score '{text}' is not a finite number "
                "(leave it empty for a failure to acquire)"
            )
        attack = "" if flag == "true" else word(row["attack_type"]) or UNKNOWN_ATTACK
        rows.append((flag == "true", attack, value, row.get("claimed_id", ""), row.get("test_label", "")))
    for flag, label in (("True", "bona fide"), ("False", "attack")):
        if not any(str(row[0]) == flag for row in rows):
            raise FacepadError(f"{path} has no {label} row: the metrics need both classes")
    scores = Scores(*map(np.array, zip(*rows, strict=True)))
    return _averaged(path, scores) if by_video else scores


def _averaged(path: Path, frames: Scores) -> Scores:
    """A video fails to acquire only if all its frames do."""
    names, first, videos = np.unique(frames.names, return_index=True, return_inverse=True)
    mixed = np.unique(frames.names[frames.attacks != frames.attacks[first][videos]]).tolist()
    refuse(f"{path}: the rows of each of these test_labels disagree on their class or attack type:", mixed)
    acquired = ~np.isnan(frames.values)
    with np.errstate(invalid="ignore"):
        means = np.bincount(videos, np.where(acquired, frames.values, 0)) / np.bincount(videos, acquired)
    return Scores(frames.bona_fide[first], frames.attacks[first], means, frames.subjects[first], names)

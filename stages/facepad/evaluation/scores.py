"""Score files, in the form of Idiap's bob.pad."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.videos import SCORED, UNKNOWN_ATTACK, Splits, Task, Video, classes_of
from facepad.errors import FacepadError, refuse
from facepad.experts.outputs import Outputs
from facepad.params.schema import Movement
from facepad.store.tables import read_saved_rows, saved_score, word, write_rows

COLUMNS = ("claimed_id", "test_label", "is_bonafide", "attack_type", "score")


@dataclass(frozen=True)
class Scores:
    """A score file's columns. A higher score means bona fide, and NaN is a failure to acquire."""

    bona_fide: NDArray[np.bool_]
    attacks: NDArray[np.str_]
    values: NDArray[np.float64]
    subjects: NDArray[np.str_]
    names: NDArray[np.str_]

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows that an index or a mask picks."""
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    @cached_property
    def rows_by_attack(self) -> dict[str, NDArray[np.intp]]:
        rows = np.flatnonzero(~self.bona_fide)
        names, kinds = np.unique(self.attacks[rows], return_inverse=True)
        return {name: rows[kinds == kind] for kind, name in enumerate(names.tolist())}

    @cached_property
    def subject_numbers(self) -> NDArray[np.intp]:
        """Each row's subject as a number from 0. A row that names none is a subject of its own."""
        numbers = np.unique(self.subjects, return_inverse=True)[1]
        return np.unique(np.where(self.subjects == "", -1 - np.arange(len(numbers)), numbers), return_inverse=True)[1]


def write_scores(path: Path, rows: Iterable[tuple[Video, bool, float | None]]) -> None:
    """Writes a score file. Each row is a video, whether it counts as bona fide, and its score if it has one."""
    cells = ((f"{v.dataset}/{v.subject}", v.name, high, "" if high else v.attack, score) for v, high, score in rows)
    write_rows(path, COLUMNS, cells)


def write_score_files(folder: Path, outputs: Outputs, splits: Splits, task: Task, movement: Movement) -> None:
    """Joins a model's outputs with the labels, in a file for each scored split."""
    scores = outputs.by_video()
    for split in SCORED:
        classes = classes_of(splits[split], task, movement)
        write_scores(folder / f"{split}.csv", ((video, kind, scores.get(video.sha256)) for video, kind in classes))


def read_scores(path: Path, by_video: bool = False) -> Scores:
    """Reads a score file. With `by_video`, rows that share a test_label are one video's frames, and are averaged."""
    rows = []
    for line, row in read_saved_rows(path, COLUMNS[1 if by_video else 2 :]):
        flag = row["is_bonafide"].lower()
        if flag not in ("true", "false"):
            raise FacepadError(f"{path}, line {line}: is_bonafide is '{row['is_bonafide']}', not True or False")
        value = saved_score(path, line, row["score"])
        attack = "" if flag == "true" else word(row["attack_type"]) or UNKNOWN_ATTACK
        rows.append((flag == "true", attack, value, row.get("claimed_id", ""), row.get("test_label", "")))
    for flag, label in (("True", "bona fide"), ("False", "attack")):
        if not any(str(row[0]) == flag for row in rows):
            raise FacepadError(f"{path} has no {label} row: the metrics need both classes")
    scores = Scores(*map(np.array, zip(*rows, strict=True)))
    return _averaged(path, scores) if by_video else scores


def _averaged(path: Path, frames: Scores) -> Scores:
    """Averages each video's frames. It fails to acquire only if they all do."""
    names, first, videos = np.unique(frames.names, return_index=True, return_inverse=True)
    mixed = np.unique(frames.names[frames.attacks != frames.attacks[first][videos]]).tolist()
    refuse(f"{path}: the rows of each of these test_labels disagree on their class or attack type:", mixed)
    acquired = ~np.isnan(frames.values)
    with np.errstate(invalid="ignore"):
        means = np.bincount(videos, np.where(acquired, frames.values, 0)) / np.bincount(videos, acquired)
    return Scores(frames.bona_fide[first], frames.attacks[first], means, frames.subjects[first], names)

"""Reads someone else's table of scores, and matches its paths with the samples."""

import math
import posixpath
import unicodedata
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from facepad.datasets.manifest import COLUMNS
from facepad.datasets.videos import Video
from facepad.errors import FacepadError, refuse
from facepad.store.tables import read_saved_rows, saved_score

MOST_NAMED = 3


def look_up(
    file: Path, wanted: list[Video], known: list[Video], logits: bool, attack_high: bool, stacked: bool
) -> tuple[dict[str, float], str]:
    """The wanted samples' scores by sha256, and a remark on the rows that are of no known sample."""
    scores, surplus = _by_name(file, known)
    wanted = [video for video in wanted if not video.mixed]
    strange = f" {_remark(surplus)}." if surplus else ""
    refuse(
        f"{file} lacks samples{' that a stacker or the leaderboard needs' if stacked else ' of dev or test'}.{strange} "
        "Add these, with an empty score where the method found no face:",
        sorted(video.path for video in wanted if video.name not in scores),
    )
    copies: dict[str, list[float]] = defaultdict(list)
    for video in wanted:
        if not math.isnan(score := scores[video.name]):
            score = (1 + math.tanh(score / 2)) / 2 if logits else score
            copies[video.sha256].append(1 - score if attack_high else score)
    table = {sha256: fmean(its) for sha256, its in copies.items()}
    if not table:
        raise FacepadError(f"{file} has only empty scores")
    if stacked and not all(0 <= score <= 1 for score in table.values()):
        raise FacepadError(
            f"{file} has scores outside 0 to 1, and a stacker needs probabilities: set `logits: true`, or scale them"
        )
    return table, _remark(surplus) if surplus else ""


def _remark(surplus: list[str]) -> str:
    named = ", ".join(surplus[:MOST_NAMED]).replace(";", ",") + ", …" * (len(surplus) > MOST_NAMED)
    return f"{len(surplus)} of its rows {'is' if len(surplus) == 1 else 'are'} of no sample ({named})"


def _normalised(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def _by_name(file: Path, known: list[Video]) -> tuple[dict[str, float], list[str]]:
    """Each sample's score under its name, and the paths that are of none. A path may start with its dataset."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for video in known:
        meanings[_normalised(video.path)].add(video.name)
    meanings |= {_normalised(v.name): {v.name} for v in known if _normalised(v.name) not in meanings}
    scores: dict[str, float] = {}
    surplus, problems = [], []
    for line, row in read_saved_rows(file, ("path", "score"), other_names={"path": COLUMNS["path"].split()}):
        score, names = saved_score(file, line, row["score"]), sorted(meanings.get(_normalised(row["path"]), ()))
        if not names:
            surplus.append(row["path"])
        elif len(names) > 1:
            problems.append(f"line {line}: several datasets have {row['path']}: write {' or '.join(names)}")
        elif str(scores.setdefault(names[0], score)) != str(score):
            problems.append(f"line {line}: {row['path']} already has another score")
    refuse(f"{file} cannot be used:", problems)
    return scores, surplus

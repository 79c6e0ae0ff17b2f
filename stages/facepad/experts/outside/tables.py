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
    scores, surplus = _by_content(file, known)
    wanted = [video for video in wanted if not video.mixed]
    strange = f" {_remark(surplus)}." if surplus else ""
    refuse(
        f"{file} lacks samples{' that a stacker or the leaderboard needs' if stacked else ' of dev or test'}.{strange} "
        "Add these, with an empty score where the method found no face:",
        sorted(video.path for video in wanted if video.sha256 not in scores),
    )
    table = {}
    for video in wanted:
        if copies := [score for score in scores[video.sha256] if not math.isnan(score)]:
            score = (1 + math.tanh(fmean(copies) / 2)) / 2 if logits else fmean(copies)
            table[video.sha256] = 1 - score if attack_high else score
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


def _by_content(file: Path, known: list[Video]) -> tuple[dict[str, list[float]], list[str]]:
    """The scores of each sample's copies under its sha256, and the paths that are of no sample."""
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for video in known:
        meanings[_normalised(video.path)][video.sha256] = video.name
    # A path may start with its dataset.
    meanings |= {_normalised(v.name): {v.sha256: v.name} for v in known if _normalised(v.name) not in meanings}
    given: dict[str, float] = {}
    scores, surplus, problems = defaultdict[str, list[float]](list), [], []
    for line, row in read_saved_rows(file, ("path", "score"), other_names={"path": COLUMNS["path"].split()}):
        score, path = saved_score(file, line, row["score"]), _normalised(row["path"])
        if path not in meanings:
            surplus.append(row["path"])
        elif len(meanings[path]) > 1:
            problems.append(f"line {line}: several datasets have {path}: write {' or '.join(meanings[path].values())}")
        elif str(given.setdefault(path, score)) != str(score):  # As text, NaN equals itself.
            problems.append(f"line {line}: {path} already has another score")
        else:
            scores[next(iter(meanings[path]))].append(score)
    refuse(f"{file} cannot be used:", problems)
    return scores, surplus

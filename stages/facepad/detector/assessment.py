"""An export's scores and metrics on a labelled dataset."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepad.datasets.hashing import with_hashes
from facepad.datasets.videos import BONA_FIDE, Listing, Video
from facepad.detector.bundle import LINEAGE, inside
from facepad.detector.detector import Detector
from facepad.detector.verdict import Verdict
from facepad.errors import FacepadError, listed, refuse
from facepad.evaluation.scores import Scores, write_scores
from facepad.evaluation.summary import measure_alone
from facepad.store.files import read_json
from facepad.store.hashes import Memos

CALIBRATION = "calibration"
"""The step of an export's lineage that names the samples of `facepad calibrate`."""


class Assessed(NamedTuple):
    scores: Scores
    verdicts: list[Verdict]


def fitted_on(steps: list[dict[str, Any]]) -> set[str]:
    """The sha256 of every sample that an export's weights, checkpoint or threshold came from."""
    splits = (step for step in steps if step["stage"] == "index" and not step["name"].endswith("/test"))
    return {sha256 for step in splits for sha256 in step["videos"].values()}


def hashed(listing: Listing) -> list[Video]:
    return with_hashes(listing.videos, listing.folder, Memos(None), "samples")


def assess(detector: Detector, folder: Path, videos: list[Video]) -> Assessed:
    """Scores the samples. If any cannot be read, all such are named."""
    if detector.task != "spoofing":
        raise FacepadError("this export tells movements apart, which labels of bona fide and attack do not")
    verdicts = [detector.predict_clip(folder / video.path) for video in videos]
    refuse("These could not be read:", [f"{each.path}: {each.reason}" for each in verdicts if each.label is None])
    rows = [
        (
            v.label == BONA_FIDE,
            v.attack,
            np.nan if its.score is None else its.score,
            v.subject * v.subject_known,
            v.path,
        )
        for v, its in zip(videos, verdicts, strict=True)
    ]
    return Assessed(Scores(*map(np.array, zip(*rows, strict=True))), verdicts)


def overlap(export: Path, videos: list[Video]) -> str:
    """A warning if the export was fitted or calibrated on some of these; else empty."""
    steps = read_json(inside(export, LINEAGE))["steps"]
    known = fitted_on(steps) | {
        each for step in steps if step["name"] == CALIBRATION for each in step["videos"].values()
    }
    seen = [video.path for video in videos if video.sha256 in known]
    heading = f"the export was fitted on {len(seen)} of these {len(videos)} samples, so its figures here are too good:"
    return listed(heading, seen, 5) if seen else ""


def evaluate(export: Path, detector: Detector, listing: Listing, out: Path | None, as_json: bool) -> str:
    """The export's metrics on a dataset, as text or JSON. `out` gets the score file."""
    videos = sorted(hashed(listing), key=lambda video: video.path)
    if len({video.label for video in videos}) < 2:
        raise FacepadError(f"{listing.folder} has only one label, and the metrics need both")
    if warning := overlap(export, videos):
        print(f"warning: {warning}", file=sys.stderr, flush=True)
    scores, verdicts = assess(detector, listing.folder, videos)
    if out:
        write_scores(out, ((v, v.label == BONA_FIDE, its.score) for v, its in zip(videos, verdicts, strict=True)))
    stopped = np.array([each.score is not None and bool(each.reason) for each in verdicts])
    counts = {"bona_fide": int(stopped[scores.bona_fide].sum()), "attacks": int(stopped[~scores.bona_fide].sum())}
    remarks = [warning.partition(":")[0]]
    if stopped.any():
        remarks.append(
            "beyond these figures, safeguards reject {bona_fide} bona fide and {attacks} attacks".format(**counts)
        )
    if not all(video.subject_known for video in videos):
        remarks.append("people unknown: each sample counts as a subject, so the intervals are too narrow")
    return measure_alone(scores, detector.threshold, {"rejected_by_safeguards": counts}, remarks, as_json)

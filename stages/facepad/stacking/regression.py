"""The stack's multi-response linear regression: equations 1 and 2 of the paper."""

from typing import Any

import numpy as np
from scipy.optimize import nnls

from facepad.errors import FacepadError
from facepad.experts.outputs import Outputs

CLASSES = ("attack", "bona_fide")


def fit_regressions(outputs: dict[str, Outputs], holdout: dict[str, bool], non_negative: bool) -> dict[str, Any]:
    """Fits on frames where all experts scored the same ones, else on videos."""
    experts = list(outputs.values())
    if all(expert.has_rows_of(experts[0]) for expert in experts):
        videos = experts[0].sha256[experts[0].videos].tolist()
        rows = np.array([video in holdout for video in videos])
        videos = [video for video in videos if video in holdout]
        scores = np.column_stack([expert.scores[rows] for expert in experts])
    else:
        means = [expert.by_video() for expert in experts]
        videos = [video for video in sorted(holdout) if all(video in mean for mean in means)]
        scores = np.array([[mean[video] for mean in means] for video in videos])
    bona_fide = np.array([holdout[video] for video in videos])
    if len(set(bona_fide)) < 2:
        raise FacepadError("holdout needs a bona fide video and an attack that every expert could score")

    softmax = np.stack([1 - scores, scores], axis=2).reshape(len(scores), -1)
    coefficients = {}
    for target, response in zip(CLASSES, (1.0 - bona_fide, 1.0 * bona_fide), strict=True):
        # Each expert's two columns sum to 1, so they are collinear; lstsq gives the solution of least norm.
        solution = nnls(softmax, response)[0] if non_negative else np.linalg.lstsq(softmax, response)[0]
        pairs = zip(outputs, solution.reshape(-1, 2).tolist(), strict=True)
        coefficients[target] = {name: dict(zip(CLASSES, pair, strict=True)) for name, pair in pairs}
    return {"coefficients": coefficients, "rows": len(videos)}

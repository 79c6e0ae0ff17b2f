"""The stackers' regressions: `stack`'s multi-response linear one, and `full_stack`'s logistic ones.

Only fitting imports SciPy, so that an ONNX export does without it.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.experts.outputs import Outputs

Floats = NDArray[np.float64]
CLASSES = ("attack", "bona_fide")


def fit_regressions(outputs: dict[str, Outputs], holdout: dict[str, bool], non_negative: bool) -> dict[str, Any]:
    """Fits equations 1 and 2 of the paper: on frames where all experts scored the same ones, else on videos."""
    from scipy.optimize import nnls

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


def evidence(probabilities: Floats, doubt: float) -> Floats:
    """Splits the log-odds into (N, 2) evidence: against bona fide, and for it.

    Weighed apart, a movement expert can reject what is still without vouching for a replay.
    """
    doubted = doubt + (1 - 2 * doubt) * probabilities
    return np.column_stack([np.log(2 * doubted), -np.log(2 * (1 - doubted))])


def regress(
    inputs: Floats, bona_fide: NDArray[np.bool_], penalty: float, intercept: bool = True
) -> tuple[Floats, float]:
    """Fits a class-balanced logistic regression. Returns its non-negative weights and its intercept."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    signs, prior = np.where(bona_fide, 1.0, -1.0), 2 / inputs.shape[1]
    importance = len(signs) / 2 / np.where(bona_fide, bona_fide.sum(), (~bona_fide).sum())

    def loss(guess: Floats) -> tuple[float, Floats]:
        margins, excess = signs * (inputs @ guess[:-1] + guess[-1]), guess[:-1] - prior
        slopes = -importance * signs * expit(-margins)
        value = penalty / 2 * excess @ excess - importance @ log_expit(margins)
        return value, np.append(slopes @ inputs + penalty * excess, slopes.sum())

    start = np.append(np.full(inputs.shape[1], prior), 0)
    bounds = [(0, None)] * inputs.shape[1] + [(None, None) if intercept else (0, 0)]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    return best[:-1], float(best[-1])


def fit_subsets(
    scores: dict[str, dict[str, float]], labels: dict[str, bool], penalty: float, doubt: float, intercept: bool = True
) -> list[dict[str, Any]]:
    """Fits a regression for each subset of the experts that scored both classes, the largest first.

    For one expert, it is beta calibration (Kull et al., 2017).
    """
    found = []
    for size in range(len(scores), 0, -1):
        for experts in combinations(scores, size):
            videos = [video for video in sorted(labels) if all(video in scores[name] for name in experts)]
            bona_fide = np.array([labels[video] for video in videos], bool)
            if len(set(bona_fide)) == 2:
                inputs = np.hstack([evidence(np.array([scores[name][v] for v in videos]), doubt) for name in experts])
                weights, offset = regress(inputs, bona_fide, penalty, intercept)
                pairs = dict(zip(experts, weights.reshape(-1, 2).tolist(), strict=True))
                found.append({"weights": pairs, "intercept": offset, "videos": len(videos)})
    if not found:
        raise FacepadError("the folds need a bona fide video and an attack that some expert could score")
    return found

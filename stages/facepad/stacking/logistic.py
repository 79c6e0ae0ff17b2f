"""`full_stack`'s regressions. For one expert, each is beta calibration (Kull et al., 2017)."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from facepad.errors import FacepadError

Floats = NDArray[np.float64]


def evidence(probabilities: Floats, doubt: float) -> Floats:
    """(N, 2): against bona fide, and for it. They add up to the log-odds.

    Weighed apart, a movement expert can reject what is still without vouching for a replay.
    """
    doubted = doubt + (1 - 2 * doubt) * probabilities
    return np.column_stack([np.log(2 * doubted), -np.log(2 * (1 - doubted))])


def regress(inputs: Floats, bona_fide: NDArray[np.bool_], penalty: float) -> tuple[Floats, float]:
    """The weights and the intercept, with both classes weighing the same."""
    signs, prior = np.where(bona_fide, 1.0, -1.0), 2 / inputs.shape[1]
    importance = len(signs) / 2 / np.where(bona_fide, bona_fide.sum(), (~bona_fide).sum())

    def loss(guess: Floats) -> tuple[float, Floats]:
        margins, excess = signs * (inputs @ guess[:-1] + guess[-1]), guess[:-1] - prior
        slopes = -importance * signs * expit(-margins)
        value = penalty / 2 * excess @ excess - importance @ log_expit(margins)
        return value, np.append(slopes @ inputs + penalty * excess, slopes.sum())

    start, bounds = np.append(np.full(inputs.shape[1], prior), 0), [(0, None)] * inputs.shape[1] + [(None, None)]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    return best[:-1], float(best[-1])


def fit_subsets(
    scores: dict[str, dict[str, float]], labels: dict[str, bool], penalty: float, doubt: float
) -> list[dict[str, Any]]:
    """A regression for each subset of the experts that scored both classes, the largest first."""
    found = []
    for size in range(len(scores), 0, -1):
        for experts in combinations(scores, size):
            videos = [video for video in sorted(labels) if all(video in scores[name] for name in experts)]
            bona_fide = np.array([labels[video] for video in videos], bool)
            if len(set(bona_fide)) == 2:
                inputs = np.hstack([evidence(np.array([scores[name][v] for v in videos]), doubt) for name in experts])
                weights, intercept = regress(inputs, bona_fide, penalty)
                pairs = dict(zip(experts, weights.reshape(-1, 2).tolist(), strict=True))
                found.append({"weights": pairs, "intercept": intercept, "videos": len(videos)})
    if not found:
        raise FacepadError("the folds need a bona fide video and an attack that some expert could score")
    return found

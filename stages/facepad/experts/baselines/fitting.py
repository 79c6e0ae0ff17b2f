"""Fits candidates on train, and chooses and calibrates one on dev."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from facepad.experts.baselines.model import (
    Arrays,
    Fitted,
    Targets,
    Values,
    least_decision,
    probabilities,
    read_rows,
    scale,
)
from facepad.experts.expert import FitContext, Labelled
from facepad.features.sampled import spread

# In logits per standard deviation. A small dev set can rank backwards by chance, and must not turn the scores over.
MIN_SLOPE = 0.1
COLUMNS_AT_ONCE = 1024


class Rows(NamedTuple):
    values: Values
    targets: Targets
    groups: NDArray[np.int64]


def draw(videos: Labelled, per_video: int, most: int, rng: np.random.Generator) -> Rows:
    """Draws at most `most` rows. A class may have half, and what the other cannot use, shared among its videos."""
    targets = np.array(videos.targets)
    quotas = np.zeros(len(targets), np.int64)
    rare, common = sorted((np.flatnonzero(targets), np.flatnonzero(~targets)), key=len)
    for members, limit in ((rare, most // 2), (common, most)):
        quota, extra = divmod(min(limit - int(quotas.sum()), per_video * len(members)), len(members))
        quotas[rng.permutation(members)] = quota + (np.arange(len(members)) < extra)
    values = np.empty((quotas.sum(), read_rows(videos.sources[0])[1].shape[1]), np.float32)
    owners: list[int] = []
    for video in np.flatnonzero(quotas).tolist():
        rows = spread(list(read_rows(videos.sources[video])[1]), quotas[video])
        values[len(owners) : len(owners) + len(rows)] = rows
        owners += [video] * len(rows)
    return Rows(values[: len(owners)], targets[owners], np.array(videos.groups)[owners])


def scaling_of(values: Values, standardise: bool) -> Values:
    if not standardise:
        # One factor for all, so that the classifiers' grids still suit.
        return np.array([[np.sqrt(values.var(axis=0).mean()) or 1]], np.float32)
    blocks = np.split(values, range(COLUMNS_AT_ONCE, values.shape[1], COLUMNS_AT_ONCE), axis=1)
    deviations = np.concatenate([block.std(axis=0, dtype=np.float64) for block in blocks]).astype(np.float32)
    return np.array([values.mean(axis=0, dtype=np.float64), np.where(deviations > 0, deviations, 1)], np.float32)


def calibrate(decisions: NDArray[np.float64], targets: Targets) -> tuple[float, NDArray[np.float64]]:
    """Platt's scaling with the classes balanced: the loss that remains, and the slope and offset."""
    centre, deviation = decisions.mean(), decisions.std() or 1.0
    weights = compute_sample_weight("balanced", targets)
    line = LogisticRegression().fit(((decisions - centre) / deviation)[:, None], targets, weights)
    slope = max(line.coef_.item(), MIN_SLOPE) / deviation
    calibration = np.array([slope, line.intercept_.item() - slope * centre])
    return log_loss(targets, probabilities(decisions, calibration), sample_weight=weights), calibration


def fit(
    fit_grid: Callable[[Values, Targets, int], Iterable[Arrays]],
    context: FitContext,
    per_video: int,
    most: int,
    standardise: bool = True,
) -> Fitted:
    """Fits a head for each group of attacks against all that is bona fide. The heads share their hyper-parameters."""
    rng = np.random.default_rng(context.seed)
    values, targets, groups = draw(context.train, per_video, most, rng)
    scaling = scaling_of(values, standardise)
    scale(values, scaling)
    families = [targets | (groups == group) for group in np.unique(groups[~targets])]
    candidates = [
        list(fit_grid(values if rows.all() else values[rows], targets[rows], context.seed)) for rows in families
    ]
    del values
    dev = draw(context.dev, per_video, most, rng)
    scale(dev.values, scaling)
    choices = [list(heads) for heads in zip(*candidates, strict=True)]
    losses, calibrations = zip(
        *(calibrate(least_decision(each, dev.values), dev.targets) for each in choices), strict=True
    )
    best = int(np.argmin(losses))
    return Fitted(scaling, choices[best], calibrations[best])

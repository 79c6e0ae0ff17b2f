"""A bootstrap over subjects, because one subject's videos are not independent."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from facepad.evaluation.scores import Scores

Floats = NDArray[np.float64]
Seeds = Sequence[tuple[Scores, float]]
"""One method's test scores and threshold for each seed. All have the same videos in the same order."""

BOUNDED = ("hter", "acer", "auc")


def subjects_of(scores: Scores) -> NDArray[np.intp]:
    """Each row's subject as a number. A row that names none is a subject of its own."""
    numbers = np.unique(scores.subjects, return_inverse=True)[1]
    return np.unique(np.where(scores.subjects == "", -1 - np.arange(len(numbers)), numbers), return_inverse=True)[1]


def bootstrap(seeds: Seeds, resamples: int) -> Floats:
    """(resamples, 3): HTER, ACER and AUC as means over the seeds.

    The draws depend on the videos alone, so two methods' results are paired.
    """
    subjects = subjects_of(seeds[0][0])
    measures = [_weighted(scores, threshold, subjects) for scores, threshold in seeds]
    draws = _draws(subjects, seeds[0][0].bona_fide)
    return np.array(
        [np.mean([m(counts) for m in measures], axis=0) for _, counts in zip(range(resamples), draws, strict=False)]
    )


def intervals(draws: Floats) -> dict[str, float]:
    """95% percentile intervals."""
    lows, highs = np.percentile(draws, [2.5, 97.5], axis=0).tolist()
    bounds = zip(BOUNDED, lows, highs, strict=True)
    return {key: value for name, low, high in bounds for key, value in ((f"{name}_low", low), (f"{name}_high", high))}


def _draws(subjects: NDArray[np.intp], bona_fide: NDArray[np.bool_]) -> Iterator[Floats]:
    """How often each subject is drawn, in draws that have both classes."""
    rng, count = np.random.default_rng(0), subjects.max() + 1
    has = np.array([np.bincount(subjects[rows], minlength=count) for rows in (bona_fide, ~bona_fide)], float)
    while True:
        counts = np.bincount(rng.integers(count, size=count), minlength=count).astype(float)
        if (has @ counts).all():
            yield counts


def _weighted(scores: Scores, threshold: float, subjects: NDArray[np.intp]) -> Callable[[Floats], list[float]]:
    """Sorts once, so that each draw costs one pass over the rows."""
    values = np.where(np.isnan(scores.values), -np.inf, scores.values)
    order = np.argsort(values, kind="stable")
    live, spoof = order[scores.bona_fide[order]], order[~scores.bona_fide[order]]
    below, through = (np.searchsorted(values[spoof], values[live], side) for side in ("left", "right"))
    first_live, first_spoof = (np.searchsorted(values[rows], threshold) for rows in (live, spoof))
    types = np.unique(scores.attacks[spoof], return_inverse=True)[1]
    live_subjects, spoof_subjects = subjects[live], subjects[spoof]

    def measure(counts: Floats) -> list[float]:
        lives, spoofs = counts[live_subjects], counts[spoof_subjects]
        beaten = np.concatenate([[0], spoofs.cumsum()])
        bpcer = lives[:first_live].sum() / lives.sum()
        totals = np.bincount(types, spoofs)
        accepted = np.bincount(types[first_spoof:], spoofs[first_spoof:], len(totals))
        worst = (accepted / totals.clip(1)).max()
        auc = lives @ (beaten[below] + beaten[through]) / (2 * lives.sum() * beaten[-1])
        return [(accepted.sum() / beaten[-1] + bpcer) / 2, (worst + bpcer) / 2, auc]

    return measure

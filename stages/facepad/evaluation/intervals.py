"""95% intervals by a bootstrap over subjects, because one subject's videos are not independent."""

from collections.abc import Sequence

import numpy as np

from facepad.evaluation.metrics import auc, hter
from facepad.evaluation.scores import Scores


def intervals(seeds: Sequence[tuple[Scores, float]], resamples: int) -> dict[str, float]:
    """Bounds on HTER and AUC, as means over the seeds. Each seed has the same videos, and its own threshold."""
    rng = np.random.default_rng(0)
    first = seeds[0][0]
    names, subject_of = np.unique(first.subjects, return_inverse=True)
    draws: list[tuple[float, float]] = []
    while len(draws) < resamples:
        counts = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        rows = np.repeat(np.arange(len(subject_of)), counts[subject_of])
        bona_fide = first.bona_fide[rows]
        if bona_fide.any() and not bona_fide.all():
            # Neither metric looks at attack types or subjects, which are dear to copy.
            drawn = [(Scores(bona_fide, s.attacks, s.values[rows], s.subjects), t) for s, t in seeds]
            draws.append(np.mean([(hter(scores, t), auc(scores)) for scores, t in drawn], axis=0))
    (hter_low, auc_low), (hter_high, auc_high) = np.percentile(draws, [2.5, 97.5], axis=0).tolist()
    return {"hter_low": hter_low, "hter_high": hter_high, "auc_low": auc_low, "auc_high": auc_high}

"""Errors by domain and by subject, for any number of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepad.reporting.figures import Tested

MOST_GROUPS = 12


class Errors(NamedTuple):
    """Error rates in one group, or None where it has no video of the class."""

    accepted: float | None
    rejected: float | None


class Groups(NamedTuple):
    """A table of errors."""

    sizes: dict[str, int]
    """How many test videos each group has."""
    errors: dict[str, dict[str, Errors]]
    """By method, then group."""


Members = dict[str, NDArray[np.bool_]]
"""Each group's rows of the scores."""


def pooled(names: Sequence[str], most: int) -> NDArray[np.str_]:
    """Puts all but the commonest names under one."""
    counts = Counter(sorted(names))
    kept = dict(counts.most_common(most if len(counts) <= most else most - 1))
    return np.array([name if name in kept else f"({len(counts) - len(kept)} others)" for name in names])


def commonest(names: Sequence[str], most: int) -> Members:
    """The largest groups, by name, and all the others as one."""
    column = pooled(names, most)
    return {name: column == name for name in np.unique(column).tolist()}


def worst(names: Sequence[str], methods: list[list[Tested]], most: int) -> Members:
    """The groups in which the methods make the most errors, the worst first, and then all the others as one."""
    distinct, numbers = np.unique(names, return_inverse=True)
    order = np.argsort(-np.bincount(numbers, np.mean([_wrong(seeds) for seeds in methods], axis=0)), kind="stable")
    kept, others = np.split(order, [most if len(order) <= most else most - 1])
    members = {str(distinct[number]): numbers == number for number in kept}
    return members | ({f"({len(others)} others)": np.isin(numbers, others)} if len(others) else {})


def _wrong(seeds: list[Tested]) -> NDArray[np.float64]:
    """For each row of the scores, the share of the seeds that get it wrong."""
    return np.mean([(scores.values >= threshold) != scores.bona_fide for scores, threshold in seeds], axis=0)


def by_group(methods: dict[str, list[Tested]], members: Members) -> Groups:
    """Each method's mean error rates over its seeds, in each group."""

    def of_method(seeds: list[Tested]) -> dict[str, Errors]:
        positive, wrong = seeds[0].scores.bona_fide, _wrong(seeds)

        def rate(rows: NDArray[np.bool_]) -> float | None:
            return float(wrong[rows].mean()) if rows.any() else None

        return {name: Errors(rate(rows & ~positive), rate(rows & positive)) for name, rows in members.items()}

    sizes = {name: int(rows.sum()) for name, rows in members.items()}
    return Groups(sizes, {method: of_method(seeds) for method, seeds in methods.items()})

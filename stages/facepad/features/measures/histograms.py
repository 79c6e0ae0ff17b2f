"""Normalised histograms of codes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def histograms(regions: Iterable[NDArray[Any]], bins: int) -> Vector:
    """One for each region, summing to 1, end to end."""
    return np.concatenate([np.bincount(codes.ravel(), minlength=bins) / codes.size for codes in regions])

"""LBP-TOP (Zhao and Pietikäinen, 2007), with 8 points and every radius 1."""

import numpy as np
from numpy.typing import NDArray

from facepad.features.measures.histograms import Vector, histograms
from facepad.features.measures.patterns import bins, uniform_codes


def describe(volume: NDArray[np.uint8], paces: NDArray[np.float64]) -> Vector:
    """XY, XT and YT histograms of (T, H, W)'s inner voxels. `paces` scales the change between each two frames."""
    counts = np.zeros(3 * bins(8))
    for time in range(1, len(volume) - 1):
        before, now, after = triple = volume[time - 1 : time + 2].astype(np.float64)
        before[:] = now + paces[time - 1] * (before - now)
        after[:] = now + paces[time] * (after - now)
        planes = now[None], triple.transpose(1, 0, 2)[1:-1], triple.transpose(2, 0, 1)[1:-1]
        counts += histograms(map(uniform_codes, planes), bins(8))
    return counts / (len(volume) - 2)

"""CoALBP (Nosaka et al., 2011) and LPQ (Ojansivu and Heikkilä, 2008), each over a stack of planes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.features.measures.histograms import Vector, histograms

Planes = NDArray[np.uint8]
"""(N, H, W)"""

COOCCURRENCES = ((1, 2), (2, 4), (4, 8))  # radius, interval
PHASE_RADIUS = 3
# A flat window's coefficients are 0 but for rounding, which must not set bits.
ROUNDING = 1e-6


def _packed(bits: list[NDArray[np.bool_]]) -> Planes:
    codes = np.zeros(bits[0].shape, np.uint8)
    for bit in reversed(bits):
        codes += codes
        codes += bit
    return codes


def _counted(codes: Planes) -> NDArray[np.float64]:
    """(N, 256)"""
    return histograms(codes, 256).reshape(len(codes), 256)


def cooccurrences(planes: Planes, radius: int, interval: int) -> NDArray[np.float64]:
    """(N, 1024): pairs of four-neighbour patterns that lie `interval` apart, in each of four directions."""
    inner, less, more = slice(radius, -radius), slice(-2 * radius), slice(2 * radius, None)
    neighbours = planes[:, inner, more], planes[:, less, inner], planes[:, inner, less], planes[:, more, inner]
    codes = _packed([neighbour >= planes[:, inner, inner] for neighbour in neighbours])
    whole, first, last = slice(None), slice(-interval), slice(interval, None)
    # Right, down and right, down, down and left.
    pairs = (
        (whole, first, whole, last),
        (first, first, last, last),
        (first, whole, last, whole),
        (first, last, last, first),
    )
    return np.hstack([_counted(16 * codes[:, y, x] + codes[:, to_y, to_x]) for y, x, to_y, to_x in pairs])


def phases(planes: Planes, radius: int) -> NDArray[np.float64]:
    """(N, 256): the signs of each window's four lowest Fourier coefficients, real parts first."""
    angles = 2 * np.pi * np.arange(-radius, radius + 1) / (2 * radius + 1)
    box, cos, sin = np.ones_like(angles), np.cos(angles), np.sin(angles)
    # Stacked into one image: the rows where two planes meet are in the border that is cut off.
    stacked = planes.reshape(-1, planes.shape[2]).astype(np.float64)

    def filtered(across: Vector, down: Vector) -> NDArray[np.float64]:
        return np.reshape(cv2.sepFilter2D(stacked, -1, across, down), planes.shape).astype(np.float64, copy=False)

    cos_cos, sin_sin, sin_cos, cos_sin = filtered(cos, cos), filtered(sin, sin), filtered(sin, cos), filtered(cos, sin)
    real = [filtered(cos, box), filtered(box, cos), cos_cos - sin_sin, cos_cos + sin_sin]
    imaginary = [filtered(-sin, box), filtered(box, -sin), -sin_cos - cos_sin, cos_sin - sin_cos]
    return _counted(_packed([part > ROUNDING for part in real + imaginary])[:, radius:-radius, radius:-radius])


def describe(planes: Planes) -> Vector:
    """3,328 for each plane."""
    parts = [cooccurrences(planes, radius, interval) for radius, interval in COOCCURRENCES]
    return np.hstack([*parts, phases(planes, PHASE_RADIUS)]).ravel()

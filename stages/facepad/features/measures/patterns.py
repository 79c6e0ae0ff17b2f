"""Uniform local binary patterns, code for code those of scikit-image's `nri_uniform`, away from the border."""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from facepad.features.measures.histograms import Vector, histograms


def bins(points: int) -> int:
    return points * (points - 1) + 3


@cache
def _labels(points: int) -> NDArray[np.uint8]:
    """Each bit pattern's bin: no ones, every circular run of ones, all ones, and then all the others together."""
    labels = np.full(2**points, bins(points) - 1, np.uint8)
    labels[0], labels[-1] = 0, bins(points) - 2
    for ones in range(1, points):
        for turn in range(points):
            run = (2**ones - 1) << (points - turn)
            labels[(run | run >> points) % 2**points] = 1 + (ones - 1) * points + turn
    return labels


@cache
def _circle(points: int, radius: int) -> NDArray[np.float64]:
    """(points, 2) offsets down and across."""
    angles = 2 * np.pi * np.arange(points) / points
    return np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)


@numba.njit(cache=True, nogil=True)
def _compare(planes: NDArray[np.float64], circle: NDArray[np.float64], radius: int, out: NDArray[np.uint16]) -> None:
    """Sets a bit where a neighbour is no darker than the centre.

    In flat areas rounding decides that, so the weights are rounded as scikit-image's are: from absolute positions.
    """
    count, height, width = out.shape
    for bit in range(len(circle)):
        down, across = circle[bit, 0], circle[bit, 1]
        left, right = radius + math.floor(across), radius + math.ceil(across)
        columns = np.arange(radius, radius + width) + across
        rightward = columns - np.floor(columns)
        for plane in range(count):
            for y in range(height):
                row = y + radius + down
                downward = row - math.floor(row)
                above, below = planes[plane, math.floor(row)], planes[plane, math.ceil(row)]
                # Slices, since offsets that might be negative would keep the loop from being vectorised.
                top_left, top_right, low_left, low_right = above[left:], above[right:], below[left:], below[right:]
                centres, codes = planes[plane, y + radius, radius:], out[plane, y]
                for x in range(width):
                    top = (1 - rightward[x]) * top_left[x] + rightward[x] * top_right[x]
                    low = (1 - rightward[x]) * low_left[x] + rightward[x] * low_right[x]
                    codes[x] |= ((1 - downward) * top + downward * low >= centres[x]) << bit


def uniform_codes(planes: NDArray[Any], points: int = 8, radius: int = 1) -> NDArray[np.uint8]:
    """From (N, H, W) to (N, H - 2 radius, W - 2 radius), for up to 16 points."""
    count, height, width = planes.shape
    patterns = np.zeros((count, height - 2 * radius, width - 2 * radius), np.uint16)
    _compare(np.ascontiguousarray(planes, np.float64), _circle(points, radius), radius, patterns)
    return _labels(points).take(patterns)


def uniform_histograms(planes: NDArray[Any], points: int = 8, radius: int = 1) -> Vector:
    """One for each of (N, H, W)."""
    return histograms(uniform_codes(planes, points, radius), bins(points))


def multi_scale(grey: NDArray[np.uint8]) -> Vector:
    """P=16, R=2 over the square; P=8, R=1 in 3×3 overlapping blocks of half its side; P=8, R=2 over it."""
    planes, side = grey[None], len(grey)
    codes = uniform_codes(planes)[0]
    # The codes start one pixel in.
    spans = [slice(max(start - 1, 0), start + side // 2 - 1) for start in (0, side // 4, side // 2)]
    blocks = histograms((codes[rows, columns] for rows in spans for columns in spans), bins(8))
    return np.concatenate([uniform_histograms(planes, 16, 2), blocks, uniform_histograms(planes, 8, 2)])

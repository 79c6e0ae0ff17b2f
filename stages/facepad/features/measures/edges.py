"""Sobel's gradients and edges."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def gradients(grey: NDArray[Any]) -> NDArray[np.complex128]:
    """(H, W) grey levels a pixel: across + i down."""
    across, down = (cv2.Sobel(grey, cv2.CV_64F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    return np.asarray(across + 1j * down, np.complex128)


def are_edges(slopes: NDArray[Any]) -> NDArray[np.bool_]:
    """Where they are over twice their root mean square."""
    energy = np.abs(slopes) ** 2
    return energy > 4 * energy.mean()

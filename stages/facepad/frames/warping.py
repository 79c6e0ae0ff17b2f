"""Crops a rotated and scaled square out of a frame, without aliasing."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""An RGB image, (H, W, 3)."""
Points = NDArray[np.floating[Any]]
"""Positions, (..., 2), as x, y in pixels from the top left corner, so the first pixel's centre is (0.5, 0.5)."""


class Window(NamedTuple):
    """A square in a frame. Points are complex numbers, x + iy."""

    centre: complex
    side: complex
    """The vector from its top left to its top right corner: length and rotation in one."""

    def to_frame(self, points: Points) -> Points:
        """Maps points from the window's own coordinates, 0 to 1, to the frame's pixels."""
        return as_points(self.centre + self.side * (as_complex(points) - (0.5 + 0.5j)))

    def inner(self, centre: complex, side: complex, size: int) -> Window:
        """Maps a square from the pixels of this window's crop of `size` to the frame's."""
        return Window(self.centre + self.side * (centre / size - (0.5 + 0.5j)), self.side * side / size)


def as_complex(points: Points) -> NDArray[np.complex128]:
    return np.array(points[..., :2], np.float64, order="C").view(np.complex128)[..., 0]


def as_points(numbers: NDArray[np.complex128]) -> Points:
    return np.stack([numbers.real, numbers.imag], axis=-1)


def cut(image: Image, window: Window, size: int, border: int = cv2.BORDER_REPLICATE) -> Image:
    """Resamples the window to a (size, size, 3) crop, with antialiasing.

    The blur grows smoothly with the reduction, so it neither flickers nor tells the camera's resolution.
    """
    step = window.side / size
    variance = max(abs(step) ** 2 - 1, 0) / 4
    # Each halving blurs by a variance of 1 in its own input's pixels.
    halvings = int(math.log(3 * variance + 1, 4))
    scale = 2**halvings
    sigma = math.sqrt(max(variance - (scale**2 - 1) / 3, 0)) / scale

    reach = (abs(window.side.real) + abs(window.side.imag)) / 2 + 4 * abs(step) + 2
    left, right = _span(window.centre.real, reach, image.shape[1], scale)
    top, bottom = _span(window.centre.imag, reach, image.shape[0], scale)
    region: Any = image[top:bottom, left:right]
    for _ in range(halvings):
        region = cv2.pyrDown(region)
    if sigma > 0.2:
        region = cv2.GaussianBlur(region, (0, 0), sigma)

    # OpenCV puts pixel centres on whole numbers.
    first = (window.centre + step * (1 + 1j) * (1 - size) / 2 - complex(left + 0.5, top + 0.5)) / scale
    return _sample(region, first, step / scale, size, border)


def _sample(image: Image, first: complex, step: complex, size: int, border: int) -> Image:
    """Samples a square grid bilinearly, at positions rounded to 1/32 of a pixel.

    `cv2.warpAffine` rounds differently from version to version, and a texture model's scores would move with it.
    """

    def positions(start: float, down: float, across: float) -> NDArray[np.int32]:
        steps = np.arange(size)
        rows, columns = (np.rint(1024 * each).astype(np.int32) for each in (down * steps + start, across * steps))
        return (rows[:, None] + 16 + columns) >> 5

    x, y = positions(first.real, -step.imag, step.real), positions(first.imag, step.real, step.imag)
    pixels = cv2.merge([(each >> 5).clip(-(2**15), 2**15 - 1).astype(np.int16) for each in (x, y)])
    fractions = (32 * (y & 31) + (x & 31)).astype(np.uint16)
    return np.asarray(cv2.remap(image, pixels, fractions, cv2.INTER_LINEAR, borderMode=border))


def outside(window: Window, size: int, width: int, height: int) -> NDArray[np.bool_]:
    """Marks the pixels of the window's (size, size) crop whose centres lie outside a frame."""
    corners = np.array([0, width, complex(width, height), 1j * height])
    # The frame's corners in the crop, in sixteenths of a pixel, with OpenCV's pixel centres.
    placed = 16 * (as_points((corners - window.centre) / window.side + (0.5 + 0.5j)) * size - 0.5)
    mask = np.ones((size, size), np.uint8)
    return cv2.fillConvexPoly(mask, np.rint(placed).astype(np.int32), 0, shift=4).view(np.bool_)


def fill_flat(crop: Image, where: NDArray[np.bool_]) -> Image:
    """The crop with the marked pixels in the mean colour of the others."""
    if where.any() and not where.all():
        others = (~where).view(np.uint8)
        # Through whole sums, so that a tie rounds alike in every version of OpenCV.
        sums = np.rint(np.array(cv2.mean(crop, others)[:3]) * (count := cv2.countNonZero(others)))
        flat = cv2.rectangle(
            np.empty_like(crop, order="C"), (0, 0), crop.shape[1::-1], np.rint(sums / count).tolist(), -1
        )
        return np.asarray(cv2.copyTo(crop, others, flat))
    return crop


def _span(centre: float, reach: float, extent: int, grid: int) -> tuple[int, int]:
    """The range of pixels to read on one axis. It starts on the pyramid's grid, which so stays put as windows move."""
    start = min(max(int(centre - reach), 0), extent - 1) // grid * grid
    return start, min(max(int(centre + reach) + 1, start + 1), extent)

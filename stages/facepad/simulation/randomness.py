"""Smooth random signals, in time and over an image."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.store.keys import digest

Signal = NDArray[np.float64]


def generator(*names: Any) -> np.random.Generator:
    return np.random.default_rng(int(digest(*names), 16))


def wander(times: Signal, slowest: float, fastest: float, rng: np.random.Generator) -> Signal:
    """(T,) of about unit size, made of frequencies between the two, in hertz."""
    frequencies, phases = rng.uniform(slowest, fastest, 4), rng.random(4)
    weights = 1 / frequencies
    waves = np.sin(2 * np.pi * (np.outer(times, frequencies) + phases))
    return waves @ weights / np.linalg.norm(weights)


def clouds(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """Noise of about unit size, in blobs `grain` pixels across."""
    height, width = shape[:2]
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2, *shape[2:]), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def to_pixels(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(values).clip(0, 255).astype(np.uint8)

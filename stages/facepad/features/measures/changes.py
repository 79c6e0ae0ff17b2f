"""The frame differences of Anjos and Marcel (2011), and their statistics."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.features.measures.colour import grey
from facepad.features.measures.histograms import Vector
from facepad.frames.warping import Image


def signals(images: Iterable[Image], boxes: NDArray[np.float32], size: tuple[int, int]) -> NDArray[np.float64]:
    """(2, T - 1) mean absolute change from the frame before, inside and outside (T, 2, 2) boxes' corners.

    A frame that is not of `size` (width, height) is resized to it. An empty region changes by 0.
    """
    greys = (cv2.resize(grey(image), size) for image in images)
    corners = boxes[1:].round().clip(0, size).astype(np.intp)
    means = []
    for (before, after), ((left, top), (right, bottom)) in zip(pairwise(greys), corners, strict=True):
        change = cv2.absdiff(before, after)
        face = change[top:bottom, left:right]
        inside, whole = cv2.sumElems(face)[0], cv2.sumElems(change)[0]
        means.append([inside / max(face.size, 1), (whole - inside) / max(change.size - face.size, 1)])
    return np.array(means).T


def describe(signals: NDArray[np.float64], times: NDArray[np.float64], length: int) -> Vector:
    """Of each signal, resampled to `length` points: least, most, mean, deviation, and spectrum without DC over DC."""
    ticks = np.linspace(times[0], times[-1], length)
    even = np.array([np.interp(ticks, times, signal) for signal in signals])
    spectra = np.abs(np.fft.rfft(even))
    ratios = spectra[:, 1:].sum(axis=1) / np.where(spectra[:, 0] > 0, spectra[:, 0], 1)
    return np.stack([even.min(axis=1), even.max(axis=1), even.mean(axis=1), even.std(axis=1), ratios], axis=1).ravel()

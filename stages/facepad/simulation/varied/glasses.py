"""Spectacles, so that a reflection over the eyes alone does not mean a screen."""

import cv2
import numpy as np

from facepad.frames.warping import Image, Points, as_complex
from facepad.simulation.randomness import Rng, clouds, sometimes, to_pixels
from facepad.simulation.scenes import CANVAS
from facepad.simulation.varied.colour import blurred, cast

# They are drawn about two eyes this far apart, in the middle of the canvas.
APART = 60
MIDDLE = CANVAS // 2


class Glasses:
    def __init__(self, rng: Rng) -> None:
        angles, power = np.linspace(0, 2 * np.pi, 48), rng.uniform(0.5, 1)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        lens = np.sign(circle) * np.abs(circle) ** power * (rng.uniform(24, 27), rng.uniform(15, 23))
        lenses = [np.rint(lens + MIDDLE + (side * APART / 2, 3)).astype(np.int32) for side in (-1, 1)]
        rims, glass = np.zeros((2, CANVAS, CANVAS), np.uint8)
        bars = np.array([[(-5, -3), (5, -3)], [(-56, -4), (-68, -8)], [(56, -4), (68, -8)]], np.int32) + MIDDLE
        cv2.polylines(rims, [*lenses, *bars], False, (255,), int(rng.integers(1, 4)), cv2.LINE_AA)
        cv2.fillPoly(glass, lenses, (255,))
        self._rims = 255 - to_pixels(blurred(rims, 0.6) * rng.uniform(0.5, 0.95))[..., None].repeat(3, axis=2)
        glints = (clouds(glass.shape, rng.uniform(8, 25), rng) - rng.uniform(0.3, 1.2)).clip(0, 0.4) * glass
        tint = cast(rng.normal(-0.6, 0.6), rng.normal(0, 0.4))
        self._glints = to_pixels(sometimes(rng, 0.75, 0.3, 1.6) * glints[..., None] * tint)

    def worn(self, frame: Image, eyes: Points) -> Image:
        left, right = as_complex(eyes)
        turn = (right - left) / APART
        shift = (left + right) / 2 - turn * complex(MIDDLE, MIDDLE)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        rims, glints = (
            cv2.warpAffine(layer, matrix, (CANVAS, CANVAS), borderMode=cv2.BORDER_REPLICATE)
            for layer in (self._rims, self._glints)
        )
        return np.asarray(cv2.multiply(cv2.add(frame, glints), rims, scale=1 / 255))

"""The lens, the sensor, and what a camera does to please the eye.

A poor camera is pale, tinted and soft, much as a screen is. Live faces must meet it too, or be taken for one.
"""

from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.randomness import Noise, Rng, clouds, log_uniform, sometimes, to_pixels
from facepad.simulation.varied import colour
from facepad.simulation.varied.colour import LEVELS, blurred
from facepad.simulation.varied.ranges import Optics

Size = tuple[int, int]


def developed(frames: Iterator[Image], size: Size, optics: Optics, poor: float, rng: Rng) -> Iterator[Image]:
    """`poor` runs from 0 to 1."""
    first = next(frames)
    curve = _tones(colour.face_level(first), optics, poor, rng)
    vividness = log_uniform(rng, 0.75, 1.35) * log_uniform(rng, 0.5, 1.3) ** poor
    colours = colour.saturation(vividness, 0.015 + 0.04 * poor, rng)
    blur = log_uniform(rng, *optics.blur) + sometimes(rng, 0.15 + 0.3 * poor, 0.3, 1.3)
    sharpening, radius = rng.uniform(*optics.sharpening), rng.uniform(0.7, 1.5 + poor)
    smoothing, clarity = sometimes(rng, 0.15 + 0.4 * poor, 25, 75), sometimes(rng, 0.3, -0.15, 0.35)
    shape = Noise.shape_for(size[::-1])
    grain = clouds(shape[:2], rng.uniform(1, 2), rng)[..., None] + rng.random() * clouds(shape, rng.uniform(2, 5), rng)
    noise = Noise(grain * log_uniform(rng, *optics.noise) + 2 * poor * rng.random() * clouds(shape, 12, rng))
    # A window or a lamp, just out of view, on a smudged lens.
    haze = cv2.resize(np.exp(colour.ramp(rng) - 1.5).clip(0, 1) * sometimes(rng, 0.12 + 0.3 * poor, 30, 130), size)
    veil = to_pixels(haze[..., None] * colour.cast(rng.normal(0, 0.3), 0))
    for frame in chain([first], frames):
        small = cv2.resize(blurred(frame, blur), size, interpolation=cv2.INTER_AREA)
        picture = noise.added(np.asarray(cv2.add(cv2.transform(cv2.LUT(small, curve), colours), veil)), rng)
        if smoothing:  # Noise reduction, or a beauty filter.
            picture = np.asarray(cv2.bilateralFilter(picture, 5, smoothing, 2))
        if clarity:  # A phone's local tone mapping, or below 0 a soft lens's glow.
            picture = np.asarray(cv2.addWeighted(picture, 1 + clarity, cv2.stackBlur(picture, (31, 31)), -clarity, 0))
        yield colour.sharpened(picture, sharpening, radius)


def _tones(level: float, optics: Optics, poor: float, rng: Rng) -> Image:
    """Automatic exposure makes up for some of the face's `level`, and never loses it in black or in white."""
    stops = rng.uniform(*optics.exposure) + poor * rng.uniform(-0.8, 1.6)
    metered = (0.55 / level) ** sometimes(rng, 0.7, 0, 0.7) * 2 ** (stops / 2)
    exposure = np.clip(metered, 0.18 / level, 0.85 / level)
    white = colour.cast(rng.uniform(*optics.warmth) + poor * rng.normal(-0.3, 0.45), rng.normal(0, 0.05 + 0.1 * poor))
    tones = colour.rolled_off(LEVELS * exposure * np.sqrt(white), rng.uniform(0.7, 1))
    contrast = 0.6 * rng.uniform(*optics.contrast) + poor * rng.uniform(-0.2, 0.3)
    flare = sometimes(rng, 0.3 + 0.5 * poor, 0, 0.1 + 0.12 * poor) * colour.cast(poor * rng.normal(-0.2, 0.4), 0)
    return colour.table(flare + (1 - flare) * colour.s_curve(tones, contrast))

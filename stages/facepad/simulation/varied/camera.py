"""Films whatever is held in front of it. It is never told the class, so it cannot give the class away."""

from collections.abc import Iterable, Iterator
from itertools import chain

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.holding import Poses, centring, poses
from facepad.simulation.randomness import Noise, Rng, Signal, clouds, log_uniform, sometimes, to_pixels
from facepad.simulation.recording import Footage
from facepad.simulation.scenes import FACE
from facepad.simulation.varied import colour
from facepad.simulation.varied.colour import LEVELS, blurred
from facepad.simulation.varied.ranges import Optics
from facepad.simulation.varied.rooms import room

CLOSE_UPS = 0.2
"""The share of clips that show little but the face, as a face detector's crops do."""
LONGEST = 2.85
Size = tuple[int, int]


def film(sheets: Iterable[Image], tilt: Poses, times: Signal, optics: Optics, rng: Rng) -> Footage:
    """Each sheet is (448, 448, 4), with the face in its middle. A room shows where it is transparent."""
    if rng.random() < CLOSE_UPS:
        faces, unrest = rng.uniform(1.0, 1.35) * np.array([rng.uniform(0.85, 1), 1.12]), 0.3
    else:
        aspect = rng.uniform(*optics.aspect)
        faces, unrest = rng.uniform(1.5, 2.7) * np.array([max(aspect, 1), max(1 / aspect, 1)]), 1.0
    field = np.minimum(faces, LONGEST) * FACE
    (across, down), (width, height) = (
        (2 * np.rint(field * scale / 2)).astype(int).tolist() for scale in (1, rng.uniform(*optics.resolution))
    )
    held = poses(times, complex(across, down) / 2, 1, unrest * log_uniform(rng, 0.1, 1.6), rng) @ tilt
    held = held @ np.diag([rng.choice([-1, 1]), 1, 1])
    frames = _developed(_seen(sheets, held, (across, down), rng), (width, height), optics, rng)
    return Footage(frames, width, height, round(rng.uniform(*optics.crf)))


def _seen(sheets: Iterable[Image], held: Poses, size: Size, rng: Rng) -> Iterator[Image]:
    behind = to_pixels(cv2.resize(room(rng), size) * rng.uniform(0.25, 1))
    for sheet, pose in zip(sheets, held, strict=True):
        seen = cv2.warpPerspective(sheet, pose @ centring(sheet), size, borderMode=cv2.BORDER_REPLICATE)
        opacity = seen[..., 3] * np.float32(1 / 255)
        yield np.asarray(cv2.blendLinear(cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), behind, opacity, 1 - opacity))


def _developed(frames: Iterator[Image], size: Size, optics: Optics, rng: Rng) -> Iterator[Image]:
    """The lens, the sensor, and what a camera does to please the eye."""
    first = next(frames)
    # Automatic exposure makes up for some of the scene, and never loses the face in black or in white.
    level = colour.face_level(first)
    metered = (0.55 / level) ** sometimes(rng, 0.7, 0, 0.7) * 2 ** (rng.uniform(*optics.exposure) / 2)
    exposure = np.clip(metered, 0.18 / level, 0.88 / level)
    white = np.sqrt(colour.cast(rng.uniform(*optics.warmth), rng.normal(0, 0.05)))
    tones = colour.rolled_off((LEVELS * exposure * white).astype(np.float32), rng.uniform(0.7, 1))
    flare = sometimes(rng, 0.3, 0, 0.1)
    curve = colour.table(flare + (1 - flare) * colour.s_curve(tones, rng.uniform(*optics.contrast) * 0.6))
    vividness = colour.saturation(log_uniform(rng, 0.75, 1.35), 0.015, rng)
    blur, sharpening = log_uniform(rng, *optics.blur) + sometimes(rng, 0.15, 0.3, 1.3), rng.uniform(*optics.sharpening)
    radius, smoothing = rng.uniform(0.7, 1.5), sometimes(rng, 0.15, 8, 25)
    shape = Noise.shape_for(size[::-1])
    grain = clouds(shape[:2], rng.uniform(1, 2), rng)[..., None] + rng.random() * clouds(shape, rng.uniform(2, 5), rng)
    noise = Noise(grain * log_uniform(rng, *optics.noise))
    # A window or a lamp, just out of view, on a smudged lens.
    haze = cv2.resize(np.exp(colour.ramp(rng) - 1.5).clip(0, 1) * sometimes(rng, 0.12, 30, 130), size)
    veil = to_pixels(haze[..., None] * colour.cast(rng.normal(0, 0.3), 0))
    for frame in chain([first], frames):
        small = cv2.resize(blurred(frame, blur), size, interpolation=cv2.INTER_AREA)
        picture = noise.added(np.asarray(cv2.add(cv2.transform(cv2.LUT(small, curve), vividness), veil)), rng)
        if smoothing:  # Noise reduction, or a beauty filter.
            picture = np.asarray(cv2.bilateralFilter(picture, 5, 3 * smoothing, 2))
        yield colour.sharpened(picture, sharpening, radius)

"""Films whatever is held in front of it. It is never told the class, so it cannot give the class away."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.holding import centring, poses
from facepad.simulation.randomness import Noise, Rng, Signal, clouds, to_pixels
from facepad.simulation.scenes import FACE


class Camera(NamedTuple):
    width: int
    height: int
    exposure: float
    gamma: float
    white: tuple[float, float, float]
    side_light: float
    """How much brighter one edge of the frame is than its middle."""
    blur: float
    noise: float
    crf: int


CAMERAS = {
    "office_webcam": Camera(320, 240, 1.0, 1.0, (0.98, 1.02, 0.97), 0.05, 0.6, 2.0, 22),
    "daylight_phone": Camera(256, 336, 1.1, 0.9, (0.96, 1.0, 1.06), 0.15, 0.35, 1.0, 19),
    "dim_laptop": Camera(336, 256, 0.65, 1.1, (1.1, 0.98, 0.82), 0.2, 0.7, 3.5, 23),
    "window_tablet": Camera(288, 288, 0.9, 1.2, (1.02, 1.0, 1.0), 0.45, 0.5, 1.5, 25),
}


def film(sheets: Iterable[Image], times: Signal, camera: Camera, rng: Rng) -> Iterator[Image]:
    """Each sheet, which has the face in its middle, as the camera sees it in front of a room."""
    shape = (camera.height, camera.width, 3)
    room = to_pixels(rng.uniform(70, 190) + 35 * clouds(shape[:2], 70, rng)[..., None] + 8 * clouds(shape, 90, rng))
    ramp = np.linspace(-1, 1, camera.width)[:, None] * camera.side_light * rng.choice([-1, 1])
    light = to_pixels(np.broadcast_to(128 * (1 + ramp), shape)).copy()
    gains = camera.exposure * rng.uniform(0.85, 1.15) * (camera.white + rng.uniform(-0.02, 0.02, 3))
    gamma = camera.gamma * rng.uniform(0.9, 1.1)
    tones = to_pixels(255 * gains * np.linspace(0, 1, 256)[:, None, None] ** gamma)
    blur = camera.blur * rng.uniform(0.8, 1.3)
    noise = Noise(rng.standard_normal(Noise.shape_for(shape), np.float32) * camera.noise)
    unrest, zoom = rng.uniform(0.3, 1.2), rng.uniform(0.4, 0.46) * max(camera.width, camera.height) / FACE
    held = poses(times, complex(camera.width, camera.height) / 2, zoom, unrest, rng)

    for sheet, pose in zip(sheets, held, strict=True):
        frame = room.copy()
        size = (camera.width, camera.height)
        cv2.warpPerspective(sheet, pose @ centring(sheet), size, frame, borderMode=cv2.BORDER_TRANSPARENT)
        lit = cv2.LUT(cv2.multiply(cv2.GaussianBlur(frame, (0, 0), blur), light, scale=1 / 128), tones)
        yield noise.added(np.asarray(lit), rng)

"""Films whatever is held in front of it. It is never told the class, so it cannot give the class away."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.holding import Poses, centring, poses
from facepad.simulation.randomness import Rng, Signal, log_uniform, sometimes, to_pixels
from facepad.simulation.recording import Footage
from facepad.simulation.scenes import FACE
from facepad.simulation.varied.ranges import Optics
from facepad.simulation.varied.rooms import room
from facepad.simulation.varied.sensor import Size, developed

CLOSE_UPS = 0.2
"""The share of clips that show little but the face, as a face detector's crops do."""
POOR = 0.4
"""The share that a poor camera films, whatever the domain."""
LONGEST = 2.85


def film(sheets: Iterable[Image], tilt: Poses, times: Signal, optics: Optics, rng: Rng) -> Footage:
    """Each sheet is (448, 448, 4), with the face in its middle. A room shows where it is transparent."""
    if rng.random() < CLOSE_UPS:
        faces, unrest = rng.uniform(1.0, 1.35) * np.array([rng.uniform(0.85, 1), 1.12]), 0.3
    else:
        aspect = rng.uniform(*optics.aspect)
        faces, unrest = rng.uniform(1.5, 2.7) * np.array([max(aspect, 1), max(1 / aspect, 1)]), 1.0
    field, poor = np.minimum(faces, LONGEST) * FACE, sometimes(rng, POOR, 0.4, 1)
    resolution = rng.uniform(*optics.resolution) * (1 - 0.5 * poor * rng.random())
    (across, down), (width, height) = (
        (2 * np.rint(field * scale / 2)).astype(int).tolist() for scale in (1, resolution)
    )
    held = poses(times, complex(across, down) / 2, 1, unrest * log_uniform(rng, 0.1, 1.6), rng) @ tilt
    held = held @ np.diag([rng.choice([-1, 1]), 1, 1])
    frames = developed(_seen(sheets, held, (across, down), rng), (width, height), optics, poor, rng)
    return Footage(frames, width, height, round(rng.uniform(*optics.crf) + 6 * poor * rng.random()))


def _seen(sheets: Iterable[Image], held: Poses, size: Size, rng: Rng) -> Iterator[Image]:
    behind = to_pixels(cv2.resize(room(rng), size) * rng.uniform(0.25, 1))
    for sheet, pose in zip(sheets, held, strict=True):
        seen = cv2.warpPerspective(sheet, pose @ centring(sheet), size, borderMode=cv2.BORDER_REPLICATE)
        opacity = seen[..., 3] * np.float32(1 / 255)
        yield np.asarray(cv2.blendLinear(cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), behind, opacity, 1 - opacity))

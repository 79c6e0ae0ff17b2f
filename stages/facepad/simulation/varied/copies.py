"""What a picture has been through before it is shown."""

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.randomness import Rng, sometimes
from facepad.simulation.scenes import CANVAS
from facepad.simulation.varied.colour import sharpened


class Copy:
    """Sharpened by a camera, perhaps shrunk, and compressed."""

    def __init__(self, shrunk: float, rng: Rng) -> None:
        """`shrunk` is the chance of that."""
        self._side = int(CANVAS * (1 - sometimes(rng, shrunk, 0.1, 0.55)))
        self._quality, self._sharpening = int(rng.uniform(30, 95)), sometimes(rng, 0.6, 0.2, 1.2)

    def __call__(self, frame: Image) -> Image:
        small = cv2.resize(frame, (self._side, self._side), interpolation=cv2.INTER_AREA)
        options = [cv2.IMWRITE_JPEG_QUALITY, self._quality]
        _, file = cv2.imencode(".jpg", sharpened(np.asarray(small), self._sharpening, 1), options)
        return np.asarray(cv2.resize(np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR)), (CANVAS, CANVAS)))

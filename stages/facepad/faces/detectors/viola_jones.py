"""Viola and Jones's cascade, as OpenCV ships it: the stacking paper's detector."""

import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from facepad.frames.warping import Image, Window, cut

SIZE = 320
_IN_USE = threading.Lock()
"""A cascade keeps the picture that it is searching in itself."""


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_default.xml"))


def detect(image: Image, window: Window, min_score: float) -> Iterator[dict[Window, float]]:
    """Yields the cascade's faces. It gives no probability, so each gets `min_score`."""
    grey = cv2.cvtColor(cut(image, window, SIZE, cv2.BORDER_CONSTANT), cv2.COLOR_RGB2GRAY)
    with _IN_USE:
        boxes = sorted(np.reshape(_cascade().detectMultiScale(grey, 1.1, 3, minSize=(30, 30)), (-1, 4)).tolist())
    yield {window.inner(complex(x + w / 2, y + h / 2), w, SIZE): min_score for x, y, w, h in boxes}

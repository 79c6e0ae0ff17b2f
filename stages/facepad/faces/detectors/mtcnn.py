"""Zhang et al.'s MTCNN, from facenet-pytorch: GAIN's detector."""

import os
import warnings
from collections.abc import Iterator
from functools import cache
from unittest.mock import patch

import cv2
import numpy as np
from facenet_pytorch import MTCNN

from facepad.frames.warping import Image, Window, as_complex, cut

SIZE = 256


@cache
def _networks() -> MTCNN:
    # Its three weight files, installed beside its code, are in a format that PyTorch no longer loads by default.
    with patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"), warnings.catch_warnings(action="ignore"):
        return MTCNN(keep_all=True)


def detect(image: Image, window: Window, min_score: float) -> Iterator[dict[Window, float]]:
    boxes, scores, points = _networks().detect(cut(image, window, SIZE, cv2.BORDER_CONSTANT), landmarks=True)
    faces = {}
    for index in range(0 if boxes is None else len(boxes)):
        low, high = as_complex(np.reshape(boxes[index], (2, 2)))
        left_eye, right_eye = as_complex(points[index][:2].astype(float))
        side = (high - low).imag * np.exp(1j * np.angle(right_eye - left_eye))
        if scores[index] >= min_score:
            faces[window.inner((low + high) / 2, side, SIZE)] = float(scores[index])
    yield faces

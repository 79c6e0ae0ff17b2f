"""A picture of what the pipeline sees in one video."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from facepad.faces.alignment import outline
from facepad.faces.tracks import Track
from facepad.faces.views import windows
from facepad.frames.decoding import decode
from facepad.frames.warping import cut
from facepad.params.schema import Align, View
from facepad.store.files import atomically

PANEL = 256


def draw(video: Path, track: Track, views: list[View], out: Path) -> None:
    """The middle frame of those with a face, with its landmarks, and beside it each view."""
    index = int(track.frames[len(track.frames) // 2]) if len(track.frames) else 0
    image = next(islice(decode(video), index, None)).image()
    zoom = PANEL * len(views) / len(image)
    size = (max(round(image.shape[1] * zoom), 1), PANEL * len(views))
    panels = [cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)]
    if len(track.frames):
        for x, y in np.rint((track.landmarks[index] * zoom - 0.5) * 16).astype(int).tolist():
            cv2.circle(panels[0], (x, y), 10, (0, 255, 0), -1, cv2.LINE_AA, shift=4)
        outlines = replace(track, landmarks=outline(track.landmarks))
        runs = [run for view in views for run in windows(outlines, view, Align(), every_frame=True)]
        panels.append(np.vstack([cut(image, run[index], PANEL) for run in runs if index in run]))
    with atomically(out) as partial:
        Pillow.fromarray(np.hstack(panels)).save(partial, "PNG")

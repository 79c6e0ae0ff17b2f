"""A view's pixels in its store entry: one PNG a frame, so that any frame can be read alone."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.frames.warping import Image
from facepad.store.entries import Entry, MemoryEntry

# A quarter smaller than with OpenCV's default filter, for a tenth more time.
PAETH = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH)


def add_crop(view: Entry, frame: int, crop: Image) -> None:
    if isinstance(view, MemoryEntry):
        view.add_file(str(frame), crop)
        return
    view.add_file(f"{frame}.png", cv2.imencode(".png", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR), PAETH)[1].tobytes())


def read_crop(view: Entry, frame: int) -> Image:
    """Reads the (size, size, 3) crop of one of the view's `frames`."""
    if isinstance(view, MemoryEntry):
        return view.file(str(frame)).copy()
    return np.asarray(cv2.imdecode(np.frombuffer(view.file(f"{frame}.png"), np.uint8), cv2.IMREAD_COLOR_RGB))


class Crops:
    """Reads one video's view: its frame numbers, times and crops."""

    def __init__(self, view: Entry) -> None:
        self._view = view
        self.frames = view.array("frames")
        self.times = view.array("times")
        self.segments = view.array("runs")
        """For each of the frames, the number of its segment in the track."""

    @property
    def padding(self) -> NDArray[np.float32]:
        """For each of the frames, the fraction of its crop that lies outside the picture."""
        return self._view.array("padding")

    def read(self, frame: int) -> Image:
        return read_crop(self._view, frame)

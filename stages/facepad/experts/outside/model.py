"""Scores samples from a table, or with an ONNX model."""

from typing import NamedTuple

import numpy as np

from facepad.errors import FacepadError
from facepad.experts.inputs import Source
from facepad.experts.onnx_session import open_session
from facepad.experts.outputs import Outputs
from facepad.faces.crops import Crops
from facepad.features.sampled import spread
from facepad.frames.warping import Image
from facepad.store.entries import read_entry


def looked_up(table: dict[str, float], videos: dict[str, Source]) -> Outputs:
    """The outputs of those videos that the table has."""
    found = [video for video in videos if video in table]
    rows = np.arange(len(found))
    return Outputs.averaging(found, rows, np.full_like(rows, -1), np.array([table[video] for video in found]))


class Layout(NamedTuple):
    """How a model wants its input, and what it gives."""

    size: int
    mean: list[float]
    std: list[float]
    bgr: bool
    logits: bool


class OnnxScorer:
    """A video's score is the mean probability of bona fide over its crops."""

    def __init__(self, content: bytes, name: str, layout: Layout, bona_fide: int, frames: int) -> None:
        self._name, self._layout, self._bona_fide, self._frames = name, layout, bona_fide, frames
        self._session = open_session(content, name)
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if others or len(shape) != 4 or 3 not in (shape[1], shape[3]) or self._input.type != "tensor(float)":
            raise FacepadError(f"{name} must have one float input of (N, 3, H, W) or (N, H, W, 3), and has {shape}")
        self._channels_first = shape[1] == 3
        if any(isinstance(side, int) and side != layout.size for side in shape[1 + self._channels_first :][:2]):
            raise FacepadError(f"{name} takes {shape}, but its view.size is {layout.size}")

    def _score(self, crop: Image) -> float:
        layout = self._layout
        pixels = ((crop[..., ::-1] if layout.bgr else crop) - np.array(layout.mean)) / layout.std
        batch = (pixels.transpose(2, 0, 1) if self._channels_first else pixels)[None].astype(np.float32)
        values = np.ravel(self._session.run(None, {self._input.name: batch})[0]).astype(np.float64)
        if len(values) == 1:
            values = np.append(0 if layout.logits else 1 - values, values)
        if self._bona_fide >= len(values):
            raise FacepadError(f"{self._name} has {len(values)} classes, so bona_fide cannot be {self._bona_fide}")
        if layout.logits:
            values = np.exp(values - np.logaddexp.reduce(values))
        if not ((values >= 0) & (values <= 1)).all():
            raise FacepadError(f"{self._name} gave {values}, which are no probabilities: check its `output`")
        return float(values[self._bona_fide])

    def __call__(self, videos: dict[str, Source]) -> Outputs:
        rows = []
        for number, (path,) in enumerate(videos.values()):
            with read_entry(path) as view:
                crops = Crops(view)
                frames = spread(crops.frames.tolist(), self._frames)
                rows += [(number, frame, self._score(crops.read(frame))) for frame in frames]
        return Outputs.averaging(list(videos), *map(np.array, zip(*rows, strict=True)))

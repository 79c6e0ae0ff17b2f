"""A picture of what the pipeline sees in one video: a frame with its dense landmarks, its crops, and the flow."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.faces.alignment import outline
from facepad.faces.tracks import Track
from facepad.faces.views import cut_padded, windows
from facepad.flow import liu
from facepad.frames.decoding import decode
from facepad.frames.sampling import NOMINAL_FPS
from facepad.frames.warping import Image, Window
from facepad.params.schema import Align, Flow, View

Colour = tuple[int, int, int]
PANEL = 256
MESH, CROP, FLOW = (0, 255, 0), (255, 200, 0), (0, 200, 255)
CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
FAINTEST_FLOW = 0.5
"""In pixels. Slower flow is not stretched to full colour, so a still face does not look like a moving one."""


def draw(video: Path, track: Track, crops: list[View], flows: list[View], align: Align, solver: Flow) -> Image:
    """Draws the middle of the track's longest segment in each view or, without a face, the first frame alone."""
    if not track.has_face:
        return _labelled(_fitted(next(decode(video)).image()), "no face", CROP)
    segment = max(track.segments() or [np.array([frame]) for frame in track.boxes], key=len)
    first = int(segment[(len(segment) - 1) // 2])
    later = segment[segment > first]
    gaps = track.times[later] - track.times[first]
    seconds = {v: int(later[np.abs(gaps - v.stride / NOMINAL_FPS).argmin()]) if len(later) else first for v in flows}
    frames = enumerate(islice(decode(video), max(first, *seconds.values()) + 1))
    images = {index: frame.image() for index, frame in frames if index in (first, *seconds.values())}
    outlines = replace(track, landmarks=outline(track.landmarks))
    places = {
        view: next(each for each in windows(outlines, view, align, every_frame=True) if first in each)
        for view in (*crops, *flows)
    }

    def cut(view: View, frame: int) -> Image:
        return cut_padded(images[frame], places[view][frame], view.size, align)

    def motion(view: View, second: int) -> Image:
        if second == first:
            return _labelled(_blank(), "no flow: one frame", FLOW)
        vectors = liu(cut(view, first), cut(view, second), **solver.model_dump())
        return _coloured(vectors * view.stride / NOMINAL_FPS / (track.times[second] - track.times[first]))

    panels = [_labelled(_enlarged(cut(v, first)), f"crop, {v.size} px, margin {v.margin:g}", CROP) for v in crops]
    panels += [motion(view, second) for view, second in seconds.items()]
    columns = [np.vstack(pair) for pair in zip(panels[::2], [*panels[1::2], _blank()], strict=False)]
    squares = [(colour, places[view][first]) for colour, views in ((CROP, crops), (FLOW, flows)) for view in views]
    whole = _marked(images[first], track.landmarks[first], squares)
    return np.hstack([_labelled(whole, f"frame {first}" + ", box only" * bool(track.boxes), MESH), *columns])


def _blank() -> Image:
    return np.full((PANEL, PANEL, 3), 255, np.uint8)


def _resized(image: Image, width: int, height: int) -> Image:
    method = cv2.INTER_AREA if height < len(image) else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (width, height), interpolation=method))


def _fitted(frame: Image) -> Image:
    return _resized(frame, max(round(frame.shape[1] * 2 * PANEL / len(frame)), 1), 2 * PANEL)


def _enlarged(square: Image) -> Image:
    return _resized(square, PANEL, PANEL)


def _marked(frame: Image, landmarks: NDArray[np.float32], squares: list[tuple[Colour, Window]]) -> Image:
    def placed(points: NDArray[np.floating]) -> NDArray[np.int32]:
        return np.rint((points * len(image) / len(frame) - 0.5) * 16).astype(np.int32)

    image = _fitted(frame)
    for colour, window in squares:
        cv2.polylines(image, [placed(window.to_frame(CORNERS))], True, colour, 1, cv2.LINE_AA, shift=4)
    for x, y in placed(landmarks[np.isfinite(landmarks[:, 0])]).tolist():
        cv2.circle(image, (x, y), 10, MESH, -1, cv2.LINE_AA, shift=4)
    return image


def _coloured(vectors: NDArray[np.float32]) -> Image:
    """Colours the flow: hue is direction, red being rightwards, and white is no motion."""
    lengths = np.hypot(vectors[..., 0], vectors[..., 1])
    full = max(float(np.percentile(lengths, 99)), FAINTEST_FLOW)
    hues = np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0])) % 360
    hsv = np.dstack([hues, (lengths / full).clip(max=1), np.ones_like(hues)]).astype(np.float32)
    image = np.rint(255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)).astype(np.uint8)
    return _labelled(_enlarged(image), f"flow, full colour {full:.1f} px", FLOW)


def _labelled(image: Image, text: str, colour: Colour) -> Image:
    font = cv2.FONT_HERSHEY_SIMPLEX
    image[:20, : cv2.getTextSize(text, font, 0.45, 1)[0][0] + 10] //= 4
    cv2.putText(image, text, (5, 14), font, 0.45, colour, 1, cv2.LINE_AA)
    return image

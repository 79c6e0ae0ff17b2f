"""Cuts a video's views in one decode."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from facepad.faces.alignment import box_square, face_squares, outline, smooth
from facepad.faces.crops import add_crop
from facepad.faces.tracks import Track
from facepad.frames.decoding import Sample, decode
from facepad.frames.sampling import every
from facepad.frames.warping import Image, Window, cut, fill_flat, outside
from facepad.params.schema import Align, Request, View
from facepad.store.entries import write_entry


def windows(track: Track, view: View, params: Align, every_frame: bool = False) -> list[dict[int, Window]]:
    """For each segment of a track of outlines, the view's frames and their windows.

    A box is a segment of its own: its jitter must not pass for the motion of a live face.
    """
    segments = []
    for segment in track.segments():
        times = track.times[segment]
        squares = face_squares(track.landmarks[segment[0] : segment[-1] + 1], view)
        centres, sides = (smooth(values, times, params.smoothing) for values in squares)
        chosen = np.arange(len(segment)) if every_frame else every(times, view.stride)
        segments.append({int(segment[i]): Window(centres[i], sides[i] * view.margin) for i in chosen})
    for frame, box in track.boxes.items():
        centre, side = box_square(box, view)
        segments.append({frame: Window(centre, side * view.margin)})
    return segments


def cut_padded(image: Image, window: Window, size: int, params: Align) -> Image:
    """Cuts a crop. Beyond the picture it is flat by default, because a drawn-out edge looks like a screen's stripes."""
    crop = cut(image, window, size)
    return fill_flat(crop, outside(window, size, image.shape[1], image.shape[0])) if params.padding == "flat" else crop


def cut_views(video: Sample, requests: Sequence[Request[View]], params: Align) -> None:
    """The align stage: writes each view's crops."""
    tracks = {parent: Track.load(parent, outline) for parent in {request.parent for request in requests}}
    with ExitStack() as stack:
        cuts = []
        for view, parent, out in requests:
            segments = windows(face := tracks[parent], view, params)
            places = {frame: window for segment in segments for frame, window in segment.items()}
            frames = np.array(list(places), np.int64)
            entry = stack.enter_context(write_entry(out))
            segment_of = np.repeat(np.arange(len(segments)), np.array([len(segment) for segment in segments], np.int64))
            entry.add_arrays(frames=frames, times=face.times[frames], runs=segment_of)
            padding = [outside(window, view.size, face.width, face.height).mean() for window in places.values()]
            entry.add_arrays(padding=np.array(padding, np.float32))
            cuts.append((view.size, places, entry))
        for index, frame in enumerate(decode(video)):
            wanted = [(size, places[index], entry) for size, places, entry in cuts if index in places]
            if wanted:
                image = frame.image()
                for size, window, entry in wanted:
                    add_crop(entry, index, cut_padded(image, window, size, params))

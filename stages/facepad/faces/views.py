"""Cuts a video's views in one decode."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from facepad.faces.alignment import aligned_squares, bounding_squares, outline, smooth
from facepad.faces.crops import add_crop
from facepad.faces.tracks import Track
from facepad.frames.decoding import decode
from facepad.frames.sampling import every
from facepad.frames.warping import Window, cut
from facepad.params.schema import Align, View
from facepad.store.entries import write_entry


def windows(track: Track, view: View, params: Align, every_frame: bool = False) -> list[dict[int, Window]]:
    """For each run of a track of outlines, the view's frames and their windows."""
    runs = []
    for run in track.runs():
        times = track.times[run]
        squares = (aligned_squares if view.aligned else bounding_squares)(track.landmarks[run[0] : run[-1] + 1])
        centres, sides = (smooth(values, times, params.smoothing) for values in squares)
        chosen = np.arange(len(run)) if every_frame else every(times, view.stride)
        runs.append({int(run[i]): Window(centres[i], sides[i] * view.margin) for i in chosen})
    return runs


def cut_views(video: Path, track: Path, views: dict[View, Path], params: Align) -> None:
    """Writes those of the views that do not exist yet."""
    face = Track.load(track, outline)
    with ExitStack() as stack:
        cuts = []
        for view, out in views.items():
            if out.exists():
                continue
            runs = windows(face, view, params)
            places = {frame: window for run in runs for frame, window in run.items()}
            frames = np.array(list(places), np.int64)
            entry = stack.enter_context(write_entry(out))
            run_of = np.repeat(np.arange(len(runs)), np.array([len(run) for run in runs], np.int64))
            entry.add_arrays(frames=frames, times=face.times[frames], runs=run_of)
            cuts.append((view.size, places, entry))
        for index, frame in enumerate(decode(video)):
            wanted = [(size, places[index], entry) for size, places, entry in cuts if index in places]
            if wanted:
                image = frame.image()
                for size, window, entry in wanted:
                    add_crop(entry, index, cut(image, window, size))

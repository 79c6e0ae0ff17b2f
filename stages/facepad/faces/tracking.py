"""Follows one face through a video: detects it once, and again only when the mesh loses it."""

from pathlib import Path

import numpy as np

from facepad.faces.detection import detect
from facepad.faces.mesh import Mesh, fit_mesh, square_round
from facepad.faces.tracks import POINTS, Track
from facepad.frames.decoding import decode
from facepad.frames.warping import Image, Window
from facepad.params.schema import Extract

# BlazeFace takes an upside-down face for an upright one, so the mesh is asked which way is up.
TURNS = (1, -1, 1j, -1j)


class Tracker:
    def __init__(self, params: Extract) -> None:
        self._params = params
        self._last: Window | None = None
        self._lost = True

    def __call__(self, image: Image) -> Mesh | None:
        """The mesh in the next frame."""
        mesh = self._follow(image)
        if mesh is None:
            mesh = self._find(image)
        self._lost = mesh is None
        if mesh is not None:
            self._last = square_round(mesh)
        return mesh

    def _follow(self, image: Image) -> Mesh | None:
        if self._last is None or self._lost:
            return None
        mesh, presence = fit_mesh(image, self._last)
        return mesh if presence >= self._params.min_presence else None

    def _find(self, image: Image) -> Mesh | None:
        params = self._params
        for faces in detect(image, params.min_detection):
            for face in sorted(faces, key=self._rank):
                fits = (fit_mesh(image, Window(face.centre, face.side * turn)) for turn in TURNS)
                rough, _ = max(fits, key=lambda fit: fit[1])
                # Fitting again from the mesh's own square spares the track a jump on its second frame.
                mesh, presence = fit_mesh(image, square_round(rough))
                sure = faces[face] >= params.sure_detection or presence >= params.sure_presence
                if sure and presence >= params.min_presence:
                    return mesh
        return None

    def _rank(self, face: Window) -> float:
        """The largest face at first; after a loss, the one nearest to where it was."""
        return -abs(face.side) if self._last is None else abs(face.centre - self._last.centre)


def track_face(video: Path, params: Extract) -> Track:
    tracker = Tracker(params)
    faceless = np.full((POINTS, 2), np.nan, np.float32)
    times, landmarks = [], []
    for frame in decode(video):
        image = frame.image()
        mesh = tracker(image)
        times.append(frame.time)
        landmarks.append(faceless if mesh is None else mesh[:, :2])
    return Track(np.array(times), np.stack(landmarks), width=image.shape[1], height=image.shape[0])


def extract(video: Path, params: Extract, out: Path) -> None:
    track_face(video, params).save(out)

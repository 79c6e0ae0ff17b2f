"""Looks for faces in a frame: a detector proposes them, and the mesh confirms them and tells which way is up."""

import math
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

import numpy as np

from facepad.faces.detectors import blazeface
from facepad.faces.mesh import MIN_FACE_PIXELS, Mesh, fit_mesh, square_round
from facepad.frames.warping import Image, Window
from facepad.params.schema import Extract

# Detectors take an upside-down face for an upright one, so the mesh tries every quarter turn.
ROTATIONS = (1, -1, 1j, -1j)
MAX_REFITS = 4
REFIT_TOLERANCE = 0.03
MIN_TILE = 240
# A face that fills its frame is only recognised with room round it.
PADDING = 1.8
# Without the mesh to confirm it, a face needs so many passes of the detector. Two often agree on a lamp or a logo.
MIN_SIGHTINGS = 3


def search(image: Image, params: Extract, thorough: bool) -> Iterator[list[Mesh]]:
    """Yields the faces that each detector pass finds, the cheapest pass first.

    A thorough search goes on to faces cropped tight, rotated or small. So many passes would turn up false ones,
    so these need a sure mesh.
    """
    whole = whole_window(image)
    for window in [whole, *(_other_windows(image) if thorough else [])]:
        for faces in detector_of(params).detect(image, window, params.min_detection):
            sure = {face: window is whole and score >= params.sure_detection for face, score in faces.items()}
            fits = (confirm(image, face, params, sure[face]) for face in faces)
            yield [mesh for mesh in fits if mesh is not None]


def find_box(image: Image, params: Extract) -> Window | None:
    """Finds the largest upright face that the detector sees again and again, without asking the mesh.

    The mesh does not fit a profile, a bowed head or a burnt-out crop, yet most methods need only to know where it is.
    """

    def faces_in(window: Window) -> list[Window]:
        passes = detector_of(params).detect(image, window, params.min_detection)
        return [face for faces in passes for face in faces if abs(face.side) >= MIN_FACE_PIXELS]

    if not (candidates := faces_in(whole_window(image))):
        return None
    upright = (window for window in _other_windows(image) if window.side == abs(window.side))
    sightings = candidates + [face for window in upright for face in faces_in(window)]
    groups = ([other for other in sightings if same_face(face, other)] for face in candidates)
    boxes = [
        Window(complex(np.mean([face.centre for face in group])), float(np.median([abs(face.side) for face in group])))
        for group in groups
        if len(group) >= MIN_SIGHTINGS
    ]
    return max(boxes, key=lambda box: abs(box.side), default=None)


def same_face(one: Window, other: Window) -> bool:
    smaller, larger = sorted((abs(one.side), abs(other.side)))
    return abs(one.centre - other.centre) < smaller / 2 and larger < 2 * smaller


def detector_of(params: Extract) -> ModuleType:
    name = params.detector
    return blazeface if name == "blazeface" else import_module(f"facepad.faces.detectors.{name}")


def whole_window(image: Image) -> Window:
    height, width = image.shape[:2]
    return Window(complex(width, height) / 2, max(width, height))


def _other_windows(image: Image) -> Iterator[Window]:
    whole = whole_window(image)
    for padding in (1, PADDING):
        yield from (Window(whole.centre, whole.side * padding * turn) for turn in ROTATIONS if padding * turn != 1)
    for side in (abs(whole.side) / 2, abs(whole.side) / 4):
        yield from tiles(image, side)


def tiles(image: Image, side: float) -> list[Window]:
    """Overlapping squares that cover the frame; none if they would be too small to show more than it does."""
    xs, ys = (_tile_centres(extent, side) for extent in image.shape[1::-1])
    return [Window(complex(x, y), side) for y in ys for x in xs] if side >= MIN_TILE else []


def _tile_centres(extent: int, side: float) -> list[float]:
    """Tile centres along one axis. Tiles overlap by a quarter or more, so a small face lies whole in one."""
    slack = max(extent - side, 0)
    return (extent / 2 + np.linspace(-slack / 2, slack / 2, math.ceil(slack / (0.75 * side)) + 1)).tolist()


def confirm(image: Image, face: Window, params: Extract, sure: bool) -> Mesh | None:
    fits = (fit_mesh(image, Window(face.centre, face.side * turn)) for turn in ROTATIONS)
    mesh, presences = max(fits, key=lambda fit: fit[1])[0], []
    # A detector's box is rough. Fitting until the mesh's own square settles spares the track a jump as it starts.
    for _ in range(MAX_REFITS):
        before = square_round(mesh)
        mesh, presence = fit_mesh(image, before)
        presences.append(presence)
        if np.abs(np.subtract(square_round(mesh), before)).sum() < REFIT_TOLERANCE * abs(before.side):
            break
    if sure:  # Under moiré the presence of a real face wavers round zero.
        return mesh if max(presences) >= params.min_presence else None
    # In a doubtful place one high value is chance, so the fit before the last, or one more, must agree.
    least = params.sure_presence
    found = presence >= least and (min(presences[-2:]) >= least or fit_mesh(image, square_round(mesh))[1] >= least)
    return mesh if found else None

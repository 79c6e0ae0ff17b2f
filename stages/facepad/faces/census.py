"""Finds every face of a frame, and a face's box without the mesh."""

from facepad.faces.alignment import BOUNDING_SIDE
from facepad.faces.mesh import MIN_FACE_PIXELS, fit_mesh, square_round
from facepad.faces.search import confirm, detector_of, find_box, same_face, search, tiles, whole_window
from facepad.frames.warping import Image, Window
from facepad.params.schema import Extract

NEAR, FAR = 0.2, 0.11
"""As shares of the frame's longer side: a detector's first pass is sure to see such a face, and its last pass."""


def faces_in(image: Image, params: Extract, known: Window | None = None, small_too: bool = False) -> list[Window]:
    """The boxes of a frame's faces, the largest first. The mesh is asked only about those that are in doubt.

    Unless `small_too`, faces much smaller than the largest may be missed. `known` is one that was found already.
    """
    whole, found = whole_window(image), [known] if known else []

    def largest() -> float:
        return max((abs(face.side) for face in found), default=0) / abs(whole.side)

    def look_in(window: Window) -> None:
        for faces in detector_of(params).detect(image, window, params.min_detection):
            for face, score in faces.items():
                if abs(face.side) < MIN_FACE_PIXELS or any(same_face(face, other) for other in found):
                    continue
                if (window is whole and score >= params.sure_detection) or _is_face(image, face, params, not found):
                    found.append(face)
            if not small_too and largest() >= NEAR:
                return

    look_in(whole)
    for tile in tiles(image, abs(whole.side) / 2) if found and (small_too or largest() < FAR) else []:
        look_in(tile)
    return sorted(found, key=lambda face: -abs(face.side))


def _is_face(image: Image, face: Window, params: Extract, first: bool) -> bool:
    """One fit of the mesh settles most doubts. Only a frame's first face is also tried turned."""
    presence = fit_mesh(image, face)[1]
    if presence >= params.sure_presence:
        return True
    return (first or presence >= params.min_presence) and confirm(image, face, params, sure=False) is not None


def boxes_in(image: Image, params: Extract, thorough: bool) -> list[Window]:
    """The same, but a `thorough` search goes on to a face that is cropped tight, turned or seen from the side."""
    if (found := faces_in(image, params)) or not thorough:
        return found
    if box := find_box(image, params):
        return [box]
    meshes = next(filter(None, search(image, params, thorough=True)), [])
    return sorted(map(box_of, map(square_round, meshes)), key=lambda face: -abs(face.side))


def box_of(square: Window) -> Window:
    """Where a detector would put the box of the face whose landmarks fill this square."""
    return Window(square.centre, square.side / BOUNDING_SIDE)

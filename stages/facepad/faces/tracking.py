"""Follows one face through a video: searches for it once, and again only when the mesh loses it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from facepad.faces.census import box_of, boxes_in
from facepad.faces.mesh import Mesh, fit_mesh, square_round
from facepad.faces.search import confirm, find_box, search
from facepad.faces.tracks import POINTS, Track
from facepad.frames.decoding import Frame, Sample, decode
from facepad.frames.warping import Image, Window, cut
from facepad.params.schema import Boxes, Extract, Input, Request

# While there is no face, a thorough search runs on the first frame and then on one in this many.
THOROUGH_EVERY = 30
THUMBNAIL = 16
BOX_EVERY = 10
FACELESS = np.full((POINTS, 2), np.nan, np.float32)


class Sighting(NamedTuple):
    """Where a face was, and roughly what it looked like."""

    window: Window
    looks: NDArray[np.float64]

    @classmethod
    def of(cls, image: Image, mesh: Mesh) -> Self:
        window = square_round(mesh)
        pixels = cut(image, window, THUMBNAIL).ravel().astype(np.float64)
        return cls(window, (pixels - pixels.mean()) / (pixels.std() + 1))

    def overlaps(self, window: Window) -> bool:
        return abs(self.window.centre - window.centre) < abs(window.side) / 2


class Tracker:
    """Follows the largest face, and never hands over to anyone who was in view beside it when it was lost."""

    def __init__(self, params: Extract) -> None:
        self._params = params
        self._first: Sighting | None = None
        self._last: Window | None = None
        self._clear: tuple[Image, Window] | None = None
        """The latest frame in which there is no doubt where the face is."""
        self._bystanders: list[Sighting] = []
        self._frames_lost = 0

    def __call__(self, image: Image) -> Mesh | None:
        """Finds the mesh in the next frame."""
        mesh, clear = None, True
        if self._last is not None and not self._frames_lost:
            followed, presence = fit_mesh(image, self._last)
            if presence >= self._params.min_presence:
                mesh, clear = followed, presence >= self._params.sure_presence
            else:
                self._note_bystanders()
        if mesh is None and (mesh := self._find(image)) is None:
            self._frames_lost += 1
            return None
        self._frames_lost, self._last = 0, square_round(mesh)
        self._first = self._first or Sighting.of(image, mesh)
        self._clear = (image, self._last) if clear else self._clear
        return mesh

    def _note_bystanders(self) -> None:
        """Notes the other faces of the last clear frame. In later ones the mesh may have slipped off its own."""
        assert self._clear is not None
        image, window = self._clear
        for meshes in search(image, self._params, thorough=False):
            for other in (Sighting.of(image, mesh) for mesh in meshes):
                if not other.overlaps(window) and not self._is_bystander(other):
                    self._bystanders.append(other)

    def _find(self, image: Image) -> Mesh | None:
        for meshes in search(image, self._params, thorough=self._frames_lost % THOROUGH_EVERY == 0):
            for mesh in sorted(meshes, key=self._rank):
                if not self._is_bystander(Sighting.of(image, mesh)):
                    return mesh
        return None

    def _rank(self, mesh: Mesh) -> float:
        """A sort key: the largest face at first, and after a loss the one nearest to where it was."""
        face = square_round(mesh)
        return -abs(face.side) if self._last is None else abs(face.centre - self._last.centre)

    def _is_bystander(self, seen: Sighting) -> bool:
        """Whether the face is where a bystander was, or looks more like one. That one is then here now."""
        for index, other in enumerate(self._bystanders):
            assert self._first is not None
            if other.overlaps(seen.window) or seen.looks @ other.looks > seen.looks @ self._first.looks:
                self._bystanders[index] = seen
                return True
        return False


class Follower:
    """Builds a track from frames as they come. If the mesh fits in none, the track has boxes in place of landmarks."""

    def __init__(self, params: Extract) -> None:
        self._params, self._tracker = params, Tracker(params)
        self.looked = self.found = 0
        """In how many frames a face was looked for, and found."""
        self.in_view: list[Window] = []
        """The boxes of all faces in the latest frame, if following one has found them anyway."""
        self._size, self._stretch = (0, 0), (1.0, 1.0)
        self._start()

    def _start(self) -> None:
        # One buffer that grows in place: a list of arrays would need twice the memory to be joined.
        self._times: list[float] = []
        self._landmarks, self._boxes, self._meshes = bytearray(), dict[int, Window](), 0
        self._before = self.looked, self.found

    def add(self, frame: Frame) -> Window | None:
        """Takes the next frame, and gives its face's box if it has found one."""
        index, image = len(self._times), frame.image()
        mesh = self._tracker(image)
        self._meshes += mesh is not None
        due = self._params.boxes and not self._meshes and index % THOROUGH_EVERY == 0
        if box := find_box(image, self._params) if due else None:
            self._boxes[index] = box
        self._note(frame, image, mesh)
        looked, found = (index + 1, self._meshes)
        if self._boxes and not self._meshes:
            looked, found = index // THOROUGH_EVERY + 1, len(self._boxes)
        self.looked, self.found = self._before[0] + looked, self._before[1] + found
        return box if mesh is None else box_of(square_round(mesh))

    def _note(self, frame: Frame, image: Image | None, mesh: Mesh | None) -> None:
        self._times.append(frame.time)
        self._landmarks += (FACELESS if mesh is None else mesh[:, :2]).tobytes()
        if image is not None:
            self._size, self._stretch = (image.shape[1], image.shape[0]), frame.stretch

    def take(self) -> Track:
        """The track of the frames since the last call. The same face is followed on."""
        points = np.frombuffer(self._landmarks, np.float32).reshape(-1, POINTS, 2)
        track = Track(np.array(self._times), points, *self._size, self._stretch, {} if self._meshes else self._boxes)
        self._start()
        return track


class BoxFollower(Follower):
    """Builds a track of the largest face's box in every few frames, several times sooner than the mesh."""

    def add(self, frame: Frame) -> Window | None:
        index = len(self._times)
        image = None if index % BOX_EVERY else frame.image()
        self._note(frame, image, None)
        if image is None:
            return None
        self.in_view = boxes_in(image, self._params, thorough=index % THOROUGH_EVERY == 0)
        self.looked, self.found = self.looked + 1, self.found + bool(self.in_view)
        if self.in_view:
            self._boxes[index] = self.in_view[0]
        return self._boxes.get(index)


def follower_for(wanted: Input, params: Extract) -> Follower:
    return BoxFollower(params) if isinstance(wanted, Boxes) else Follower(params)


def track_face(video: Sample, params: Extract) -> Track:
    """Follows the face through a sample."""
    follower = Follower(params)
    for frame in decode(video):
        follower.add(frame)
    return follower.take()


def track_of_face(image: Image, box: Window, wanted: Input, params: Extract) -> Track:
    """The track of a still, for the one of its faces that is in this box."""
    mesh = None if isinstance(wanted, Boxes) else confirm(image, box, params, sure=True)
    points, boxes = (FACELESS, {0: box}) if mesh is None else (mesh[:, :2], {})
    return Track(np.zeros(1), points[None], image.shape[1], image.shape[0], boxes=boxes)


def extract(video: Sample, requests: Sequence[Request[Input]], params: Extract) -> None:
    """The extract stage: writes the video's tracks, in one decode."""
    followers = {out: follower_for(wanted, params) for wanted, _, out in requests}
    for frame in decode(video):
        shared = replace(frame, image=cache(frame.image))
        for follower in followers.values():
            follower.add(shared)
    for out, follower in followers.items():
        follower.take().save(out)

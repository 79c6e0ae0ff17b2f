"""Follows a sample's face with the pipeline's own trackers, and counts the faces beside it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from facepad.detector.verdict import Evidence
from facepad.experts.inputs import Landmarks
from facepad.faces.census import faces_in
from facepad.faces.tracking import follower_for
from facepad.faces.tracks import Track
from facepad.frames.decoding import Frame
from facepad.params.schema import Extract

Tracks = dict[str, Track]
"""By the name of the input: `track`, `boxes` or both."""
COUNT_EVERY = 0.5  # seconds


class Watcher:
    """Takes a sample's frames in order."""

    def __init__(self, wanted: Sequence[Landmarks], params: Extract) -> None:
        """The first of the wanted tracks is the one that the evidence is of."""
        self._followers = {each.name: follower_for(each, params) for each in wanted}
        self._first, self._params, self._counted = self._followers[wanted[0].name], params, -math.inf
        self.evidence = Evidence()

    def add(self, frame: Frame) -> None:
        frame, evidence = replace(frame, image=cache(frame.image)), self.evidence
        face, *_ = (follower.add(frame) for follower in self._followers.values())
        evidence.frames += 1
        evidence.looked, evidence.found = self._first.looked, self._first.found
        if face and frame.time >= self._counted + COUNT_EVERY:
            faces = self._first.in_view or faces_in(frame.image(), self._params, face)
            evidence.saw(face, [other for other in faces if other != face])
            self._counted = frame.time

    def take(self) -> Tracks:
        """The tracks of the frames since the last call."""
        return {name: follower.take() for name, follower in self._followers.items()}

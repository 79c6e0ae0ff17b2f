"""One clip in the varied style."""

from collections.abc import Iterable

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.holding import bent
from facepad.simulation.randomness import Rng, Signal, sometimes
from facepad.simulation.recording import Footage
from facepad.simulation.scenes import Actor
from facepad.simulation.varied.camera import film
from facepad.simulation.varied.mounts import tilt
from facepad.simulation.varied.prints import printed, with_eyes_cut_out
from facepad.simulation.varied.ranges import MEDIA, OPTICS
from facepad.simulation.varied.screens import Screen
from facepad.simulation.varied.staging import Scene, Stage

STARING = 0.125
"""The share of clips in which the person does not move at all. For a second or two, live people often do not."""


class Take:
    def __init__(self, actor: Actor, clock: Signal, domain: str, rng: Rng) -> None:
        pace = 1 - sometimes(rng, 0.25, 0.3, 0.75)
        self._scene, self._domain = Scene(actor(clock * pace, rng)), domain
        self._times = clock[: len(self._scene.frames)]

    def film(self, kind: str, rng: Rng) -> Footage:
        setting, medium, lens, mood = rng.spawn(4)
        count = len(self._times)
        indices = [int(mood.integers(count))] * count if mood.random() < STARING else list(range(count))
        sheets = self._present(kind, Stage(self._scene, setting), indices, medium)
        return film(sheets, np.eye(3) if kind == "bona_fide" else tilt(medium), self._times, OPTICS[self._domain], lens)

    def _present(self, kind: str, stage: Stage, indices: list[int], rng: Rng) -> Iterable[Image]:
        """`indices` are the scene's frames as the person plays them."""
        media, photo = MEDIA[self._domain], int(rng.integers(len(indices)))
        match kind:
            case "bona_fide":
                return (np.asarray(cv2.cvtColor(stage(index), cv2.COLOR_RGB2RGBA)) for index in indices)
            case "print_flat":
                return [printed(stage, photo, media, rng)] * len(indices)
            case "print_bent":
                return bent(printed(stage, photo, media, rng), self._times, rng)
            case "cut_print":
                return with_eyes_cut_out(stage, media, rng)
            case "screen_photo":
                return [Screen(stage(photo), media, rng)(stage(photo), 0)] * len(indices)
            case "replay":
                screen = Screen(stage(0), media, rng)
                return (screen(stage(index), tick) for tick, index in enumerate(indices))
        raise LookupError(kind)

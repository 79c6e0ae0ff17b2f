"""The simulator's print and screen, applied to a crop that they fill: no edge, bezel or hand is in sight."""

from collections.abc import Callable
from copy import deepcopy

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.randomness import Rng
from facepad.simulation.scenes import CANVAS, SHAPE
from facepad.simulation.varied.prints import lay_ink, on_paper
from facepad.simulation.varied.ranges import ARTEFACT_RATES, ArtefactRates
from facepad.simulation.varied.screens import Screen

Render = Callable[[Image, int], Image]
"""Maps a (size, size, 3) crop, and its number in the clip, to the same as the medium shows it."""
Medium = Callable[[Rng], Render]


def _rates(rng: Rng) -> ArtefactRates:
    return list(ARTEFACT_RATES.values())[rng.integers(len(ARTEFACT_RATES))]._replace(edge=0, letterbox=0)


def as_print(rng: Rng) -> Render:
    rates, (own,) = _rates(rng), rng.spawn(1)

    def render(canvas: Image, index: int) -> Image:
        same = deepcopy(own)
        return on_paper(lay_ink(canvas, rates, same), rates, same)

    return _on_canvas(render)


def as_screen(rng: Rng) -> Render:
    rates, (own,), screens = _rates(rng), rng.spawn(1), list[Screen]()

    def render(canvas: Image, index: int) -> Image:
        if not screens:  # It meters on the first frame.
            screens.append(Screen(canvas, rates, own))
        return screens[0](canvas, index)[..., :3]

    return _on_canvas(render)


def _on_canvas(render: Render) -> Render:
    """Puts a crop in the middle of the simulator's canvas. It is not resampled, or blur alone would mean an attack."""

    def of_crop(crop: Image, index: int) -> Image:
        size = len(crop)
        if size > CANVAS:
            seen = render(np.asarray(cv2.resize(crop, SHAPE, interpolation=cv2.INTER_AREA)), index)
            return np.asarray(cv2.resize(seen, (size, size), interpolation=cv2.INTER_CUBIC))
        start = (CANVAS - size) // 2
        canvas = np.pad(crop, [(start, CANVAS - size - start)] * 2 + [(0, 0)], "symmetric")
        return render(canvas, index)[start : start + size, start : start + size]

    return of_crop

"""Windows and steps measured in time, so that clips of any frame rate give comparable features."""

import numpy as np
from numpy.typing import NDArray

from facepad.frames.sampling import NOMINAL_FPS

MIN_FRAMES = 3


def windows(runs: list[NDArray[np.intp]], times: NDArray[np.float64], length: int) -> list[NDArray[np.intp]]:
    """Cuts each run of positions in `times` into equal parts of about `length` nominal frames, and 3 real ones."""
    found = []
    for run in runs:
        if len(run) >= MIN_FRAMES:
            count = round(np.ptp(times[run]) * NOMINAL_FPS / length)
            found += np.array_split(run, np.clip(count, 1, len(run) // MIN_FRAMES))
    return found


def paces(times: NDArray[np.float64], stride: int) -> NDArray[np.float64]:
    """(T - 1,) factors that scale each step's change to `stride` nominal frames."""
    # Rounded, so that the nominal rate gives exactly 1.
    return np.round(stride / NOMINAL_FPS / np.diff(times), 4)

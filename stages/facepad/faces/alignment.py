"""Where a view's window lies in each frame."""

import numpy as np
from numpy.typing import NDArray

from facepad.faces.tracks import OUTER_EYES
from facepad.frames.warping import Points, as_complex, as_points

Complex = NDArray[np.complex128]

# Points that neither blinking nor speech moves: eye corners, nose, forehead, temples and cheekbones.
RIGID = [33, 133, 362, 263, 168, 6, 197, 195, 5, 4, 1, 10, 151, 9, 67, 297, 21, 251, 127, 356, 234, 454]
RIGID += [116, 345, 117, 346, 118, 347, 119, 348, 114, 343, 188, 412]
# An aligned face's square has its rigid points at this distance (RMS) from their centre, which lies here.
SPREAD = 0.22
CENTRE = 0.5 + 0.37j


def aligned_squares(landmarks: Points) -> tuple[Complex, Complex]:
    """Centres and sides, (T,) each, of the squares in which (T, 468, 2) landmarks stand upright and still.

    Each is a least-squares fit to the clip's own mean face, so no template's error adds to the jitter.
    """
    rigid = as_complex(landmarks[:, RIGID])
    middles = rigid.mean(axis=1)
    shapes = rigid - middles[:, None]
    eye_lines = shapes[:, RIGID.index(OUTER_EYES[1])] - shapes[:, RIGID.index(OUTER_EYES[0])]
    face = (shapes * np.exp(-1j * np.angle(eye_lines))[:, None]).mean(axis=0)
    face *= SPREAD / np.sqrt(np.mean(np.abs(face) ** 2))
    sides = shapes @ face.conj() / np.vdot(face, face).real
    return middles + sides * (0.5 + 0.5j - CENTRE), sides


def bounding_squares(landmarks: Points) -> tuple[Complex, Complex]:
    """Centres and sides, (T,) each, of the unturned squares round (T, 468, 2) landmarks."""
    low, high = landmarks.min(axis=1), landmarks.max(axis=1)
    return as_complex((low + high) / 2), (high - low).max(axis=1).astype(np.complex128)


def aligned_landmarks(landmarks: Points) -> NDArray[np.float32]:
    """(T, 468, 2) with the head's shift, turn and size taken out; the aligned square spans -1 to 1."""
    centres, sides = aligned_squares(landmarks)
    return as_points(2 * (as_complex(landmarks) - centres[:, None]) / sides[:, None]).astype(np.float32)


def smooth(values: Complex, times: NDArray[np.float64], seconds: float) -> Complex:
    """A Gaussian mean over time, with a standard deviation of `seconds`."""
    if seconds == 0:
        return values
    starts = np.searchsorted(times, times - 3.5 * seconds)
    stops = np.searchsorted(times, times + 3.5 * seconds, side="right")
    smoothed = np.empty_like(values)
    for index, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        weights = np.exp(-0.5 * ((times[start:stop] - times[index]) / seconds) ** 2)
        smoothed[index] = weights @ values[start:stop] / weights.sum()
    return smoothed

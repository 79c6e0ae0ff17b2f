"""Films whatever is held in front of it. It is never told the class, so it cannot give the class away."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from facepad.frames.warping import Image
from facepad.simulation.domains import Domain
from facepad.simulation.randomness import Signal, clouds, to_pixels, wander
from facepad.simulation.scenes import FACE
from facepad.store.files import atomically

Rng = np.random.Generator
NOISE_SLACK = 64


def film(sheets: Iterable[Image], times: Signal, domain: Domain, rng: Rng) -> Iterator[Image]:
    """Each sheet, which has the face in its middle, as the camera sees it in front of a room."""
    shape = (domain.height, domain.width, 3)
    room = to_pixels(rng.uniform(70, 190) + 35 * clouds(shape[:2], 70, rng)[..., None] + 8 * clouds(shape, 90, rng))
    ramp = np.linspace(-1, 1, domain.width)[:, None] * domain.side_light * rng.choice([-1, 1])
    light = to_pixels(np.broadcast_to(128 * (1 + ramp), shape)).copy()
    gains = domain.exposure * rng.uniform(0.85, 1.15) * (domain.white + rng.uniform(-0.02, 0.02, 3))
    gamma = domain.gamma * rng.uniform(0.9, 1.1)
    tones = to_pixels(255 * gains * np.linspace(0, 1, 256)[:, None, None] ** gamma)
    blur = domain.blur * rng.uniform(0.8, 1.3)
    # One field of noise, read from a new place for each frame, costs a tenth of drawing it anew.
    field = rng.standard_normal((shape[0] + NOISE_SLACK, shape[1] + NOISE_SLACK, 3), np.float32)
    noise = np.rint(field * domain.noise).astype(np.int16)

    for sheet, pose in zip(sheets, _poses(times, domain, rng), strict=True):
        centred = np.array([[1, 0, -sheet.shape[1] / 2], [0, 1, -sheet.shape[0] / 2], [0, 0, 1]])
        frame = room.copy()
        size = (domain.width, domain.height)
        cv2.warpPerspective(sheet, pose @ centred, size, frame, borderMode=cv2.BORDER_TRANSPARENT)
        lit = cv2.LUT(cv2.multiply(cv2.GaussianBlur(frame, (0, 0), blur), light, scale=1 / 128), tones)
        top, left = rng.integers(NOISE_SLACK, size=2)
        yield np.asarray(cv2.add(lit, noise[top : top + shape[0], left : left + shape[1]], dtype=cv2.CV_8U))


def _poses(times: Signal, domain: Domain, rng: Rng) -> NDArray[np.float64]:
    """(T, 3, 3) homographies from the sheet's centre to the frame: a hand's drift and tremor."""
    unrest = rng.uniform(0.3, 1.2)

    def sway(offset: float, drift: float) -> Signal:
        motion = wander(times, 0.15, 0.8, rng) + 0.12 * wander(times, 2, 6, rng)
        return rng.uniform(-offset, offset) + unrest * drift * motion

    zoom = rng.uniform(0.4, 0.46) * max(domain.width, domain.height) / FACE * (1 + sway(0, 0.012))
    turn = np.radians(sway(4, 1.2))
    poses = np.tile(np.eye(3), (len(times), 1, 1))
    poses[:, 0, 0] = poses[:, 1, 1] = zoom * np.cos(turn)
    poses[:, 1, 0], poses[:, 0, 1] = zoom * np.sin(turn), -zoom * np.sin(turn)
    poses[:, 2, 0], poses[:, 2, 1] = sway(1.5e-4, 6e-5), sway(1.5e-4, 6e-5)
    shifts = np.tile(np.eye(3), (len(times), 1, 1))
    shifts[:, 0, 2], shifts[:, 1, 2] = domain.width / 2 + sway(8, 3), domain.height / 2 + sway(8, 3)
    return shifts @ poses


def record(frames: Iterable[Image], domain: Domain, fps: int, out: Path) -> None:
    with atomically(out) as partial, av.open(str(partial.absolute()), "w", format="mp4") as container:
        # One thread, so that the bytes are the same on any number of cores.
        options = {"crf": str(domain.crf), "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", fps, options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = domain.width, domain.height, "yuv420p"
        reformatter = VideoReformatter()
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(frame, format="rgb24")
            container.mux(stream.encode(reformatter.reformat(picture, format="yuv420p", threads=1)))
        container.mux(stream.encode())

"""Decodes a sample into upright RGB frames with their times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image as Pillow
from PIL import ImageOps

from facepad.errors import FacepadError
from facepad.frames.samples import files_of, is_image
from facepad.frames.sampling import NOMINAL_FPS
from facepad.frames.warping import Image

END_SLACK = 1.0  # seconds


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds since the first frame; always later than the frame before."""
    image: Callable[[], Image]
    """Gives (H, W, 3) as displayed. Converting colour is the dear part, so it waits until asked for."""


def decode(sample: Path) -> Iterator[Frame]:
    """Raises FacepadError, which leaves naming the file to the caller, if the sample cannot be read."""
    empty = True
    try:
        for frame in _images(sample) if sample.is_dir() or is_image(sample) else _video(sample):
            empty = False
            yield frame
    except (av.FFmpegError, OSError) as error:
        raise FacepadError(f"cannot be read as a video: {error.strerror}") from None
    if empty:
        raise FacepadError("has no frames")


def _images(sample: Path) -> Iterator[Frame]:
    for index, file in enumerate(files_of(sample)):
        yield Frame(index / NOMINAL_FPS, partial(_read_image, file))


def _read_image(file: Path) -> Image:
    try:
        with Pillow.open(file) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Pillow.DecompressionBombError) as error:
        raise FacepadError(f"cannot be read as an image: {error}") from None


def _video(path: Path) -> Iterator[Frame]:
    # An absolute path, because FFmpeg takes the `a:` of `a:b.mp4` for a protocol.
    with av.open(str(path.absolute()), metadata_errors="ignore") as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise FacepadError("has no video stream")
        stream.codec_context.thread_count = 1  # Jobs run side by side, one a core.
        reformatter = VideoReformatter()
        interval = 1 / float(stream.guessed_rate or NOMINAL_FPS)
        time, stamp = -interval, None
        for frame in _frames(container, stream, path.stat().st_size):
            # Stamps can be missing, repeat or start again, as in AVI files and joined transport streams.
            step = 0.0 if stamp is None or frame.time is None else frame.time - stamp
            time, stamp = time + (step if step > 0 else interval), frame.time
            yield Frame(time, partial(_displayed, frame, reformatter))


def _frames(container: InputContainer, stream: av.VideoStream, size: int) -> Iterator[av.VideoFrame]:
    """A file cut short can decode without an error, so its end is checked against what it declares."""
    end = 0.0
    for packet in container.demux():
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            yield from stream.decode(packet)
    index = stream.index_entries
    past_end = len(index) and index[-1].pos + index[-1].size > size
    # Matroska's index is at its end, and so is lost; but its duration, unlike other formats', is no estimate.
    early = "matroska" in container.format.name and end < (container.duration or 0) / av.time_base - END_SLACK
    if past_end or early:
        raise FacepadError("is cut short: copy it again")


def _displayed(frame: av.VideoFrame, reformatter: VideoReformatter) -> Image:
    image = reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is not None:
        # A stored pixel (x, y) is shown at (a x + c y, b x + d y), which may mirror as well as turn.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            image, a, d = image.swapaxes(0, 1), c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(image, np.uint8)

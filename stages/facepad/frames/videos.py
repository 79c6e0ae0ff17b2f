"""Decodes a video file with FFmpeg, and refuses one that it cannot decode whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import VideoReformatter

from facepad.errors import BadFileError
from facepad.frames.containers import check_container
from facepad.frames.damage import ZERO_RUN, check_index, check_zeros, cut_short, damaged
from facepad.frames.formats import VIDEO_FORMATS
from facepad.frames.hdr import ColourTags, tone_map
from facepad.frames.jpeg import decode_jpeg
from facepad.frames.limits import check_length, check_size
from facepad.frames.orientation import Orientation
from facepad.frames.sampling import NOMINAL_FPS
from facepad.frames.warping import Image

END_SLACK = 1.0  # seconds
UNKNOWN_COUNT = 2**30  # The frames that an AVI declares if it was written to a pipe.
# Codecs whose data has no long runs of zeros, and for each whether encoders may pad it with them.
STUFFING = dict.fromkeys(["h264", "h263", "mpeg1video", "mpeg2video", "mpeg4"], True) | dict.fromkeys(
    ["hevc", "av1", "vp8", "vp9", "theora", "dvvideo", "flv1", "msmpeg4v2", "msmpeg4v3", "wmv1", "wmv2"], False
)


@dataclass(frozen=True)
class Frame:
    """A decoded frame: its time, and its pixels on demand."""

    time: float
    """Seconds since the first frame; always later than the frame before."""
    image: Callable[[], Image]
    """Returns the (H, W, 3) image as displayed. Colour conversion is the costly part, so it is lazy."""
    stretch: tuple[float, float] = (1.0, 1.0)
    """By how much that image is widened and heightened to make its pixels square."""


def read_video(path: Path | bytes) -> Iterator[Frame]:
    """Yields the frames of a video file, or of its content. A fault of the disk or the memory passes through."""
    try:
        with _open(path) as container:
            yield from _timed_frames(container, path)
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise
        _read_through(path)
        raise damaged(f"FFmpeg: {error.strerror}") from None


def _open(path: Path | bytes) -> InputContainer:
    try:
        # An absolute path, because FFmpeg takes the `a:` of `a:b.mp4` for a protocol.
        file = BytesIO(path) if isinstance(path, bytes) else str(path.absolute())
        return av.open(file, "r", container_options={"format_whitelist": ",".join(VIDEO_FORMATS)})
    except MemoryError:
        raise
    except av.FFmpegError:
        _read_through(path)
        raise BadFileError("cannot be read as a video or a still: it is damaged, or in no known format") from None


def _as_file(path: Path | bytes) -> BinaryIO:
    return BytesIO(path) if isinstance(path, bytes) else path.open("rb")


def _read_through(path: Path | bytes) -> None:
    """Raises the disk's own error, if there is one. FFmpeg reports bad data, too, as "Input/output error"."""
    with _as_file(path) as file:
        while file.read(2**20):
            pass


def _timed_frames(container: InputContainer, path: Path | bytes) -> Iterator[Frame]:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.disposition & av.stream.Disposition.attached_pic:
        raise BadFileError("has no video stream")
    if (codec := stream.codec_context) is None:
        raise BadFileError("has a codec that FFmpeg cannot decode")
    # Where timestamps may jump, as in MPEG-TS, the declared duration can be hours too long.
    declared = 0 if Flags.ts_discont in Flags(container.format.flags) else container.duration or 0
    if stream.frames != UNKNOWN_COUNT:
        check_length(stream.frames, declared / av.time_base)
    aspect = float(stream.sample_aspect_ratio or 1)
    stretch = (max(aspect, 1), max(1 / aspect, 1))
    check_size(codec.width * stretch[0], codec.height * stretch[1])
    name = container.format.name.partition(",")[0]
    with _as_file(path) as file:
        # A fragmented MP4 counts no frames.
        check_container(file, size := file.seek(0, SEEK_END), name, indexed=name == "mov" and stream.frames > 0)
    codec.thread_count = 1  # Jobs run side by side, one a core.
    reformatter = VideoReformatter()
    interval = 1 / float(stream.guessed_rate or NOMINAL_FPS)
    time, stamp = -interval, None
    for count, frame in enumerate(_frames(container, stream, size), 1):
        check_length(count)
        check_size(frame.width * stretch[0], frame.height * stretch[1])
        if frame.is_corrupt:
            raise damaged(f"frame {count} does not decode whole")
        # Stamps can be missing, repeat or start again, as in AVI files and joined transport streams.
        step = 0.0 if stamp is None or frame.time is None else frame.time - stamp
        time, stamp = time + (step if step > 0 else interval), frame.time
        matrix = frame.side_data.get("DISPLAYMATRIX")
        orient = Orientation() if matrix is None else Orientation.from_matrix(bytes(matrix))
        shown = (stretch[1], stretch[0]) if orient.swapped else stretch
        yield Frame(time, partial(_to_rgb, frame, stretch, orient, reformatter), shown)


def _frames(container: InputContainer, stream: av.VideoStream, size: int) -> Iterator[av.VideoFrame]:
    """Decodes the stream, then checks its end against what the file declares: a cut file can decode without error."""
    end, read = 0.0, 0
    context = stream.codec_context
    codec, pixels = context.codec.canonical_name, context.width * context.height
    for packet in container.demux():
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream_index == stream.index:
            _check_packet(bytes(packet), codec, pixels)
            read = packet.pos + packet.size if packet.size and packet.pos else read
            yield from stream.decode(packet)
    check_index([stream], size)
    # These formats' durations, unlike the others', are no estimates.
    exact = container.format.name.startswith(("matroska", "flv", "mxf"))
    early = exact and end < (container.duration or 0) / av.time_base - END_SLACK
    if early or (container.format.name == "yuv4mpegpipe" and read < size):
        raise cut_short()


def _check_packet(data: bytes, codec: str, pixels: int) -> None:
    if codec == "mjpeg" and bytes(ZERO_RUN) in data:
        decode_jpeg(data)
    elif codec in STUFFING:
        check_zeros(data, pixels, STUFFING[codec])


def _to_rgb(frame: av.VideoFrame, stretch: tuple[float, float], orient: Orientation, scaler: VideoReformatter) -> Image:
    width, height = round(frame.width * stretch[0]), round(frame.height * stretch[1])
    tags = ColourTags(frame.color_primaries, frame.color_trc)
    image: Any = scaler.reformat(frame, width, height, "rgb48le" if tags.is_hdr else "rgb24", threads=1).to_ndarray()
    return orient.apply(tone_map(image, tags) if tags.is_hdr else image)

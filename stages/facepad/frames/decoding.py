"""Decodes a sample into upright RGB frames with their times."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from facepad.errors import BadFileError, FacepadError
from facepad.frames.formats import is_image
from facepad.frames.limits import check_length
from facepad.frames.samples import is_sequence, numbered_files_of
from facepad.frames.sampling import NOMINAL_FPS
from facepad.frames.stills import SIGNATURE, is_still, read_still
from facepad.frames.videos import Frame, read_video
from facepad.frames.warping import Image

__all__ = ["Frame", "Sample", "decode", "is_single_still"]

Sample = Path | bytes | list[Frame]
"""A file or a folder; a file's content; or frames that are decoded already."""


def decode(sample: Sample) -> Iterator[Frame]:
    """Yields a sample's frames. Its errors leave naming the sample to the caller.

    A fault of the sample's content raises BadFileError, and one of the disk a plain FacepadError.
    """
    empty = True
    with _disk_errors():
        for frame in _frames(sample):
            empty = False
            yield frame
    if empty:
        raise BadFileError("has no frames")


def is_single_still(sample: Sample) -> bool:
    with _disk_errors():
        if isinstance(sample, Path):
            return not is_sequence(sample) and is_still(sample)
    return isinstance(sample, bytes) and bool(SIGNATURE.match(sample))


def _frames(sample: Sample) -> Iterable[Frame]:
    if isinstance(sample, Path):
        return _stills(sample) if is_sequence(sample) or is_still(sample) else _video(sample)
    if isinstance(sample, bytes):
        return [Frame(0.0, partial(read_still, sample))] if is_single_still(sample) else read_video(sample)
    return sample


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FacepadError(f"cannot be read: {error.strerror}") from error


def _video(file: Path) -> Iterator[Frame]:
    if not file.stat().st_size:
        raise BadFileError("cannot be read: it is empty")
    for number, frame in enumerate(read_video(file)):
        # Plans and tables go by the name, and would leave out its motion.
        if number and is_image(file):
            raise BadFileError(f"is a video, though it is named {file.suffix}: rename it")
        yield frame


def _stills(sample: Path) -> Iterator[Frame]:
    files = numbered_files_of(sample)
    check_length(len(files))
    for number, file in files:
        yield Frame(number / NOMINAL_FPS, partial(_read, file, sample))


def _read(file: Path, sample: Path) -> Image:
    try:
        with _disk_errors():
            data = file.read_bytes()
        return read_still(data)
    except BadFileError as error:
        if file == sample:
            raise
        raise BadFileError(f"has a frame, {file.name}, that {error}") from None

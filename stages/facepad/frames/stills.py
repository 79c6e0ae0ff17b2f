"""Reads a still image as upright 8-bit RGB."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from facepad.errors import BadFileError
from facepad.frames.damage import ZERO_RUN, check_index, check_last_rows, check_zeros, damaged
from facepad.frames.formats import IMAGE_FORMATS
from facepad.frames.hdr import ColourTags, tone_map
from facepad.frames.jpeg import decode_jpeg
from facepad.frames.limits import MAX_PIXELS, check_size
from facepad.frames.orientation import Orientation
from facepad.frames.warping import Image

pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False, depth_images=False, aux_images=False)

# How the formats' files start, whatever their names.
SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|....ftyp(hei[cxms]|hev[cxms]|m[is]f1|avi[fs])|RIFF....WEBP|II[*+]\0|MM\0[*+]"
    rb"|BM....\0\0\0\0|P[1-6fF]\s|\0\0\0\x0cjP  ",
    re.DOTALL,
)
DEPTHS = (8, 10, 12, 16)  # bits
FLOAT_OVERSHOOT = 2  # Resampling and sharpening take values of 0 to 1 a little beyond them.
UNKNOWN = "cannot be read as a still: it is damaged, or in none of the formats " + ", ".join(IMAGE_FORMATS)


def is_still(file: Path) -> bool:
    """Whether the file's content is a still's."""
    with file.open("rb") as stream:
        return bool(SIGNATURE.match(stream.read(16)))


def read_still(data: bytes) -> Image:
    """Decodes the content of a file. Of several pictures it takes the primary one."""
    try:
        with Pillow.open(BytesIO(data), formats=list(IMAGE_FORMATS)) as stored:
            check_size(*stored.size)
            return _read(stored, data)
    except Pillow.DecompressionBombError:
        raise BadFileError(f"is past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        return _read_deep_tiff(data)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, av.FFmpegError) as error:
        # The data is in memory, so none of these comes from the disk.
        raise damaged(str(error).strip()) from None


def _read(stored: Pillow.Image, data: bytes) -> Image:
    if stored.format in ("JPEG", "MPO"):
        if (decoded := decode_jpeg(data)) is not None and stored.mode != "CMYK":
            return Orientation.from_exif(stored.getexif().get(Tag.Orientation)).apply(decoded)
    else:
        _check_single(stored)
        _check_whole(stored, data)
    tags = _colour_tags(stored, data)
    if tags.is_hdr and stored.format == "HEIF":
        pixels = np.asarray(pillow_heif.open_heif(data, convert_hdr_to_8bit=False))[:, : stored.width]
    elif _is_deep_colour(stored, data):
        pixels = _read_with_opencv(data)
    else:
        pixels = _upright(stored)
    if tags.is_hdr:
        return tone_map(_three_channels(pixels).astype(np.uint16) * (257 if pixels.itemsize == 1 else 1), tags)
    return _to_8_bits(_three_channels(pixels))


def read_pillow(image: Pillow.Image) -> Image:
    """The pixels of a caller's own image, turned as its EXIF says."""
    check_size(*image.size)
    try:
        return _to_8_bits(_three_channels(_upright(image)))
    except OSError as error:  # Pillow decodes only now.
        raise damaged(str(error).strip()) from None


def _upright(stored: Pillow.Image) -> NDArray[Any]:
    image = ImageOps.exif_transpose(stored)
    return np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("RGB"))


def _check_single(stored: Pillow.Image) -> None:
    """Refuses a file whose first picture is not all that it shows."""
    count = 1 if stored.format == "HEIF" else getattr(stored, "n_frames", 1)
    if stored.format == "TIFF":
        # The lowest bit marks a page as a small copy of another.
        previews = [page.getexif().get(Tag.NewSubfileType, 0) & 1 for page in ImageSequence.Iterator(stored)]
        stored.seek(0)
        if previews[0] or Tag.DNGVersion in stored.getexif():
            raise BadFileError("starts with a preview, as a camera's raw file does: export it as JPEG or PNG")
        count = previews.count(0)
    if count > 1:
        raise BadFileError(f"holds {count} pictures: save it as a video, or as a folder of frames")


def _check_whole(stored: Pillow.Image, data: bytes) -> None:
    """Looks for the damage that the format's decoder lets pass."""
    if stored.format == "PNG":
        Pillow.open(BytesIO(data)).verify()
    elif stored.format in ("HEIF", "AVIF"):
        # Each tile is a stream to FFmpeg. The metadata between them may well hold zeros.
        with av.open(BytesIO(data), "r", "mov") as container:
            check_index(container.streams.video, len(data))
            for packet in container.demux():
                check_zeros(bytes(packet), 0)
    elif stored.format in ("WEBP", "JPEG2000"):
        for metadata in filter(None, map(stored.info.get, ("icc_profile", "exif", "xmp"))):
            data = data.replace(metadata, b"")
        check_zeros(data, stored.width * stored.height)
    elif data.endswith(bytes(ZERO_RUN)):
        # BMP stores its rows from the bottom up.
        check_last_rows(np.asarray(stored)[:: -1 if stored.format == "BMP" else 1])


def _colour_tags(stored: Pillow.Image, data: bytes) -> ColourTags:
    if nclx := stored.info.get("nclx_profile"):
        return ColourTags(nclx["color_primaries"], nclx["transfer_characteristics"])
    if found := re.search(rb"cicp\0\0\0\0(..)", stored.info.get("icc_profile") or b"", re.DOTALL):
        return ColourTags(*found[1])
    # Pillow reports the tags of neither PNG nor AVIF.
    if stored.format == "PNG" and (start := data.find(b"\0\0\0\4cICP", 0, data.find(b"IDAT"))) > 0:
        return ColourTags(*data[start + 8 : start + 10])
    if stored.format == "AVIF":
        with av.open(BytesIO(data), "r", "mov") as container:
            codec = container.streams.video[0].codec_context
            return ColourTags(codec.color_primaries, codec.color_trc)
    return ColourTags()


def _is_deep_colour(stored: Pillow.Image, data: bytes) -> bool:
    """Whether it has 16 bits a channel, of which Pillow would keep the upper 8 even if they are empty."""
    if stored.mode not in ("RGB", "RGBA"):
        return False
    if stored.format == "TIFF":
        return 16 in np.ravel(stored.getexif().get(Tag.BitsPerSample, 8))
    return data[24] == 16 if stored.format == "PNG" else bool(re.match(rb"P6\s+\d+\s+\d+\s+65535\s", data))


def _read_deep_tiff(data: bytes) -> Image:
    """Reads colour TIFF and PFM of floats, which Pillow does not know."""
    if not data.startswith((b"II", b"MM", b"PF")):
        raise BadFileError(UNKNOWN)
    return _to_8_bits(_read_with_opencv(data))


def _read_with_opencv(data: bytes) -> NDArray[Any]:
    """(H, W, 3) upright RGB, at its stored depth."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise BadFileError(UNKNOWN)
    check_size(*pixels.shape[1::-1])
    return pixels[..., ::-1]


def _three_channels(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels[..., :3]


def _to_8_bits(pixels: NDArray[Any]) -> Image:
    """Scales deep or float values. A file does not say which is white, so that is the least usual one that fits."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    low, high = float(pixels.min()), float(pixels.max())
    if not (low >= -0.25 * high and high < 2 ** DEPTHS[-1]):
        raise BadFileError(f"has values from {low:g} to {high:g}, which are no brightness: save it with 8 or 16 bits")
    if pixels.dtype.kind == "f" and high <= FLOAT_OVERSHOOT:
        return np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)
    bits = next(bits for bits in DEPTHS if high < 2**bits)
    return (pixels.clip(0) // 2 ** (bits - 8)).astype(np.uint8)

"""The files behind a sample: a video, a still image, or a folder of frames."""

import re
from pathlib import Path

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def files_of(sample: Path) -> list[Path]:
    """The sample itself, or a folder's images in order: frame2 comes before frame10."""
    if not sample.is_dir():
        return [sample]
    images = [path for path in sample.iterdir() if is_image(path) and not path.name.startswith(".")]
    return sorted(images, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name))

"""The gallery: a page of one run's worst errors. It holds faces."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from facepad.datasets.videos import Video
from facepad.frames.warping import Image
from facepad.reporting.figures import Tested
from facepad.reporting.templating import write_html


class Card(NamedTuple):
    video: Video
    file: str
    score: float
    """NaN for a failure to acquire."""
    picture: str
    problem: str = ""
    """Why it has no picture."""


def worst_errors(tested: Tested, classes: tuple[str, str]) -> dict[str, list[int]]:
    """The rows of each kind of error, the furthest from the threshold first."""
    scores, threshold = tested
    kinds = {
        f"{classes[1]} accepted": ~scores.bona_fide & (scores.values >= threshold),
        f"{classes[0]} rejected": scores.bona_fide & (scores.values < threshold),
        f"{classes[0]} rejected without a score": scores.bona_fide & np.isnan(scores.values),
    }
    order = np.argsort(-np.abs(scores.values - threshold), kind="stable")
    return {kind: order[rows[order]].tolist() for kind, rows in kinds.items()}


def embedded(image: Image) -> str:
    jpeg = io.BytesIO()
    Pillow.fromarray(image).save(jpeg, "JPEG", quality=90, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def write_gallery(path: Path, run: str, threshold: float, groups: dict[str, tuple[int, list[Card]]]) -> None:
    """Each group is how many errors of its kind there are, and the worst of them."""
    write_html(path, "gallery.html", run=run, threshold=threshold, groups=groups)

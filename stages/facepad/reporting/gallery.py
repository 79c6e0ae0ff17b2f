"""The gallery: a page of one run's worst errors. It holds faces."""

import base64
import io
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from facepad.datasets.hashing import sample_sha256
from facepad.datasets.videos import Video
from facepad.errors import FacepadError
from facepad.experts.deep_stack.config import BinaryCnn
from facepad.experts.gain.config import Flow3dCnn
from facepad.experts.inputs import TRACK
from facepad.faces.picture import draw
from facepad.faces.tracks import Track
from facepad.frames.warping import Image
from facepad.methods import reads_of
from facepad.params.schema import FlowView, View
from facepad.pipeline.preprocess import EXTRACT, inputs_behind
from facepad.pipeline.project import Project
from facepad.reporting import wording
from facepad.reporting.evidence import tested_of
from facepad.reporting.figures import Tested
from facepad.reporting.templating import write_html


class Tile(NamedTuple):
    """One error on the page."""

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


def make_gallery(project: Project, protocol: str, method: str, seed: int | None, count: int, out: Path | None) -> Path:
    """Draws at most `count` errors of each kind from the videos, and returns the page's path."""
    run = project.results.choose_run(protocol, method, seed)
    tested, videos = tested_of(project.results, run), project.results.classes(run.protocol, "test")
    painter = Painter(project, method)
    groups = {
        kind: (len(rows), [painter.tile(videos[at][0], float(tested.scores.values[at])) for at in rows[:count]])
        for kind, rows in worst_errors(tested, wording.class_names(run.protocol.task)).items()
    }
    out = out or project.local / "gallery" / f"{run}.html"
    samples = project.results.row_of(run).samples
    write_html(out, "gallery.html", run=str(run), samples=samples, threshold=tested.threshold, groups=groups)
    return out


class Painter:
    """Draws videos in every view and flow that the method reads, or with the papers' where it reads none."""

    def __init__(self, project: Project, method: str) -> None:
        self._project, self._tracks = project, project.results.stored(EXTRACT.table)
        reads = inputs_behind(reads_of(project.results.methods, method))
        self._flows = list(dict.fromkeys(each.view for each in reads if isinstance(each, FlowView))) or [
            Flow3dCnn().view
        ]
        # Views that differ only in their stride look alike.
        views = (each.model_copy(update={"stride": 1}) for each in reads if isinstance(each, View))
        self._crops = sorted(set(views), key=lambda view: (view.margin, view.name)) or [BinaryCnn().view]

    def tile(self, video: Video, score: float) -> Tile:
        """A video's picture, or else the reason why it cannot be drawn."""
        file, params = self._project.files_of([video])[0], self._project.params
        shown = os.path.relpath(file, self._project.root)
        try:
            if sample_sha256(file) != video.sha256:
                raise FacepadError("it has changed since it was scored")
            image = draw(file, self._track(video, file), self._crops, self._flows, params.align, params.flow)
        except (FacepadError, OSError) as error:
            return Tile(video, shown, score, "", f"This sample cannot be drawn: {error}")
        return Tile(video, shown, score, embedded(image))

    def _track(self, video: Video, file: Path) -> Track:
        stored = self._project.store / self._tracks[video.sha256, TRACK].entry
        if stored.exists():
            return Track.load(stored)
        from facepad.faces.tracking import track_face

        return track_face(file, self._project.params.extract)

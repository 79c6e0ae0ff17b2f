"""Draws one run's worst errors from the videos. It runs on request, and is no stage."""

import os
from pathlib import Path

from facepad.datasets.hashing import sample_sha256
from facepad.datasets.videos import Video
from facepad.errors import FacepadError
from facepad.experts.cnn import BinaryCnn
from facepad.experts.cnn_3d import Flow3dCnn
from facepad.experts.expert import Expert
from facepad.experts.inputs import Input, needed
from facepad.experts.method import Method
from facepad.faces.picture import draw
from facepad.faces.tracks import Track
from facepad.methods import resolve_methods
from facepad.params.schema import FlowView, View
from facepad.pipeline import extract
from facepad.pipeline.choosing import choose_run
from facepad.pipeline.evidence import Results
from facepad.pipeline.index import read_files
from facepad.pipeline.project import Project
from facepad.pipeline.runs import classes_of
from facepad.pipeline.stored import TRACK, read_stored
from facepad.reporting import wording
from facepad.reporting.gallery import Card, embedded, worst_errors, write_gallery


def make_gallery(project: Project, protocol: str, method: str, seed: int | None, count: int, out: Path | None) -> Path:
    results = Results(project)
    row, run = choose_run(project, protocol, method, seed)
    tested = results.tested(row, list(row.seeds).index(str(run.seed)))
    videos = classes_of(project, run, results.splits[run.base_protocol]["test"])
    painter = Painter(project, method)
    groups = {
        kind: (len(rows), [painter.card(videos[at][0], float(tested.scores.values[at])) for at in rows[:count]])
        for kind, rows in worst_errors(tested, wording.class_names(protocol)).items()
    }
    out = out or project.local / "gallery" / f"{run.name}.html"
    write_gallery(out, run.name, tested.threshold, groups)
    return out


class Painter:
    """Shows the method's own crop and flow, and the papers' where it reads none."""

    def __init__(self, project: Project, method: str) -> None:
        self._project, self._files, self._tracks = project, read_files(project), read_stored(project, extract.TABLE)
        reads = _reads(resolve_methods(project.params), method)
        flows = [flow.view for flow in needed(reads, FlowView)]
        self._flow = [*flows, Flow3dCnn().view][0]
        self._crop = [*(view for view in needed(reads, View) if view not in flows), *flows, BinaryCnn().view][0]

    def card(self, video: Video, score: float) -> Card:
        """One video that cannot be drawn does not stop the others."""
        file, params = self._files[video.sha256][1], self._project.params
        shown = os.path.relpath(file, self._project.root)
        try:
            if sample_sha256(file) != video.sha256:
                raise FacepadError("it has changed since it was scored")
            image = draw(file, self._track(video, file), self._crop, self._flow, params.align, params.flow)
        except (FacepadError, OSError) as error:
            return Card(video, shown, score, "", f"This video cannot be drawn: {error}")
        return Card(video, shown, score, embedded(image))

    def _track(self, video: Video, file: Path) -> Track:
        stored = self._project.store / self._tracks[video.sha256, TRACK].entry
        if stored.exists():
            return Track.load(stored)
        from facepad.faces.tracking import track_face

        return track_face(file, self._project.params.extract)


def _reads(methods: dict[str, Method], name: str) -> list[Input]:
    method = methods[name]
    own = method.reads if isinstance(method, Expert) else ()
    return [*own, *(wanted for other in method.builds_on for wanted in _reads(methods, other))]

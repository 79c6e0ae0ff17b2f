"""The extract stage: a track for each video."""

from typing import Any

from facepad.pipeline.index import read_files
from facepad.pipeline.project import Project
from facepad.pipeline.stored import TRACK, Places, write_stored
from facepad.pipeline.work import Call, Work
from facepad.store.keys import digest
from facepad.store.weights import MEDIAPIPE_FILES

MODULE = "facepad.faces.tracking"
TABLE = "tracks.csv"


def settings(project: Project) -> dict[str, Any]:
    params = project.params.extract
    made_by = project.code.behind(MODULE, f"facepad.faces.detectors.{params.detector}")
    return {"extract": params, "made_by": made_by, "weights": MEDIAPIPE_FILES}


def _survey(project: Project) -> tuple[list[Work], Places]:
    shared = digest(settings(project))
    works, places = [], {}
    for sha256, (name, file) in read_files(project).items():
        entry = places[sha256, TRACK] = project.store.entry("tracks", shared, sha256)
        out = project.store / entry
        call = Call(MODULE, "extract", (file, project.params.extract, out), [out])
        works.append(Work(name, [call], (file, sha256)))
    return works, places


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_stored(project, TABLE, _survey(project)[1])

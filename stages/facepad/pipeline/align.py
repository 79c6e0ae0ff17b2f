"""The align stage: for each video, every view that the chosen methods read."""

from typing import Any

from facepad.experts.inputs import needed
from facepad.methods import inputs_of
from facepad.params.schema import View
from facepad.pipeline import extract
from facepad.pipeline.index import read_files
from facepad.pipeline.project import Project
from facepad.pipeline.stored import TRACK, Places, read_stored, write_stored
from facepad.pipeline.work import Call, Work
from facepad.store.keys import digest

MODULE = "facepad.faces.views"
TABLE = "views.csv"


def _recipes(project: Project) -> dict[View, dict[str, Any]]:
    shared = {"align": project.params.align, "made_by": project.code.behind(MODULE), "from": TRACK}
    return {view: {"view": view} | shared for view in needed(inputs_of(project.params), View)}


def settings(project: Project) -> dict[str, Any]:
    return {"makes": {view.name: recipe for view, recipe in _recipes(project).items()}}


def _survey(project: Project) -> tuple[list[Work], Places]:
    params, shared = project.params.align, {view: digest(recipe) for view, recipe in _recipes(project).items()}
    tracks = read_stored(project, extract.TABLE)
    works, places = [], {}
    for sha256, (name, file) in read_files(project).items():
        track, cuts = tracks[sha256, TRACK], {}
        for view, key in shared.items():
            entry = places[sha256, view.name] = project.store.entry("views", key, sha256, track.sha256)
            cuts[view] = project.store / entry
        call = Call(MODULE, "cut_views", (file, project.store / track.entry, cuts, params), list(cuts.values()))
        works.append(Work(name, [call], (file, sha256)))
    return works, places


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_stored(project, TABLE, _survey(project)[1])

"""The flow stage: for each video, the flow that the chosen methods read."""

from typing import Any

from facepad.experts.inputs import needed
from facepad.methods import inputs_of
from facepad.params.schema import FlowView
from facepad.pipeline import align
from facepad.pipeline.index import read_files
from facepad.pipeline.project import Project
from facepad.pipeline.stored import Places, read_stored, write_stored
from facepad.pipeline.work import Call, Work
from facepad.store.keys import digest

MODULE = "facepad.flow.clips"
TABLE = "flows.csv"


def _recipes(project: Project) -> dict[FlowView, dict[str, Any]]:
    shared = {"flow": project.params.flow, "made_by": project.code.behind(MODULE)}
    flows = needed(inputs_of(project.params), FlowView)
    return {flow: shared | {"size": flow.size, "from": flow.view.name} for flow in flows}


def settings(project: Project) -> dict[str, Any]:
    return {"makes": {flow.name: recipe for flow, recipe in _recipes(project).items()}}


def _survey(project: Project) -> tuple[list[Work], Places]:
    params, shared = project.params.flow, {flow: digest(recipe) for flow, recipe in _recipes(project).items()}
    views = read_stored(project, align.TABLE)
    works, places = [], {}
    for sha256, (name, _) in read_files(project).items():
        for flow, key in shared.items():
            view = views[sha256, flow.view.name]
            entry = places[sha256, flow.name] = project.store.entry("flow", key, view.sha256)
            out = project.store / entry
            call = Call(MODULE, "compute_flow", (project.store / view.entry, flow, params, out), [out])
            works.append(Work(name, [call]))
    return works, places


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_stored(project, TABLE, _survey(project)[1])

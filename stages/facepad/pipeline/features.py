"""The features stage: for each video, the features that the chosen methods read."""

from typing import Any

from facepad.experts.inputs import needed
from facepad.features.features import Features, ViewFeatures
from facepad.methods import inputs_of
from facepad.pipeline import align, extract
from facepad.pipeline.index import read_files
from facepad.pipeline.project import Project
from facepad.pipeline.stored import TRACK, Places, read_stored, write_stored
from facepad.pipeline.work import Call, Work
from facepad.store.keys import digest
from facepad.store.weights import backbone_sha256

MODULE = "facepad.features.computing"
TABLE = "features.csv"


def _recipes(project: Project) -> dict[Features, dict[str, Any]]:
    return {
        features: {
            "class": type(features).__name__,
            "settings": features,
            "made_by": project.code.behind(MODULE, type(features).__module__),
            "from": features.view.name if isinstance(features, ViewFeatures) else TRACK,
        }
        | ({"weights": backbone_sha256(features.pretrained)} if features.pretrained else {})
        for features in needed(inputs_of(project.params), Features)
    }


def settings(project: Project) -> dict[str, Any]:
    return {"makes": {features.name: recipe for features, recipe in _recipes(project).items()}}


def _survey(project: Project) -> tuple[list[Work], Places]:
    store = project.store
    shared = [(features, features.name, digest(recipe)) for features, recipe in _recipes(project).items()]
    stored = read_stored(project, extract.TABLE, align.TABLE) if shared else {}
    works, places = [], {}
    for sha256, (video, file) in read_files(project).items():
        calls = []
        for features, name, key in shared:
            if isinstance(features, ViewFeatures):
                view = stored[sha256, features.view.name]
                out = store / (entry := store.entry("features", key, view.sha256))
                calls.append(Call(MODULE, "of_view", (features, store / view.entry, out), [out]))
            else:
                track = stored[sha256, TRACK]
                out = store / (entry := store.entry("features", key, sha256, track.sha256))
                calls.append(Call(MODULE, "of_video", (features, file, store / track.entry, out), [out]))
            places[sha256, name] = entry
        decodes = any(call.function == "of_video" for call in calls)
        works += [Work(video, calls, (file, sha256) if decodes else None)] if calls else []
    return works, places


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_stored(project, TABLE, _survey(project)[1])

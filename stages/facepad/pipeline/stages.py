"""The stages in order, and the check that tells DVC what it cannot see for itself.

Each stage's module has `settings`, which is all that decides its outputs besides earlier stages', and `finish`,
which writes them. One that fills the store has `plan`, and either the `TABLE` of what it leaves there or the
`LEVELS` of the models that it copies out.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from facepad.errors import FacepadError
from facepad.pipeline import align, evaluate, extract, features, flow, index, publish, report, simulate, stack, train
from facepad.pipeline.presence import is_in_store, reserve, restore_models
from facepad.pipeline.project import CHECKED_PARAMS, SETTINGS, Project
from facepad.pipeline.work import Work
from facepad.store.files import read_json, write_json, write_text
from facepad.store.hashes import sha256

STAGES = {
    module.__name__.rpartition(".")[2]: module
    for module in (simulate, index, extract, align, flow, features, train, stack, evaluate, report, publish)
}


def check(root: Path) -> None:
    """Validates params.yaml and the manifests, then writes the files on which the DVC stages depend."""
    project = Project(root, "params.yaml")
    settings = {name: _settings(project, name) for name in STAGES}
    write_text(root / CHECKED_PARAMS, (root / "params.yaml").read_text(encoding="utf-8"))
    for name in STAGES:
        write_json(root / SETTINGS / f"{name}.json", settings[name])
        note_presence(project, name)


def _settings(project: Project, name: str) -> Any:
    stage = STAGES[name]
    return to_jsonable_python(stage.settings(project) | {"stage": project.code.behind(stage.__name__)})


def is_as_checked(project: Project, name: str) -> bool:
    return _settings(project, name) == read_json(project.root / SETTINGS / f"{name}.json")


def require_checked(project: Project, name: str) -> None:
    """Otherwise a result would be stored, and locked by DVC, under settings that did not make it."""
    if not is_as_checked(project, name):
        raise FacepadError("code, a library or a dataset has changed since this run began: run `dvc repro` again")


def plan(project: Project, name: str) -> list[Work]:
    """All of a stage's work, done or not."""
    works = STAGES[name].plan(project)
    reserve(project, name, getattr(STAGES[name], "TABLE", name), works)
    return works


def note_presence(project: Project, name: str) -> None:
    """Notes whether what a stage keeps outside DVC's outputs is still there.

    The stage depends on this note, and renews it as it finishes, which is before DVC hashes its dependencies.
    So DVC only ever records a note of presence, and neither dvc.lock nor the run cache can match one of absence.
    Naming the table keeps the run cache from restoring another table, whose files nobody has looked for.
    """
    stage, note = STAGES[name], "absent"
    # What is missing or malformed among the stage's outputs, DVC is about to rebuild.
    with suppress(FacepadError, FileNotFoundError, LookupError, TypeError, ValueError):
        if hasattr(stage, "LEVELS"):
            restore_models(project, name, stage.LEVELS)
        elif hasattr(stage, "TABLE") and is_in_store(project, name, stage.TABLE):
            note = sha256(project.results / stage.TABLE)
    if stage is publish or hasattr(stage, "TABLE"):
        note = "published" if stage is publish and publish.is_published(project) else note
        write_text(project.local / "present" / name, note)

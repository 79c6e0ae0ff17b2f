"""The stages in order, and the commands of DVC's stages: `check`, and `run` for each of the others."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from facepad.errors import FacepadError, refuse
from facepad.methods import check_modules
from facepad.pipeline.evaluate import EvaluateStage
from facepad.pipeline.index import IndexStage
from facepad.pipeline.preprocess import SAMPLE_STAGES
from facepad.pipeline.project import Project
from facepad.pipeline.publish import PublishStage
from facepad.pipeline.report import ReportStage
from facepad.pipeline.simulate import SimulateStage
from facepad.pipeline.stack import StackStage
from facepad.pipeline.stage import Stage, State, Task
from facepad.pipeline.train import TrainStage
from facepad.results.reader import CHECKED_PARAMS, Results
from facepad.store.claims import UNFINISHED, claim
from facepad.store.files import write_json, write_text
from facepad.store.guard import CHANGED
from facepad.store.keys import digest

DVC_STAGES: dict[str, list[Stage]] = {
    "index": [SimulateStage(), IndexStage()],
    "train": [*SAMPLE_STAGES, TrainStage(), StackStage()],
    "evaluate": [EvaluateStage()],
    "report": [ReportStage()],
    "publish": [PublishStage()],
}
STAGES = {stage.name: stage for stages in DVC_STAGES.values() for stage in stages}
PROFILE = "workflow/profiles/default"
SNAKEMAKE = "facepad.pipeline.launcher"
# Mixed clips of the demo's clips can only be planned once those are filmed.
MAX_ROUNDS = 2


def settings_of(project: Project, stage: Stage) -> dict[str, Any]:
    """What `results/settings/` has of a stage: its settings, and the fingerprint of the code that runs it."""
    return to_jsonable_python(stage.settings(project) | {"stage": project.code.fingerprint(type(stage), Project)})


def check(root: Path) -> None:
    """Validates params.yaml and the manifests, then writes the files on which DVC's stages depend."""
    project = Project(root, "params.yaml")
    settings = {name: settings_of(project, stage) for name, stage in STAGES.items()}
    project.memos.cached("modules-checked", digest(settings["train"]), lambda: check_modules(project.experts))
    # A fault that only the index stage found would come after DVC had deleted the finished results' index.
    project.memos.cached("index-planned", digest(settings["index"]), lambda: _plan_index(project))
    write_text(root / CHECKED_PARAMS, (root / "params.yaml").read_text(encoding="utf-8"))
    for name, values in (settings | {"modules": dict(sorted(project.code.by_module.items()))}).items():
        write_json(project.results.folder / "settings" / f"{name}.json", values)
    for name in DVC_STAGES:
        note_presence(project, name)


def _plan_index(project: Project) -> None:
    """Raises what the index stage would. The demo's clips may not be filmed yet, so they go by their names."""
    demo = any(dataset.kind == "demo" for dataset in project.params.used_datasets.values())
    IndexStage(hashes=not demo).tasks(project, State())


def changed_since_check(project: Project, stages: list[Stage]) -> list[str]:
    return [stage.name for stage in stages if settings_of(project, stage) != project.results.settings(stage.name)]


def require_checked(project: Project, name: str) -> None:
    """Refuses to go on where DVC would lock a result under settings that did not make it."""
    if changed_since_check(project, DVC_STAGES[name]):
        raise FacepadError(CHANGED.format("code, a library or a dataset"))


def survey(project: Project, stages: list[Stage], state: State) -> Iterator[tuple[Stage, Task]]:
    """The work that the store lacks. Once it is all listed, `state` has all that the store holds."""
    return ((stage, task) for stage in stages for task in stage.tasks(project, state))


def run(project: Project, name: str) -> None:
    """Runs one of DVC's stages: has Snakemake make whatever the store lacks, then writes the results."""
    stages = DVC_STAGES[name]
    for rounds in range(MAX_ROUNDS + 1):
        if not (first := next(survey(project, stages, state := State()), None)):
            break
        refuse("Gone from the store; run `dvc repro` again:", [first[1].name] if rounds == MAX_ROUNDS else [])
        _start_snakemake(name)
        # If DVC alone was killed meanwhile, another run may have begun with other settings.
        project.results = Results(project.root)
        require_checked(project, name)
    for stage in stages:
        stage.finish(project, state)
    note_presence(project, name)
    if name == "train":
        claim(project.store, project.owner, UNFINISHED, [])


def _start_snakemake(name: str) -> None:
    command = [sys.executable, "-Pm", SNAKEMAKE, f"{name}_stage", "--workflow-profile", PROFILE, "--config", "dvc=1"]
    # Ctrl-C reaches Snakemake too, which needs time to cancel its jobs.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(abs(status))
    signal.signal(signal.SIGINT, before)


def note_presence(project: Project, name: str) -> None:
    """Notes whether what one of DVC's stages keeps outside its outputs is still there.

    The stage depends on this note, and renews it as it finishes, which is before DVC hashes its dependencies.
    So DVC only ever records a note of presence, and neither dvc.lock nor the run cache can match one of absence.
    Naming the tables keeps the run cache from restoring other tables, whose files nobody has looked for.
    """
    notes = []
    for stage in DVC_STAGES[name]:
        try:
            notes.append(stage.presence(project))
        except FacepadError:  # An output is missing or malformed, and DVC is about to rebuild it.
            notes.append(None)
    write_text(project.local / "present" / name, "absent" if None in notes else digest(notes))

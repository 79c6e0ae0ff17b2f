"""The stack stage: fits each level-1 method on its experts' scores of holdout."""

from itertools import product
from typing import Any

from facepad.datasets.videos import BONA_FIDE
from facepad.methods import resolve_methods
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import EXPERTS, OUTPUTS, STACKS, Planned, Run, read_runs, write_runs
from facepad.pipeline.work import Call, Work
from facepad.stacking.stackers import Stacker
from facepad.store.hashes import sha256

MODULE = "facepad.stacking.fitting"
LEVEL = STACKS


def _stackers(project: Project) -> dict[str, Stacker]:
    return {name: m for name, m in resolve_methods(project.params).items() if isinstance(m, Stacker)}


def _recipe(project: Project, stacker: Stacker) -> dict[str, Any]:
    made_by = project.code.behind(MODULE, type(stacker).__module__)
    return {"class": type(stacker).__name__, "settings": stacker, "made_by": made_by}


def settings(project: Project) -> dict[str, Any]:
    stackers = {name: _recipe(project, stacker) for name, stacker in _stackers(project).items()}
    return {"stackers": stackers, "seeds": project.params.seeds, "movement": project.params.movement}


def survey(project: Project) -> tuple[list[Work], Planned]:
    store, stackers = project.store, _stackers(project)
    trained = {
        (run.protocol, run.method, run.seed): folder / OUTPUTS
        for run, folder in read_runs(project, EXPERTS).items()
        if run.model
    }
    works = []
    runs: Planned = {}
    for protocol, splits in read_splits(project).items():
        holdout = {video.sha256: video.label == BONA_FIDE for video in splits["holdout"]}
        for (name, stacker), seed in product(stackers.items(), project.params.seeds):
            experts = {e: trained[protocol, e, seed] for e in stacker.experts if (protocol, e, seed) in trained}
            if not experts:
                runs[Run(protocol, name, seed, note="none of its experts applies")] = None
                continue
            recipe = _recipe(project, stacker)
            deciders = (recipe, [(expert, sha256(path)) for expert, path in experts.items()], holdout)
            model, outputs = store.entry("models", *deciders), store.entry("outputs", *deciders)
            absent = ", ".join(expert for expert in stacker.experts if expert not in experts)
            run = Run(protocol, name, seed, model, outputs, absent and f"without {absent}")
            runs[run] = Record(recipe, [], list(experts), {"holdout": list(holdout)})
            paths = [store / model, store / outputs]
            works.append(Work(run.name, [Call(MODULE, "fit_and_score", (stacker, experts, holdout, *paths), paths)]))
    return works, runs


def plan(project: Project) -> list[Work]:
    return survey(project)[0]


def finish(project: Project) -> None:
    write_runs(project, STACKS, survey(project)[1])

"""The stack stage: fits each level-1 method on its experts' scores of holdout."""

from typing import Any

from facepad.datasets.videos import BONA_FIDE
from facepad.methods import resolve_methods
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, OUTPUTS, STACKS, Run, read_runs, write_runs
from facepad.pipeline.work import Call, Work
from facepad.stacking.stackers import Stacker
from facepad.store.hashes import sha256

MODULE = "facepad.stacking.fitting"


def _stackers(project: Project) -> dict[str, Stacker]:
    return {name: m for name, m in resolve_methods(project.params).items() if isinstance(m, Stacker)}


def settings(project: Project) -> dict[str, Any]:
    params = project.params
    return {
        "stackers": _stackers(project),
        "seeds": params.seeds,
        "movement": params.movement,
        "made_by": project.code.behind(MODULE),
    }


def _survey(project: Project) -> tuple[list[Work], list[Run]]:
    store, made_by = project.store, project.code.behind(MODULE)
    trained = {
        (run.protocol, run.method, run.seed): folder / OUTPUTS
        for run, folder in read_runs(project, EXPERTS).items()
        if run.model
    }
    works, runs = [], []
    for protocol, splits in read_splits(project).items():
        holdout = {video.sha256: video.label == BONA_FIDE for video in splits["holdout"]}
        for name, stacker in _stackers(project).items():
            for seed in project.params.seeds:
                experts = {e: trained[protocol, e, seed] for e in stacker.experts if (protocol, e, seed) in trained}
                if not experts:
                    runs.append(Run(protocol, name, seed, note="none of its experts applies"))
                    continue
                contents = [(expert, sha256(path)) for expert, path in experts.items()]
                deciders = (type(stacker).__name__, stacker, made_by, contents, holdout)
                model, outputs = store.entry("models", *deciders), store.entry("outputs", *deciders)
                absent = ", ".join(expert for expert in stacker.experts if expert not in experts)
                runs.append(Run(protocol, name, seed, model, outputs, absent and f"without {absent}"))
                paths = [store / model, store / outputs]
                call = Call(MODULE, "fit_and_score", (stacker, experts, holdout, *paths), paths)
                works.append(Work(runs[-1].name, [call]))
    return works, runs


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_runs(project, STACKS, _survey(project)[1])

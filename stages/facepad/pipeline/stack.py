"""The stack stage: fits each level-1 method on its experts' scores of holdout, or of the inner folds."""

from itertools import product
from typing import Any, NamedTuple

from facepad.datasets.videos import BONA_FIDE, SPLITS, Splits
from facepad.methods import resolve_methods
from facepad.pipeline.folds import parts_of
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import EXPERTS, FOLDS, OUTPUTS, STACKS, Planned, Run, read_runs, write_runs
from facepad.pipeline.work import Call, Work
from facepad.stacking.full_stack import FullStack
from facepad.stacking.stackers import Stacker
from facepad.store.hashes import sha256

MODULE = "facepad.stacking.fitting"
LEVELS = (STACKS,)


def _stackers(project: Project) -> dict[str, Stacker]:
    return {name: m for name, m in resolve_methods(project.params).items() if isinstance(m, Stacker)}


def _recipe(project: Project, stacker: Stacker) -> dict[str, Any]:
    made_by = project.code.behind(MODULE, type(stacker).__module__)
    return {"class": type(stacker).__name__, "settings": stacker, "made_by": made_by}


def settings(project: Project) -> dict[str, Any]:
    stackers = {name: _recipe(project, stacker) for name, stacker in _stackers(project).items()}
    return {"stackers": stackers, "seeds": project.params.seeds, "movement": project.params.movement}


class Lessons(NamedTuple):
    """What a stacker is fitted on."""

    parts: list[str]
    """The protocols whose runs score for it. An expert that has no model in the first does not apply."""
    videos: Splits


def _lessons(project: Project, protocol: str, splits: Splits, stacker: Stacker) -> Lessons:
    if not isinstance(stacker, FullStack):
        return Lessons([protocol], {"holdout": splits["holdout"]})
    parts = parts_of(project.params, protocol, splits, stacker)
    unseen = {video for fold in parts.folds.values() for video in fold.unseen}
    return Lessons([parts.whole, *parts.folds], {s: [v for v in splits[s] if v in unseen] for s in SPLITS[:2]})


def survey(project: Project) -> tuple[list[Work], Planned]:
    store, stackers = project.store, _stackers(project)
    trained = {
        (run.protocol, run.method, run.seed): folder / OUTPUTS
        for run, folder in read_runs(project, EXPERTS, FOLDS).items()
        if run.model
    }
    works = []
    runs: Planned = {}
    for (protocol, splits), (name, stacker) in product(read_splits(project).items(), stackers.items()):
        parts, videos = _lessons(project, protocol, splits, stacker)
        labels = {video.sha256: video.label == BONA_FIDE for each in videos.values() for video in each}
        learned = {split: list({video.sha256: None for video in each}) for split, each in videos.items()}
        for seed in project.params.seeds:
            found = {e: [trained[p, e, seed] for p in parts if (p, e, seed) in trained] for e in stacker.experts}
            # With folds, an expert needs a model in one of them too.
            experts = {e: f for e, f in found.items() if (parts[0], e, seed) in trained and len(f) >= len(parts[:2])}
            if not experts:
                runs[Run(protocol, name, seed, note="none of its experts applies")] = None
                continue
            recipe = _recipe(project, stacker)
            deciders = (recipe, [(expert, list(map(sha256, paths))) for expert, paths in experts.items()], labels)
            model, outputs = store.entry("models", *deciders), store.entry("outputs", *deciders)
            absent = ", ".join(expert for expert in stacker.experts if expert not in experts)
            run = Run(protocol, name, seed, model, outputs, absent and f"without {absent}")
            runs[run] = Record(recipe, [], list(experts), learned, parts=[part for part in parts if part != protocol])
            paths = [store / model, store / outputs]
            works.append(Work(run.name, [Call(MODULE, "fit_and_score", (stacker, experts, labels, *paths), paths)]))
    return works, runs


def plan(project: Project) -> list[Work]:
    return survey(project)[0]


def finish(project: Project) -> None:
    write_runs(project, STACKS, survey(project)[1])

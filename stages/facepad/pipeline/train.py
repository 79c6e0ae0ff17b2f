"""The train stage: fits each expert for each protocol and seed, and scores holdout, dev and test."""

from dataclasses import replace
from typing import Any

from facepad.datasets.videos import Video, is_positive
from facepad.experts.expert import Expert, Labelled
from facepad.methods import resolve_experts
from facepad.params.schema import Movement
from facepad.params.types import MOVEMENT_SUFFIX
from facepad.pipeline import align, extract, flow
from facepad.pipeline.index import Splits, read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, SCORED, Run, write_runs
from facepad.pipeline.stored import TRACK, Stored, read_stored
from facepad.pipeline.work import Call, Work
from facepad.store.weights import backbone_sha256

TRAINING = "facepad.experts.training"
SCORING = "facepad.experts.scoring"


def _recipe(project: Project, expert: Expert) -> dict[str, Any]:
    """All that decides a model, besides its data and seed."""
    return {
        "class": type(expert).__name__,
        "settings": expert,
        "train": project.params.train,
        "weights": expert.pretrained and backbone_sha256(expert.pretrained),
        "made_by": project.code.behind(TRAINING, type(expert).__module__),
    }


def settings(project: Project) -> dict[str, Any]:
    return {
        "experts": {name: _recipe(project, expert) for name, expert in resolve_experts(project.params).items()},
        "seeds": project.params.seeds,
        "movement": project.params.movement,
        "scored_by": project.code.behind(SCORING),
    }


def _obstacle(
    expert: Expert, movement: Movement, examples: dict[str, list[tuple[Stored, bool]]], scorable_tests: int
) -> str:
    """Why the expert cannot apply, if it cannot."""
    needs = "a face in motion (stills have none)" if expert.NEEDS_MOTION else "a face"
    for split, pairs in examples.items():
        targets = {target for _, target in pairs}
        if True not in targets:
            return f"{split} has no bona fide video with {needs}"
        if False not in targets:
            family = expert.attacks or (movement.abnormal if expert.task == "movement" else ["any type"])
            return f"{split} has no attack of its family ({', '.join(family)}) with {needs}"
    return "" if scorable_tests or not expert.NEEDS_MOTION else f"test has no video with {needs}"


def _runs_of(
    project: Project, run: Run, expert: Expert, splits: Splits, stored: dict[tuple[str, str], Stored]
) -> tuple[list[Run], list[Work]]:
    params, store = project.params, project.store

    def usable(split: str) -> list[tuple[Video, Stored]]:
        pairs = ((video, stored[video.sha256, expert.reads.name if expert.reads else TRACK]) for video in splits[split])
        return [(video, entry) for video, entry in pairs if entry.frames >= expert.MIN_FRAMES]

    examples = {
        split: [
            (entry, t) for video, entry in usable(split) if (t := expert.target(video, params.movement)) is not None
        ]
        for split in ("train", "dev")
    }
    if obstacle := _obstacle(expert, params.movement, examples, len(usable("test"))):
        return [replace(run, seed=seed, note=obstacle) for seed in params.seeds], []
    train, dev = (Labelled([store / e.entry for e, _ in pairs], [t for _, t in pairs]) for pairs in examples.values())
    learned = [[(entry.sha256, target) for entry, target in pairs] for pairs in examples.values()]
    scored = dict(sorted({video.sha256: entry for split in SCORED for video, entry in usable(split)}.items()))
    paths = {video: store / entry.entry for video, entry in scored.items()}
    contents = {video: entry.sha256 for video, entry in scored.items()}

    runs, works = [], []
    for seed in params.seeds:
        model = store.entry("models", _recipe(project, expert), learned, seed)
        outputs = store.entry("outputs", model, project.code.behind(SCORING), contents)
        runs.append(replace(run, seed=seed, model=model, outputs=outputs))
        fit = Call(TRAINING, "fit", (expert, train, dev, seed, params.train, store / model), [store / model])
        score = Call(SCORING, "score", (expert, store / model, paths, params.train, store / outputs), [store / outputs])
        works.append(Work(runs[-1].name, [fit, score]))
    return runs, works


def _on_movement(project: Project, run: Run, splits: Splits) -> Run:
    """The same model, judged on the movement task."""
    protocol = run.protocol + MOVEMENT_SUFFIX
    for split in ("dev", "test"):
        if False not in {is_positive(video, "movement", project.params.movement) for video in splits[split]}:
            return Run(protocol, run.method, run.seed, note=f"{split} has no attack of abnormal movement")
    return replace(run, protocol=protocol)


def _survey(project: Project) -> tuple[list[Work], list[Run]]:
    stored = read_stored(project, extract.TABLE, align.TABLE, flow.TABLE)
    all_works, all_runs = [], []
    for protocol, splits in read_splits(project).items():
        for name, expert in resolve_experts(project.params).items():
            runs, works = _runs_of(project, Run(protocol, name, 0), expert, splits, stored)
            all_works += works
            all_runs += runs + [_on_movement(project, run, splits) for run in runs if expert.task == "movement"]
    return all_works, all_runs


def plan(project: Project) -> list[Work]:
    return _survey(project)[0]


def finish(project: Project) -> None:
    write_runs(project, EXPERTS, _survey(project)[1])

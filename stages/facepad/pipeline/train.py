"""The train stage: fits each expert for each protocol and seed, and scores holdout, dev and test."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import SCORED, Video, domains_of, is_positive
from facepad.experts.expert import Expert, FitContext, Labelled
from facepad.experts.inputs import Source
from facepad.experts.outside.config import OutsideScores
from facepad.params.schema import Train
from facepad.pipeline.applicability import can_read, missing_class, needed
from facepad.pipeline.durations import timed
from facepad.pipeline.models import content_of, restore_models, write_level
from facepad.pipeline.preprocess import stage_of
from facepad.pipeline.project import Project
from facepad.pipeline.stage import Need, Only, Stage, State, Task
from facepad.results.records import EXPERTS, INNER_FOLDS, Record, Run, Stored
from facepad.stacking.folds import InnerFold
from facepad.store.backbones import backbone_sha256
from facepad.store.keys import digest

Inputs = list[Stored] | None
"""What an expert reads of one video; None until all of it is in the store."""


def fit(
    expert: Expert, train: Labelled, dev: Labelled, seed: int, params: Train, branches: dict[str, Path], out: Path
) -> None:
    """Fits an expert, and writes its model once that is finished."""
    from facepad.store.entries import read_files, write_files

    checkpoint = out.with_suffix(".checkpoint")
    models = {name: read_files(path) for name, path in branches.items()}
    write_files(out, expert.fit(FitContext(train, dev, seed, params, models, checkpoint)))
    checkpoint.unlink(missing_ok=True)


def score(expert: Expert, model: Path, videos: dict[str, Source], params: Train, out: Path) -> None:
    """Writes a model's outputs. `videos` maps each sha256 to what the expert reads of it; no label is given."""
    from facepad.store.entries import read_files

    expert.scorer(read_files(model), params)(videos).save(out)


def _spec(project: Project, expert: Expert) -> dict[str, Any]:
    """All that decides a model and its outputs, besides its data, its branches and its seed."""
    return {
        "class": type(expert).__name__,
        "settings": expert,
        "train": project.params.train if expert.USES_TRAIN_PARAMS else None,
        "weights": expert.pretrained and backbone_sha256(expert.pretrained),
        "made_by": project.code.fingerprint(fit, type(expert), *expert.further_code, calling=["joined"]),
        "scored_by": project.code.fingerprint(score, type(expert), *expert.further_code, calling=["joined"]),
    } | project.files_in(expert)


class TrainStage(Stage):
    """Trains level 0, and the further copies of experts that out-of-fold stackers need."""

    name = "train"

    def settings(self, project: Project) -> dict[str, Any]:
        params = project.params
        return {
            "makes": {name: _spec(project, expert) for name, expert in project.experts.items()},
            "seeds": params.seeds,
            "splits": {"seed": params.splits.seed},
            "movement": params.movement,
            "kinds": {name: dataset.kind for name, dataset in params.used_datasets.items()},
        }

    def tasks(self, project: Project, state: State, only: Only = None) -> list[Task]:
        planner = ExpertPlanner(project, state)
        for run in planner.all_runs():
            if only is None or str(run) in only:
                found = planner.plan(run)
                if found and found.level == EXPERTS and project.experts[run.method].task == "movement":
                    moving = _on_movement(project, state, found)
                    state.runs[moving.id] = moving
        project.store_memos.save()
        return [task for task in planner.tasks if only is None or task.id in only]

    def finish(self, project: Project, state: State) -> None:
        for level in (EXPERTS, INNER_FOLDS):
            write_level(project, state, level)

    def presence(self, project: Project) -> str:
        restore_models(project, self.name, EXPERTS, INNER_FOLDS)
        return ""


def _on_movement(project: Project, state: State, run: Run) -> Run:
    """The same model, judged on the movement task."""
    moving = replace(run.id, protocol=replace(run.id.protocol, task="movement"))
    for split in ("dev", "test"):
        videos = state.index_of(project).splits[moving.protocol.name][split]
        if False not in {is_positive(video, "movement", project.params.movement) for video in videos}:
            return Run(moving, run.level, note=f"{split} has no attack of abnormal movement")
    return replace(run, id=moving)


class Example(NamedTuple):
    video: Video
    inputs: Inputs
    target: bool
    group: int


class Data(NamedTuple):
    """What one expert learns from and scores in one protocol, whatever the seed."""

    expert: Expert
    examples: dict[str, list[Example]]
    """Of train and dev."""
    scored: dict[str, Inputs]
    """By sha256."""
    obstacle: str
    """Why the expert cannot apply, if it cannot."""
    needs: list[Need]


class ExpertPlanner:
    """Finds the keys of experts' runs, and the tasks of those that the store lacks."""

    def __init__(self, project: Project, state: State) -> None:
        self._project, self._state = project, state
        self._data, self._labelled, self.plan = cache(self._gather), cache(self._describe), cache(self._plan)
        self._models: dict[RunId, tuple[str, str]] = {}
        """The entry and the content of each model that is in the store."""
        self.tasks: list[Task] = []
        """Each comes after those that it builds on."""
        protocols = state.index_of(project).splits
        self._folds = {ProtocolId(name): InnerFold(splits, [], [], SCORED) for name, splits in protocols.items()}
        self._experts = {protocol: list(project.experts) for protocol in self._folds}
        for stacker, (name, splits) in product(project.stackers.values(), protocols.items()):
            # Stackers that divide the people alike share their experts.
            for protocol, fold in stacker.parts(name, splits, project.params.splits.seed).items():
                self._folds.setdefault(protocol, fold)
                wanted = self._experts.setdefault(protocol, [])
                for expert in stacker.experts:
                    wanted += [each for each in self._with_branches(expert) if each not in wanted]

    def _with_branches(self, name: str) -> list[str]:
        branches = self._project.experts[name].builds_on
        return list(dict.fromkeys([*(each for branch in branches for each in self._with_branches(branch)), name]))

    def all_runs(self) -> Iterator[RunId]:
        for protocol, experts in self._experts.items():
            yield from (RunId(protocol, name, seed) for name, seed in product(experts, self._project.params.seeds))

    def _gather(self, protocol: ProtocolId, name: str) -> Data:
        """Gathers an expert's data. A video whose inputs are not there yet is taken to have a face."""
        splits, params, stored = self._folds[protocol].splits, self._project.params, self._state.stored
        unseen = {video.dataset for video in splits["test"]} - {video.dataset for video in splits["train"]}
        target = params.datasets[unseen.pop()].kind if len(unseen) == 1 else None
        expert = self._project.experts[name].for_target_dataset(target)
        if isinstance(expert, OutsideScores):
            expert = self._with_table(protocol, name, expert)
        reads = [(wanted.name, Need(stage_of(wanted).name)) for wanted in expert.reads]
        needs: set[Need] = set()

        def usable(videos: list[Video]) -> Iterator[tuple[Video, Inputs]]:
            for video in filter(partial(can_read, expert), videos):
                inputs = [record for each, _ in reads if (record := stored.get((video.sha256, each)))]
                if len(inputs) < len(reads):
                    needs.update(need for each, need in reads if (video.sha256, each) not in stored)
                    yield video, None
                elif expert.can_score([each.frames for each in inputs]):
                    yield video, inputs

        domain_of = domains_of(splits["train"])
        examples: dict[str, list[Example]] = {"train": [], "dev": []}
        lacks = {}
        for split in examples:
            taught = splits[split] if expert.LEARNS else []
            targets = {v: its for v in taught if (its := expert.target(v, params.movement)) is not None}
            # Groups are numbered as they first appear, so that renaming one changes no result.
            groups: dict[str, int] = {}
            for video, inputs in usable(list(targets)):
                group = groups.setdefault(expert.group(video, domain_of(video)), len(groups))
                examples[split].append(Example(video, inputs, targets[video], group))
            unlearned = [video for video in splits[split] if video not in targets and can_read(expert, video)]
            lacks[split] = missing_class(expert, [e.video for e in examples[split]] + unlearned, params.movement)
        scored = {v.sha256: inputs for split in self._folds[protocol].scored for v, inputs in usable(splits[split])}
        obstacle = self._obstacle(protocol, expert, lacks)
        if not obstacle and expert.NEEDS_MOTION and not next(usable(splits["test"]), None):
            obstacle = f"test has no sample with {needed(expert)}"
        obstacle = obstacle or ("" if scored else "it can score no sample")
        return Data(expert, examples, dict(sorted(scored.items())), obstacle, sorted(needs))

    def _with_table(self, protocol: ProtocolId, name: str, expert: OutsideScores) -> OutsideScores:
        """Has it look up its scores. Only a stacker needs them of more than dev and test."""
        fold, index = self._folds[protocol], self._state.index_of(self._project)
        stacked = any(name in stacker.experts for stacker in self._project.stackers.values())
        videos = [v for split in fold.scored if stacked or split in ("dev", "test") for v in fold.splits[split]]
        return expert.for_samples(videos, index.videos + index.excluded, stacked)

    def _obstacle(self, protocol: ProtocolId, expert: Expert, lacks: dict[str, str]) -> str:
        for name in expert.builds_on:
            if obstacle := self._data(protocol, name).obstacle:
                return f"{name} does not apply: {obstacle}"
        return next((f"{split} has {lack}" for split, lack in lacks.items() if lack), "")

    def _plan(self, run: RunId) -> Run | None:
        """The run, if it is finished or cannot apply. Otherwise its next step joins `tasks`."""
        project, state, store = self._project, self._state, self._project.store
        expert, examples, scored, obstacle, needs = self._data(run.protocol, run.method)
        level = INNER_FOLDS if run.protocol.inner else EXPERTS
        if obstacle:
            return state.runs.setdefault(run, Run(run, level, note=obstacle))
        branches = [replace(run, method=name) for name in expert.builds_on]
        needs = needs + [Need("train", str(branch)) for branch in branches if not self.plan(branch)]
        rule = ("gain" if branches else "train") if expert.USES_GPU else "train_expert"
        task = Task(str(run), str(run), rule, needs=needs, makes=[run.method], action="fit", gpu=expert.USES_GPU)
        task = replace(task, examples=expert.examples_seen(len(examples["train"])))
        if not (self._models.keys() >= set(branches) and all(e.inputs for its in examples.values() for e in its)):
            self.tasks.append(task)
            return None

        spec = _spec(project, expert)
        params, (train, dev, learned, contents) = spec["train"] or Train(), self._labelled(run.protocol, run.method)
        models = {branch.method: self._models[branch] for branch in branches}
        model = store.entry("models", spec | {"scored_by": None}, learned, run.seed, models)
        state.entries["train"].append(model)
        if not (weights := content_of(project, state, run, model)):
            paths = {name: store / entry for name, (entry, _) in models.items()}
            compute = partial(fit, expert, train, dev, run.seed, params, paths, store / model)
            self.tasks.append(replace(task, compute=partial(timed, compute, store, model), entries=[model]))
            return None

        self._models[run], task = (model, weights), replace(task, action="score")
        if None in scored.values():
            self.tasks.append(task)
            return None
        outputs = store.entry("outputs", model, weights, spec["scored_by"], contents)
        state.entries["train"].append(outputs)
        if not content_of(project, state, run, outputs):
            videos = {video: self._files(inputs) for video, inputs in scored.items()}
            compute = partial(score, expert, store / model, videos, params, store / outputs)
            self.tasks.append(replace(task, compute=compute, entries=[outputs]))
            return None

        learned_from = {split: [example.video.sha256 for example in its] for split, its in examples.items()}
        state.records[run] = Record(spec, [wanted.name for wanted in expert.reads], expert.builds_on, learned_from)
        return state.runs.setdefault(run, Run(run, level, model, outputs, expert.remark(train)))

    def _files(self, inputs: Inputs) -> Source:
        return tuple(self._project.store / each.entry for each in inputs or [])

    def _describe(self, protocol: ProtocolId, name: str) -> tuple[Labelled, Labelled, str, str]:
        """Train and dev as fitting gets them, the digest of their content, and that of the scored videos'."""
        data = self._data(protocol, name)
        train, dev = (
            Labelled([self._files(e.inputs) for e in its], [e.target for e in its], [e.group for e in its])
            for its in data.examples.values()
        )
        learned = digest([[(_hashes(e.inputs), e.target, e.group) for e in its] for its in data.examples.values()])
        if isinstance(data.expert, OutsideScores):
            learned = digest(data.expert.table)
        return train, dev, learned, digest({video: _hashes(inputs) for video, inputs in data.scored.items()})


def _hashes(inputs: Inputs) -> list[str]:
    return [each.sha256 for each in inputs or []]

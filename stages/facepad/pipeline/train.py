"""The train stage: fits each expert for each protocol and seed, and scores holdout, dev and test."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from facepad.datasets.inner_folds import sources_of
from facepad.datasets.videos import Splits, Video, is_positive
from facepad.experts.expert import Expert, Labelled
from facepad.experts.inputs import Source
from facepad.methods import resolve_experts
from facepad.params.types import MOVEMENT_SUFFIX
from facepad.pipeline import align, extract, features, flow, folds
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import EXPERTS, FOLDS, SCORED, Planned, Run, write_runs
from facepad.pipeline.stored import Stored, read_stored
from facepad.pipeline.work import Call, Work
from facepad.store.keys import digest
from facepad.store.weights import backbone_sha256

MODULE = "facepad.experts.running"
LEVELS = (EXPERTS, FOLDS)
INPUTS = (extract.TABLE, align.TABLE, flow.TABLE, features.TABLE)
LEARNED = ("train", "dev")


class Example(NamedTuple):
    video: Video
    entries: list[Stored]
    target: bool
    group: int


def _recipe(project: Project, expert: Expert) -> dict[str, Any]:
    """All that decides a model, besides its data, its branches and its seed."""
    return {
        "class": type(expert).__name__,
        "settings": expert,
        "train": project.params.train,
        "weights": expert.pretrained and backbone_sha256(expert.pretrained),
        "made_by": project.code.behind(MODULE, type(expert).__module__),
    }


def settings(project: Project) -> dict[str, Any]:
    params = project.params
    return {
        "experts": {name: _recipe(project, expert) for name, expert in resolve_experts(params).items()},
        "folds": [(each.folds, each.by_source, each.experts) for each in folds.stackers_of(params).values()],
        "seeds": params.seeds,
        "dealt_by": params.splits.seed,
        "movement": params.movement,
        "kinds": {name: dataset.kind for name, dataset in params.used_datasets.items()},
    }


class Planner:
    """Plans one protocol's runs."""

    def __init__(
        self,
        project: Project,
        protocol: str,
        splits: Splits,
        stored: dict[tuple[str, str], Stored],
        scored: tuple[str, ...] = SCORED,
    ) -> None:
        self._project, self._protocol, self._splits, self._stored = project, protocol, splits, stored
        self._experts = resolve_experts(project.params)
        self._scored, self._source = scored, sources_of(splits)
        unseen = {video.dataset for video in splits["test"]} - {video.dataset for video in splits["train"]}
        self._target = project.params.datasets[unseen.pop()].kind if len(unseen) == 1 else None
        self._runs: dict[str, list[Run]] = {}
        self._records: dict[Run, Record] = {}
        self.works: list[Work] = []
        """Each comes after those that it builds on."""

    def runs(self) -> Planned:
        found = []
        for name, expert in self._experts.items():
            runs = self._runs_of(name)
            found += runs + [self._on_movement(run) for run in runs if expert.task == "movement"]
        return {run: self._records.get(run) for run in found}

    def runs_for(self, experts: list[str]) -> Planned:
        """Only of these, and of what they build on."""
        for name in experts:
            self._runs_of(name)
        return {run: self._records.get(run) for runs in self._runs.values() for run in runs}

    def _usable(self, expert: Expert, split: str) -> list[tuple[Video, list[Stored]]]:
        names = [wanted.name for wanted in expert.reads]
        pairs = ((video, [self._stored[video.sha256, name] for name in names]) for video in self._splits[split])
        return [(video, entries) for video, entries in pairs if expert.can_score([e.frames for e in entries])]

    def _examples(self, expert: Expert, split: str) -> list[Example]:
        """Groups are numbered as they first appear, so that renaming one changes no result."""
        found: list[Example] = []
        groups: dict[str, int] = {}
        for video, entries in self._usable(expert, split):
            if (target := expert.target(video, self._project.params.movement)) is not None:
                group = expert.group(video, self._source(video))
                found.append(Example(video, entries, target, groups.setdefault(group, len(groups))))
        return found

    def _obstacle(self, expert: Expert, examples: dict[str, list[Example]]) -> str:
        """Why the expert cannot apply, if it cannot."""
        for name in expert.builds_on:
            if not (branch := self._runs_of(name)[0]).model:
                return f"{name} does not apply: {branch.note}"
        needs = "a face in motion (stills have none)" if expert.NEEDS_MOTION else "a face"
        for split, its_examples in examples.items():
            targets = {example.target for example in its_examples}
            if True not in targets:
                return f"{split} has no bona fide video with {needs}"
            if False not in targets:
                abnormal = self._project.params.movement.abnormal
                family = expert.attacks or (abnormal if expert.task == "movement" else ["any type"])
                return f"{split} has no attack of its family ({', '.join(family)}) with {needs}"
        return f"test has no video with {needs}" if expert.NEEDS_MOTION and not self._usable(expert, "test") else ""

    def _runs_of(self, name: str) -> list[Run]:
        """One for each seed."""
        if name not in self._runs:
            self._runs[name] = self._plan(name, self._experts[name].towards(self._target))
        return self._runs[name]

    def _plan(self, name: str, expert: Expert) -> list[Run]:
        params, store = self._project.params, self._project.store
        examples = {split: self._examples(expert, split) for split in LEARNED}
        if obstacle := self._obstacle(expert, examples):
            return [Run(self._protocol, name, seed, note=obstacle) for seed in params.seeds]

        def source(entries: list[Stored]) -> Source:
            return tuple(store / entry.entry for entry in entries)

        train, dev = (
            Labelled([source(e.entries) for e in each], [e.target for e in each], [e.group for e in each])
            for each in examples.values()
        )
        learned = digest([[(_hashes(e.entries), e.target, e.group) for e in each] for each in examples.values()])
        scored = dict(sorted({v.sha256: each for s in self._scored for v, each in self._usable(expert, s)}.items()))
        if not scored:
            return [Run(self._protocol, name, seed, note="it can score no video") for seed in params.seeds]
        sources = {video: source(entries) for video, entries in scored.items()}
        contents = digest({video: _hashes(entries) for video, entries in scored.items()})

        runs, recipe = [], _recipe(self._project, expert)
        videos = {split: [example.video.sha256 for example in each] for split, each in examples.items()}
        record = Record(recipe, [wanted.name for wanted in expert.reads], expert.builds_on, videos)
        for number, seed in enumerate(params.seeds):
            branches = {other: self._runs_of(other)[number].model for other in expert.builds_on}
            model = store.entry("models", recipe, learned, seed, branches)
            outputs = store.entry("outputs", model, contents)
            runs.append(Run(self._protocol, name, seed, model, outputs, expert.remark(train)))
            self._records[runs[-1]] = record
            needs = {other: store / entry for other, entry in branches.items()}
            fit = Call(MODULE, "fit", (expert, train, dev, seed, params.train, needs, store / model), [store / model])
            arguments = (expert, store / model, sources, params.train, store / outputs)
            score = Call(MODULE, "score", arguments, [store / outputs])
            self.works.append(Work(runs[-1].name, [fit, score], needs=tuple(needs.values()), gpu=expert.USES_GPU))
        return runs

    def _on_movement(self, run: Run) -> Run:
        """The same model, judged on the movement task."""
        protocol, movement = run.protocol + MOVEMENT_SUFFIX, self._project.params.movement
        for split in ("dev", "test"):
            if False not in {is_positive(video, "movement", movement) for video in self._splits[split]}:
                return Run(protocol, run.method, run.seed, note=f"{split} has no attack of abnormal movement")
        return replace(run, protocol=protocol)


def _hashes(entries: Iterable[Stored]) -> list[str]:
    return [entry.sha256 for entry in entries]


def survey(project: Project) -> tuple[list[Work], Planned]:
    stored = read_stored(project, *INPUTS)
    protocols = read_splits(project)
    planners = [Planner(project, protocol, splits, stored) for protocol, splits in protocols.items()]
    runs = {run: record for planner in planners for run, record in planner.runs().items()}
    for name, inner in folds.inner_protocols(project.params, protocols).items():
        planners.append(Planner(project, name, inner.splits, stored, inner.scored))
        runs |= planners[-1].runs_for(inner.experts)
    return [work for planner in planners for work in planner.works], runs


def plan(project: Project) -> list[Work]:
    return survey(project)[0]


def finish(project: Project) -> None:
    runs = survey(project)[1]
    for level in LEVELS:
        write_runs(project, level, {r: runs[r] for r in runs if (r.base_protocol == r.outer) == (level == EXPERTS)})

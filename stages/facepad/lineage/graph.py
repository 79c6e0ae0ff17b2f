"""Follows a leaderboard's number back to its videos, and a video forward, from `results/` alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import Video, classes_of, videos_digest
from facepad.evaluation.rows import RATES
from facepad.lineage.steps import Step
from facepad.pipeline.preprocess import SAMPLE_STAGES
from facepad.results.reader import Results
from facepad.results.records import STACKS, Stored
from facepad.stacking.stackers import Stacker
from facepad.store.hashes import sha256
from facepad.store.keys import digest

MEASURED = {"dev": "chose its threshold", "test": "is tested in it"}
LEARNED = {"train": "trained it", "dev": "chose its checkpoint or settings", "holdout": "fitted its stacker"}


class LineageGraph:
    """The steps behind a project's results. Rows that share a step get the same object."""

    def __init__(self, results: Results) -> None:
        self._results, protocols = results, results.index.splits
        self._steps: dict[str, Step] = {}
        self._stages = [stage for stage in SAMPLE_STAGES if results.settings(stage.name)]
        self._splits = {ProtocolId(name): splits for name, splits in protocols.items()}
        for stacker in (each for each in results.methods.values() if isinstance(each, Stacker)):
            for name, splits in protocols.items():
                parts = stacker.parts(name, splits, results.params.splits.seed)
                self._splits |= {protocol: fold.splits for protocol, fold in parts.items()}

    @cached_property
    def _stored(self) -> dict[tuple[str, str], Stored]:
        return self._results.stored(*(stage.table for stage in self._stages))

    def _once(self, name: str, build: Callable[[str], Step]) -> Step:
        if name not in self._steps:
            self._steps[name] = build(name)
        return self._steps[name]

    def of_row(self, protocol: str, method: str) -> Step:
        """The steps behind one row of the leaderboard."""
        row, settings = self._results.choose_row(protocol, method), self._results.settings("evaluate")
        facts = {
            "figures": {rate: row.metrics[rate] for rate in RATES if rate in row.metrics} or "n/a",
            "note": row.note,
            "data": row.data,
            "parameters": settings["evaluate"],
            "made_by": settings["stage"],
        }
        facts |= {"caveats": row.caveat} if row.caveats else {}
        inputs = [self.of_row(fold.protocol, method) for fold in self._results.folds_of(row)]
        return Step(f"row {protocol}/{method}", facts, inputs + list(map(self.of_run, row.runs)))

    def of_run(self, run: RunId) -> Step:
        """The steps behind one run's score files."""
        results = self._results
        hashes = {split: sha256(results.folder_of(run) / f"{split}.csv") for split in MEASURED}
        reads = {name: None for fitted in self._behind(run.fitted) for name in results.record(fitted).reads}
        inputs = [self._model(run.fitted)]
        inputs += [self._input(run.fitted.protocol, split, name) for split in MEASURED for name in reads]
        inputs += [] if reads else [self._split(run.fitted.protocol, split) for split in MEASURED]
        facts = {"threshold": results.metrics(run)["threshold"], "sha256": hashes}
        return Step(f"scores {run}", facts, inputs, stage="scores")

    def _behind(self, run: RunId) -> list[RunId]:
        """The run, and every one that it builds on."""
        return [run, *(each for branch in self._results.branches(run) for each in self._behind(branch))]

    def _model(self, run: RunId) -> Step:
        def build(name: str) -> Step:
            record = self._results.record(run)
            learned = {split: f"{len(its)} videos ({digest(its)[:12]})" for split, its in record.learned.items()}
            inputs = [self._model(branch) for branch in self._results.branches(run)]
            for split in (split for split, videos in record.learned.items() if videos):
                read = [self._input(run.protocol, split, each) for each in record.reads]
                inputs += read or [self._split(run.protocol, split)]
            facts = record.spec | {"learned_from": learned, "sha256": record.files}
            return Step(name, facts, inputs, stage="stack" if self._results.runs[run].level == STACKS else "train")

        return self._once(f"model {run}", build)

    def _input(self, protocol: ProtocolId, split: str, wanted: str) -> Step:
        def build(name: str) -> Step:
            stage = next(each.name for each in self._stages if wanted in self._results.settings(each.name)["makes"])
            spec = dict(self._results.settings(stage)["makes"][wanted])
            # An input is not made of samples that no expert reads, such as flow of a still.
            made = (self._stored.get((video.sha256, wanted)) for video in self._splits[protocol][split])
            contents = digest([each.sha256 for each in made if each])
            parent = spec.pop("from")
            before = self._input(protocol, split, parent) if parent else self._split(protocol, split)
            return Step(name, spec | {"contents": contents}, [before], stage=stage)

        return self._once(f"{wanted} of {protocol}/{split}", build)

    def _split(self, protocol: ProtocolId, split: str) -> Step:
        def build(name: str) -> Step:
            videos, settings = self._splits[protocol][split], self._results.settings("index")
            facts = {
                "protocol": dict(settings["protocols"])[self._results.index.parents[protocol.name]],
                "shares": settings["splits"],
                "made_by": settings.get("split_by", settings["stage"]),  # Version 0.1.0 stored only the latter.
                "subjects": len({(video.dataset, video.subject) for video in videos}),
                "labels": videos_digest({split: videos}),
            }
            everything = self._once(f"videos of {protocol.name}", lambda name: self._videos(name, protocol.name))
            return Step(name, facts, [everything], _by_name(videos), "index")

        return self._once(f"split {protocol}/{split}", build)

    def _videos(self, name: str, protocol: str) -> Step:
        results = self._results
        videos = [video for split in results.index.splits[protocol].values() for video in split]
        demo = any(results.params.datasets[video.dataset].kind == "demo" for video in videos)
        facts = {key: value for key, value in results.settings("simulate").items() if demo and key != "stage"}
        facts |= {"mixed": results.settings("index")["mixed"]} if any(video.mixed for video in videos) else {}
        return Step(name, facts, [], _by_name(videos), "videos")

    def dependents_of(self, contents: set[str]) -> dict[str, Any]:
        """The models and rows that depend on the videos with these sha256."""
        results = self._results
        placed = {
            protocol: {split: [video for video in its if video.sha256 in contents] for split, its in splits.items()}
            for protocol, splits in results.index.splits.items()
        }
        runs = [run for run in results.runs.values() if run.model]
        models = {run.id: roles_in(results.record(run.id).learned, contents) for run in runs if run.holds_model}
        rows: dict[str, list[str]] = {}
        for run in (run.id for run in runs if not run.id.protocol.inner):
            splits, task = placed[run.protocol.name], run.protocol.task
            reasons = [
                why for split, why in MEASURED.items() if classes_of(splits[split], task, results.params.movement)
            ]
            reasons += [f"through the model {each.method}" for each in self._behind(run.fitted) if models[each]]
            for row in (results.row_of(run), results.row_of(replace(run, protocol=results.index.parent(run.protocol)))):
                if reasons and row.metrics:
                    name = f"{row.protocol}/{row.method}"
                    rows[name] = list(dict.fromkeys([*rows.get(name, []), *reasons]))
        learned = {str(run): reasons for run, reasons in models.items() if reasons}
        copies = sorted(video.name for video in results.index.videos if video.sha256 in contents)
        return {"videos": copies, "models": learned, "rows": rows}


def roles_in(learned: dict[str, list[str]], contents: set[str]) -> list[str]:
    """What the videos with these sha256 did for a model, given what its record says that it learned from."""
    return [LEARNED[split] for split, its in learned.items() if not contents.isdisjoint(its)]


def _by_name(videos: list[Video]) -> dict[str, str]:
    return dict(sorted((video.name, video.sha256) for video in videos))

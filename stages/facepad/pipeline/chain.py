"""Follows a leaderboard's number back to its videos, and a video forward, from `results/` alone."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any

from facepad.datasets.videos import Video
from facepad.evaluation.rows import RATES
from facepad.lineage.steps import Step
from facepad.params.types import MOVEMENT_SUFFIX
from facepad.pipeline import align, extract, features, flow
from facepad.pipeline.choosing import choose_row, read_rows
from facepad.pipeline.folds import inner_protocols
from facepad.pipeline.index import read_parents, read_splits
from facepad.pipeline.project import SETTINGS, Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import INNER, LEVELS, Run, classes_of, read_runs, videos_digest
from facepad.pipeline.stored import TRACK, Stored, read_stored
from facepad.store.files import read_json
from facepad.store.hashes import sha256
from facepad.store.keys import digest

MEASURED = {"dev": "chose its threshold", "test": "is tested in it"}
LEARNED = {"train": "trained it", "dev": "chose its checkpoint or settings", "holdout": "fitted its stacker"}


class Chains:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._rows = read_rows(project)
        self._folders = read_runs(project, *LEVELS)
        self._runs = {(run.protocol, run.method, run.seed): run for run in self._folders if run.model}
        self._splits, self._parents = read_splits(project), read_parents(project)
        self._splits |= {name: inner.splits for name, inner in inner_protocols(project.params, self._splits).items()}
        self._steps: dict[str, Step] = {}
        self._settings = {path.stem: read_json(path) for path in (project.root / SETTINGS).glob("*.json")}

    @cached_property
    def _stored(self) -> dict[tuple[str, str], Stored]:
        return read_stored(self._project, extract.TABLE, align.TABLE, flow.TABLE, features.TABLE)

    def _once(self, name: str, build: Callable[[str], Step]) -> Step:
        if name not in self._steps:
            self._steps[name] = build(name)
        return self._steps[name]

    def of(self, protocol: str, method: str) -> Step:
        """The chain behind one row of the leaderboard."""
        row, settings = choose_row(self._rows, protocol, method), self._settings["evaluate"]
        facts = {
            "figures": {rate: row.metrics[rate] for rate in RATES if rate in row.metrics} or "n/a",
            "note": row.note,
            "data": row.data,
            "parameters": settings["evaluate"],
            "made_by": settings["stage"],
        }
        base = protocol.removesuffix(MOVEMENT_SUFFIX)
        folds = [fold + protocol.removeprefix(base) for fold, parent in self._parents.items() if parent == base]
        inputs = [self.of(fold, method) for fold in folds if row.folds and (fold, method) in self._rows]
        inputs += [self.scores(self._runs[protocol, method, int(seed)]) for seed in row.seeds]
        return Step(f"row {protocol}/{method}", facts, inputs)

    def scores(self, run: Run) -> Step:
        folder, metrics = self._folders[run], self._rows[run.protocol, run.method].seeds[str(run.seed)]
        facts = {"threshold": metrics["threshold"], "sha256": {s: sha256(folder / f"{s}.csv") for s in MEASURED}}
        inputs = [self._model(run.fitted)]
        reads = {name: None for fitted in self._behind(run.fitted) for name in self._record(fitted).reads}
        inputs += [self._input(run.base_protocol, split, name) for split in MEASURED for name in reads]
        return Step(f"scores {run.name}", facts, inputs, stage="scores")

    def _record(self, run: Run) -> Record:
        return Record.load(self._folders[run])

    def _branches(self, run: Run) -> list[Run]:
        record = self._record(run)
        keys = product(record.parts or [run.protocol], record.builds_on, [run.seed])
        return [self._runs[key] for key in keys if key in self._runs]

    def _behind(self, run: Run) -> list[Run]:
        """The run, and every one that it builds on."""
        return [run, *(each for branch in self._branches(run) for each in self._behind(branch))]

    def _model(self, run: Run) -> Step:
        def build(name: str) -> Step:
            record = self._record(run)
            learned = {
                split: f"{len(videos)} videos ({digest(videos)[:12]})" for split, videos in record.learned.items()
            }
            inputs = [self._model(branch) for branch in self._branches(run)]
            for split in record.learned:
                read = [self._input(run.protocol, split, each) for each in record.reads]
                inputs += read or [self._split(run.protocol, split)]
            facts = record.recipe | {"learned_from": learned, "sha256": record.files}
            return Step(name, facts, inputs, stage="train" if record.reads else "stack")

        return self._once(f"model {run.name}", build)

    def _input(self, protocol: str, split: str, wanted: str) -> Step:
        def build(name: str) -> Step:
            stage, facts, source = self._recipe(wanted)
            contents = digest([self._stored[video.sha256, wanted].sha256 for video in self._splits[protocol][split]])
            before = self._input(protocol, split, source) if source else self._split(protocol, split)
            return Step(name, facts | {"contents": contents}, [before], stage=stage)

        return self._once(f"{wanted} of {protocol}/{split}", build)

    def _recipe(self, wanted: str) -> tuple[str, dict[str, Any], str]:
        """The stage that makes an input, all that decides it, and the input that it is made from."""
        if wanted == TRACK:
            return "extract", {key: self._settings["extract"][key] for key in ("extract", "made_by", "weights")}, ""
        stage = next(each for each in ("align", "flow", "features") if wanted in self._settings[each]["makes"])
        recipe = dict(self._settings[stage]["makes"][wanted])
        return stage, recipe, recipe.pop("from")

    def _split(self, protocol: str, split: str) -> Step:
        def build(name: str) -> Step:
            videos, settings = self._splits[protocol][split], self._settings["index"]
            outer = protocol.partition(INNER)[0]
            facts = {
                "protocol": dict(settings["protocols"])[self._parents[outer]],
                "shares": settings["splits"],
                "made_by": settings["stage"],
                "subjects": len({(video.dataset, video.subject) for video in videos}),
                "labels": videos_digest({split: videos}),
            }
            everything = self._once(f"videos of {outer}", lambda name: self._videos(name, outer))
            return Step(name, facts, [everything], _by_name(videos), "index")

        return self._once(f"split {protocol}/{split}", build)

    def _videos(self, name: str, protocol: str) -> Step:
        videos = [video for split in self._splits[protocol].values() for video in split]
        demo = any(self._project.params.datasets[video.dataset].kind == "demo" for video in videos)
        facts = {key: value for key, value in self._settings["simulate"].items() if demo and key != "stage"}
        facts |= {"mixed": self._settings["index"]["mixed"]} if any(video.mixed for video in videos) else {}
        return Step(name, facts, [], _by_name(videos), "videos")

    def resting_on(self, content: str) -> dict[str, Any]:
        """The models and rows that depend on the video with this sha256, or on clips simulated from it."""
        models: dict[str, list[str]] = {}
        rows: dict[str, list[str]] = {}
        placed = {
            protocol: {
                split: [v for v in videos if content in (v.sha256, v.simulated_from)] for split, videos in s.items()
            }
            for protocol, s in self._splits.items()
        }
        copies = {v.name: v.sha256 for splits in placed.values() for videos in splits.values() for v in videos}
        hashes = set(copies.values())
        for run in self._runs.values():
            if run == run.fitted:
                learned = self._record(run).learned.items()
                models[run.name] = [LEARNED[split] for split, videos in learned if not hashes.isdisjoint(videos)]
        for run in (each for each in self._runs.values() if each.base_protocol == each.outer):
            splits = placed[run.base_protocol]
            reasons = [why for split, why in MEASURED.items() if classes_of(self._project, run, splits[split])]
            reasons += [f"through the model {each.method}" for each in self._behind(run.fitted) if models[each.name]]
            parent = self._parents[run.base_protocol] + run.protocol.removeprefix(run.base_protocol)
            for protocol in dict.fromkeys((run.protocol, parent)):
                if reasons and self._rows[protocol, run.method].metrics:
                    name = f"{protocol}/{run.method}"
                    rows[name] = list(dict.fromkeys([*rows.get(name, []), *reasons]))
        return {
            "sha256": content,
            "videos": sorted(copies),
            "models": {k: v for k, v in models.items() if v},
            "rows": rows,
        }


def _by_name(videos: list[Video]) -> dict[str, str]:
    return dict(sorted((video.name, video.sha256) for video in videos))

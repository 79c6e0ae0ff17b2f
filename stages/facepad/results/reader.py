"""Reads a project's `results/`, which needs neither its store nor its videos."""

from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import Video, classes_of
from facepad.errors import FacepadError, unknown
from facepad.evaluation.rows import Row, load_rows
from facepad.experts.inputs import TRACK
from facepad.experts.method import Method
from facepad.methods import kind_of, look_in, resolve_methods
from facepad.params.schema import Params, load_params
from facepad.results.index import Index
from facepad.results.records import LEVELS, OUTPUTS, Record, Run, Stored, load_runs
from facepad.store.files import read_json
from facepad.store.tables import built_file, read_table

if TYPE_CHECKING:
    from facepad.evaluation.scores import Scores
    from facepad.experts.outputs import Outputs

CHECKED_PARAMS = "results/settings/params.yaml"


class Results:
    """The results of the project at `root`. Each table is read once, when it is first asked for."""

    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / "results"
        self.record, self.settings = cache(self._record), cache(self._settings)

    @cached_property
    def params(self) -> Params:
        """params.yaml as it was when the run began."""
        return load_params(self.root / CHECKED_PARAMS)

    @cached_property
    def methods(self) -> dict[str, Method]:
        look_in(self.root)
        return resolve_methods(self.params)

    @cached_property
    def index(self) -> Index:
        return Index.load(self.folder / "index")

    @cached_property
    def runs(self) -> dict[RunId, Run]:
        return {run.id: run for level in LEVELS for run in load_runs(self.folder, level)}

    @cached_property
    def rows(self) -> dict[tuple[str, str], Row]:
        """The leaderboard, by protocol and method."""
        with built_file(path := self.folder / "evaluation.json"):
            return {(row.protocol, row.method): row for row in load_rows(path)}

    def _settings(self, stage: str) -> dict[str, Any]:
        """All that decided a stage; empty if it has not been checked. `makes` has the spec of each thing it makes."""
        if not (path := self.folder / "settings" / f"{stage}.json").exists():
            return {}
        with built_file(path):
            settings = read_json(path)
        # The layouts of release 0.1.
        if "extract" in settings:
            return {"stage": settings.pop("stage"), "makes": {TRACK: settings | {"from": ""}}}
        return {"makes" if key in ("experts", "stackers") else key: value for key, value in settings.items()}

    def stored(self, *tables: str) -> dict[tuple[str, str], Stored]:
        """The inputs in these tables, by sha256 and name."""
        records = (record for table in tables for record in read_table(self.folder / table, Stored))
        return {(record.video, record.name): record for record in records}

    def classes(self, protocol: ProtocolId, split: str) -> list[tuple[Video, bool]]:
        """The videos of a score file, in its order, and whether each is in the class that scores high."""
        return classes_of(self.index.splits[protocol.name][split], protocol.task, self.params.movement)

    def folder_of(self, run: RunId) -> Path:
        return self.folder / self.runs[run].level / str(run)

    def _record(self, run: RunId) -> Record:
        return Record.load(self.folder_of(run.fitted))

    def branches(self, run: RunId) -> list[RunId]:
        """The runs whose models or outputs went into this one's."""
        record = self.record(run)
        wanted = (
            RunId(part, name, run.seed) for part in record.parts or [run.fitted.protocol] for name in record.builds_on
        )
        return [each for each in wanted if each in self.runs and self.runs[each].model]

    def makers(self, run: RunId) -> dict[str, RunId]:
        """By method, the runs that score new videos for this one: itself, and all that it builds on."""
        home = next(iter(self.record(run).parts), run.fitted.protocol)
        runs, names = {run.method: run.fitted}, [run.method]
        for name in names:
            runs |= {other: RunId(home, other, run.seed) for other in self.methods[name].builds_on}
            names += self.methods[name].builds_on
        return runs

    def method_settings(self, run: RunId) -> dict[str, dict[str, Any]]:
        """The `kind` of each of those, and the settings that it was fitted with, whatever the defaults are now."""
        found = {}
        for name, its in self.makers(run).items():
            # An expert that does not apply has no record, and its settings only have to be valid.
            settings = (
                self.record(its).spec["settings"]
                if self.runs[its].model
                else self.methods[name].model_dump(mode="json")
            )
            found[name] = {"kind": kind_of(self.methods[name])} | settings
        return found

    def document(self, run: RunId, name: str) -> dict[str, Any]:
        """One of a model's JSON files, such as `training.json`; empty if it has none."""
        return read_json(path) if (path := self.folder_of(run.fitted) / name).exists() else {}

    def outputs(self, run: RunId) -> Outputs:
        from facepad.experts.outputs import Outputs

        return Outputs.load(self.folder_of(run.fitted) / OUTPUTS)

    def scores(self, run: RunId, split: str) -> Scores:
        from facepad.evaluation.scores import read_scores

        return read_scores(self.folder_of(run) / f"{split}.csv")

    def metrics(self, run: RunId) -> dict[str, Any]:
        """One seed's threshold and figures."""
        return self.row_of(run).seeds[str(run.seed)]

    def row_of(self, run: RunId) -> Row:
        return self.rows[str(run.protocol), run.method]

    def choose_row(self, protocol: str, method: str) -> Row:
        """The row that a user names."""
        if (protocol, method) not in self.rows:
            protocols, methods = (dict.fromkeys(names) for names in zip(*self.rows, strict=True))
            wrong = ("method", method, methods) if protocol in protocols else ("protocol", protocol, protocols)
            raise FacepadError(unknown(*wrong))
        return self.rows[protocol, method]

    def folds_of(self, row: Row) -> list[Row]:
        """The rows of which this one is the mean, if it is one."""
        mean = row.protocol_id
        folds = (replace(mean, name=fold) for fold, parent in self.index.parents.items() if parent == mean.name)
        return [self.rows[key] for fold in folds if row.folds and (key := (str(fold), row.method)) in self.rows]

    def choose_run(self, protocol: str, method: str, seed: int | None) -> RunId:
        """The run that a user names. By default it has the first seed: the best on test would be chosen by test."""
        row = self.choose_row(protocol, method)
        if row.folds:
            folds = ", ".join(fold.protocol for fold in self.folds_of(row))
            raise FacepadError(f"{protocol} is a mean over folds: choose one of {folds}")
        if not row.metrics:
            raise FacepadError(f"{method} has no result on {protocol}: {row.note}")
        if not (runs := [run for run in row.runs if seed in (None, run.seed)]):
            raise FacepadError(f"there is no seed {seed}, only {', '.join(row.seeds)}")
        return runs[0]

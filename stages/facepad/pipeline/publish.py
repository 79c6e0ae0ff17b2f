"""The publish stage: an MLflow run for each protocol, method and seed, made from the files alone."""

import json
import os
import re
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from facepad.lineage import git, steps
from facepad.params.section import flatten
from facepad.pipeline.chain import Chains
from facepad.pipeline.choosing import read_rows
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import SETTINGS, Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import EXPERTS, SCORED, STACKS, Run, read_runs, videos_digest
from facepad.store.files import read_json, write_text
from facepad.store.hashes import sha256
from facepad.store.keys import digest

if TYPE_CHECKING:
    from facepad.reporting.tracking import Publication

DATABASE = "mlflow.db"
SHARED_SECTIONS = {"splits", "movement", "extract", "align", "flow", "train", "evaluate"}
REPORT = ("leaderboard.md", "leaderboard.csv", "leaderboard.tex", "report.html")


def settings(project: Project) -> dict[str, Any]:
    return {"publish": project.params.publish}


def _destination(project: Project) -> str:
    """Changes with the tracking server, or when the local database is moved or replaced. It shows no credentials."""
    database = project.home / DATABASE
    return digest(os.environ.get("MLFLOW_TRACKING_URI") or (database, database.exists() and database.stat().st_ino))


def is_published(project: Project) -> bool:
    receipt = project.local / "published"
    return receipt.exists() and receipt.read_text() == _destination(project)


class Publications:
    def __init__(self, project: Project) -> None:
        self._project, self._protocols, self._chains = project, read_splits(project), Chains(project)
        self._rows = read_rows(project)
        self._folders = {run: folder for run, folder in read_runs(project, EXPERTS, STACKS).items() if run.model}
        self._runs = {(run.protocol, run.method, run.seed): run for run in self._folders}
        self._revision = {
            "mlflow.source.git.commit": git.commit(project.root),
            "git.dirty": str(git.is_dirty(project.root)),
        }
        self.made: dict[Run, Publication] = {}
        """Each comes after those that it builds on."""
        for run in self._folders:
            self._key(run)

    def _key(self, run: Run) -> str:
        if run not in self.made:
            self.made[run] = self._describe(run)
        return self.made[run].key

    def _describe(self, run: Run) -> "Publication":
        from facepad.reporting.tracking import Publication

        project, row, fitted = self._project, self._rows[run.protocol, run.method], self._folders[run.fitted]
        record = Record.load(fitted)
        # An out-of-fold stacker has experts of its own, which only its lineage lists.
        shared = [] if record.parts else record.builds_on
        experts = {name: self._key(self._runs[run.base_protocol, name, run.seed]) for name in shared}
        training = read_json(fitted / "training.json") if (fitted / "training.json").exists() else {}
        curves = training.pop("curves", [])
        metrics = {re.sub(r"[^\w.-]", "_", name): value for name, value in flatten(row.seeds[str(run.seed)]).items()}
        identity = {"protocol": run.protocol, "method": run.method, "seed": run.seed}
        scores = [self._folders[run] / f"{split}.csv" for split in SCORED]
        report = [project.reports / name for name in (*REPORT, f"plots/{run.protocol}.png")]
        return Publication(
            key=digest(identity, run.outputs, row.videos_digest, metrics, list(map(sha256, scores)), experts),
            name=run.name,
            params=identity | flatten(record.recipe["settings"] | project.params.model_dump(include=SHARED_SECTIONS)),
            metrics=metrics,
            curves=curves,
            tags=self._revision
            | {"dataset.digest": row.videos_digest, "data": row.data, "departures": row.departures}
            | {"model": run.model, **{name: str(value) for name, value in training.items()}}
            | flatten({"made_by": record.recipe["made_by"]}),
            experts=experts,
            datasets={
                split: (f"{run.base_protocol}.{split}", videos_digest({split: videos}))
                for split, videos in self._protocols[run.base_protocol].items()
            },
            files=dict.fromkeys(scores, "scores")
            | dict.fromkeys(report, "report")
            | dict.fromkeys(sorted(fitted.glob("*.json")), "model")
            | dict.fromkeys(sorted((project.root / SETTINGS).iterdir()), "settings"),
            lineage=lambda: json.dumps(steps.as_json(self._chains.scores(run))),
        )


def to_mlflow(project: Project) -> tuple[str, dict[Run, str], int]:
    """The tracking URI, each run's id there, and how many of them had to be added."""
    from facepad.reporting.tracking import follow_move, publish

    made, experiment = Publications(project).made, project.params.publish.experiment
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        ids, added = publish(uri, None, experiment, list(made.values()))
    else:
        database, artifacts = project.home / DATABASE, project.home / "mlruns"
        uri = f"sqlite:///{os.path.relpath(database)}"
        # Queued experiments share the database, and two that create it at once crash.
        with FileLock(project.home / ".facepad/mlflow.lock"):
            follow_move(database, artifacts)
            ids, added = publish(uri, artifacts, experiment, list(made.values()))
    return uri, {run: ids[publication.key] for run, publication in made.items()}, added


def finish(project: Project) -> None:
    _, ids, added = to_mlflow(project)
    write_text(project.local / "published", _destination(project))
    print(f"MLflow: {added} runs added, {len(ids) - added} already there")

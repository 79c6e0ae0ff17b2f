"""The publish stage: an MLflow run for each protocol, method and seed, made from the files alone."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from facepad.datasets.identities import RunId
from facepad.datasets.videos import BONA_FIDE, SCORED, Video, videos_digest
from facepad.lineage import git, steps
from facepad.lineage.graph import LineageGraph
from facepad.params.section import flatten
from facepad.pipeline.durations import seconds_of
from facepad.pipeline.project import Project
from facepad.pipeline.stage import Stage, State
from facepad.reporting.descriptions import description
from facepad.reporting.markdown import as_text
from facepad.reporting.terminal import headline
from facepad.store.files import write_text
from facepad.store.hashes import sha256
from facepad.store.keys import digest

if TYPE_CHECKING:
    from facepad.reporting.tracking import Publication

DATABASE = "mlflow.db"
SHARED_SECTIONS = {"splits", "movement", "extract", "align", "flow", "train", "evaluate"}
REPORT = ("leaderboard.md", "leaderboard.csv", "leaderboard.tex", "report.html")


class PublishStage(Stage):
    """Adds to MLflow the runs that it lacks."""

    name = "publish"

    def settings(self, project: Project) -> dict[str, Any]:
        return {"publish": project.params.publish}

    def finish(self, project: Project, state: State) -> None:
        _, ids, added = to_mlflow(project)
        write_text(project.local / "published", _destination(project))
        print(f"MLflow: {added} runs added, {len(ids) - added} already there")
        print(headline(list(project.results.rows.values()), project.reports))

    def presence(self, project: Project) -> str | None:
        receipt = project.local / "published"
        return "published" if receipt.exists() and receipt.read_text() == _destination(project) else None


def local_uri(home: Path) -> str:
    """The tracking URI of a project's own database."""
    return f"sqlite:///{os.path.relpath(home / DATABASE)}"


def _destination(project: Project) -> str:
    """A digest of the tracking server, or of the local database and its place. It shows no credentials."""
    database = project.home / DATABASE
    return digest(os.environ.get("MLFLOW_TRACKING_URI") or (database, database.exists() and database.stat().st_ino))


class Publications:
    """Describes each run as MLflow will have it."""

    def __init__(self, project: Project) -> None:
        self._project, self._graph = project, LineageGraph(project.results)
        self._revision = {
            "mlflow.source.git.commit": git.commit(project.root),
            # MLflow shows the commit only beside a source.
            "mlflow.source.name": project.home.name,
            "mlflow.source.type": "PROJECT",
            "git.dirty": str(git.is_dirty(project.root)),
        }
        self.made: dict[RunId, Publication] = {}
        """Each comes after those that it builds on."""
        for row in project.results.rows.values():
            for run in row.runs:
                self._key(run)

    def _key(self, run: RunId) -> str:
        if run not in self.made:
            self.made[run] = self._describe(run)
        return self.made[run].key

    def _describe(self, run: RunId) -> Publication:
        from facepad.reporting.tracking import Publication

        project, results = self._project, self._project.results
        row, record, entries = results.row_of(run), results.record(run), results.runs[run]
        # An out-of-fold stacker has experts of its own, which only its lineage lists.
        experts = {branch.method: self._key(branch) for branch in results.branches(run) if not branch.protocol.inner}
        training = results.document(run, "training.json")
        curves = training.pop("curves", [])
        metrics = {re.sub(r"[^\w.-]", "_", name): value for name, value in flatten(results.metrics(run)).items()}
        identity = {"protocol": str(run.protocol), "method": run.method, "seed": run.seed}
        scores = [results.folder_of(run) / f"{split}.csv" for split in SCORED]
        report = [project.reports / name for name in (*REPORT, f"plots/{run.protocol}.png")]
        splits = {name: its for name, its in results.index.splits[run.protocol.name].items() if its}
        hashes = list(map(sha256, scores))
        notes = {name: text for name, text in {"caveats": row.caveat, "note": row.note}.items() if text}
        return Publication(
            key=digest(identity, entries.outputs, row.videos_digest, metrics, hashes, experts, notes),
            name=str(run),
            params=identity | flatten(record.spec["settings"] | project.params.model_dump(include=SHARED_SECTIONS)),
            metrics=metrics,
            curves=curves,
            tags=self._revision
            | {"dataset.digest": row.videos_digest, "data": row.data, "departures": row.departures}
            | notes
            | {"model": entries.model, **{name: str(value) for name, value in training.items()}}
            | flatten({"made_by": record.spec["made_by"]}),
            experts=experts,
            datasets={
                name: (f"{run.protocol.name}.{name}", videos_digest({name: its}), _counts(its))
                for name, its in splits.items()
            },
            subjects={name: sorted({f"{v.dataset}/{v.subject}" for v in its}) for name, its in splits.items()},
            files=dict.fromkeys(scores, "scores")
            | dict.fromkeys(report, "report")
            | dict.fromkeys(sorted(results.folder_of(run.fitted).glob("*.json")), "model")
            | dict.fromkeys(sorted((results.folder / "settings").iterdir()), "settings"),
            lineage=lambda: json.dumps(steps.as_json(self._graph.of_run(run))),
            about=as_text(description(results.methods[run.method])),
            seconds=seconds_of(project.store, entries.model) or 0,
        )


def _counts(videos: list[Video]) -> dict[str, int]:
    """A split's profile. MLflow shows `num_rows` as its size."""
    live, subjects = sum(v.label == BONA_FIDE for v in videos), len({(v.dataset, v.subject) for v in videos})
    return {"num_rows": len(videos), "bona_fide": live, "attacks": len(videos) - live, "subjects": subjects}


def to_mlflow(project: Project) -> tuple[str, dict[RunId, str], int]:
    """Publishes the results. Returns the tracking URI, each run's id there, and how many had to be added."""
    from facepad.reporting.connection import without_credentials
    from facepad.reporting.tracking import publish

    made, experiment = Publications(project).made, project.params.publish.experiment
    sweep = os.environ.get("DVC_EXP_NAME", "")
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        print(f"MLflow: publishing to {without_credentials(uri)}", flush=True)
        ids, added = publish(uri, None, experiment, list(made.values()), sweep)
    else:
        uri = local_uri(project.home)
        # Queued experiments share the database, and only one may move its runs after the project has moved.
        with FileLock(project.home / ".facepad/mlflow.lock"):
            ids, added = publish(uri, project.home / "mlruns", experiment, list(made.values()), sweep)
    return uri, {run: ids[publication.key] for run, publication in made.items()}, added

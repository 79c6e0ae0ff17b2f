"""The publish stage: an MLflow run for each protocol, method and seed, made from the files alone."""

import os
import re
from typing import Any

from facepad.evaluation.rows import load_rows
from facepad.lineage import git
from facepad.methods import resolve_methods
from facepad.params.section import flatten
from facepad.pipeline import evaluate
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import SETTINGS, Project
from facepad.pipeline.runs import EXPERTS, SCORED, STACKS, read_runs, videos_digest
from facepad.store.files import read_json, write_text
from facepad.store.hashes import sha256
from facepad.store.keys import digest

DATABASE = "mlflow.db"
SHARED_SECTIONS = {"splits", "movement", "extract", "align", "flow", "train", "evaluate"}


def settings(project: Project) -> dict[str, Any]:
    return {"publish": project.params.publish}


def _destination(project: Project) -> str:
    """Changes with the tracking server, or when the local database is replaced. It shows no credentials."""
    database = project.root / DATABASE
    return digest(os.environ.get("MLFLOW_TRACKING_URI") or (database.exists() and database.stat().st_ino))


def is_published(project: Project) -> bool:
    receipt = project.local / "published"
    return receipt.exists() and receipt.read_text() == _destination(project)


def finish(project: Project) -> None:
    from facepad.reporting.tracking import Publication, publish

    params, methods, protocols = project.params, resolve_methods(project.params), read_splits(project)
    rows = {(row.protocol, row.method): row for row in load_rows(project.results / evaluate.ROWS)}
    runs = read_runs(project, EXPERTS, STACKS)
    revision = {
        "mlflow.source.git.commit": git.commit(project.root),
        "git.dirty": str(git.is_dirty(project.root)),
    }
    publications = []
    for run, folder in runs.items():
        if not run.model:
            continue
        row, fitted = rows[run.protocol, run.method], runs[run.fitted]
        training = read_json(fitted / "training.json") if (fitted / "training.json").exists() else {}
        curves = training.pop("curves", [])
        metrics = {re.sub(r"[^\w.-]", "_", name): value for name, value in flatten(row.seeds[str(run.seed)]).items()}
        identity = {"protocol": run.protocol, "method": run.method, "seed": run.seed}
        scores = [folder / f"{split}.csv" for split in SCORED]
        report = [project.reports / name for name in ("leaderboard.md", "leaderboard.csv", f"plots/{run.protocol}.png")]
        publications.append(
            Publication(
                key=digest(identity, run.outputs, row.videos_digest, metrics, list(map(sha256, scores))),
                name=run.name,
                params=identity
                | flatten(methods[run.method].model_dump() | params.model_dump(include=SHARED_SECTIONS)),
                metrics=metrics,
                curves=curves,
                tags=revision
                | {"dataset.digest": row.videos_digest, "data": row.data, "departures": row.departures}
                | {"model": run.model, **{name: str(value) for name, value in training.items()}},
                datasets={
                    split: (f"{run.base_protocol}.{split}", videos_digest({split: videos}))
                    for split, videos in protocols[run.base_protocol].items()
                },
                files=dict.fromkeys(scores, "scores")
                | dict.fromkeys(report, "report")
                | dict.fromkeys(fitted.glob("*.json"), "model")
                | dict.fromkeys(sorted((project.root / SETTINGS).iterdir()), "settings"),
            )
        )
    remote = os.environ.get("MLFLOW_TRACKING_URI")
    uri, artifacts = (remote, None) if remote else (f"sqlite:///{DATABASE}", project.root / "mlruns")
    added = publish(uri, artifacts, params.publish.experiment, publications)
    write_text(project.local / "published", _destination(project))
    print(f"MLflow: {added} runs added, {len(publications) - added} already there")

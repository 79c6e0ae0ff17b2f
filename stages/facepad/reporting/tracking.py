"""Writes runs to MLflow, each at most once."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, ViewType
from mlflow.exceptions import MlflowException

from facepad.errors import FacepadError

KEY = "facepad.key"


@dataclass(frozen=True)
class Publication:
    key: str
    """A digest of the result. A finished run with this tag is not written again."""
    name: str
    params: dict[str, Any]
    metrics: dict[str, float]
    curves: list[dict[str, float]]
    tags: dict[str, str]
    experts: dict[str, str]
    """The key of each earlier publication that it builds on."""
    datasets: dict[str, tuple[str, str]]
    """For each split, a name and a digest."""
    files: dict[Path, str]
    """Each file, and its folder among the run's artifacts."""
    lineage: Callable[[], str]


def follow_move(database: Path, artifacts: Path) -> None:
    """MLflow keeps the absolute path of local artifacts, and has no call that changes it after a move."""
    if not database.exists():
        return
    places = {"new": artifacts.as_uri()}
    with closing(sqlite3.connect(database)) as connection, connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        ours = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE 'file:%/mlruns'"
        for (places["old"],) in connection.execute(ours).fetchall():
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                moved = f"{column} = :new || substr({column}, length(:old) + 1)"
                connection.execute(f"UPDATE {table} SET {moved} WHERE instr({column}, :old) = 1", places)


def publish(
    uri: str, artifacts: Path | None, experiment: str, publications: list[Publication]
) -> tuple[dict[str, str], int]:
    """Returns each key's run id, and how many runs were added."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    try:
        client = MlflowClient(uri)
        experiment_id = _experiment(client, experiment, artifacts)
        finished = _finished(client, experiment_id)
        new = [publication for publication in publications if publication.key not in finished]
        for publication in new:
            links = {f"expert.{name.replace('+', '_')}": finished[key] for name, key in publication.experts.items()}
            finished[publication.key] = _log(client, experiment_id, publication, links)
    except MlflowException as error:
        raise FacepadError(f"MLflow: {error.message}") from None
    return finished, len(new)


def _experiment(client: MlflowClient, name: str, artifacts: Path | None) -> str:
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, artifacts.as_uri() if artifacts else None)
    if experiment.lifecycle_stage == "deleted":
        raise FacepadError(f"MLflow's experiment '{name}' is deleted: restore it, or change publish.experiment")
    return experiment.experiment_id


def _finished(client: MlflowClient, experiment_id: str) -> dict[str, str]:
    """The id of each finished run, by its key."""
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs([experiment_id], f"tags.`{KEY}` != ''", ViewType.ACTIVE_ONLY, page_token=token)
        runs += page
        if not (token := page.token):
            break
    return {run.data.tags[KEY]: run.info.run_id for run in runs if run.info.status == "FINISHED"}


def _log(client: MlflowClient, experiment_id: str, publication: Publication, links: dict[str, str]) -> str:
    # A crash may have left this run half written.
    for unfinished in client.search_runs([experiment_id], f"tags.`{KEY}` = '{publication.key}'"):
        client.delete_run(unfinished.info.run_id)
    tags = publication.tags | links | {KEY: publication.key}
    run_id = client.create_run(experiment_id, tags=tags, run_name=publication.name).info.run_id
    now = int(time.time() * 1000)
    metrics = [Metric(name, value, now, 0) for name, value in publication.metrics.items()]
    for epoch, point in enumerate(publication.curves, 1):
        metrics += [Metric(name, value, now, epoch) for name, value in point.items()]
    client.log_batch(run_id, metrics, [Param(name, str(value)) for name, value in publication.params.items()])
    inputs = [
        DatasetInput(Dataset(name, digest, "code", json.dumps({"tags": {}})), [InputTag("mlflow.data.context", split)])
        for split, (name, digest) in publication.datasets.items()
    ]
    client.log_inputs(run_id, inputs)
    for path, folder in publication.files.items():
        client.log_artifact(run_id, str(path), folder)
    client.log_text(run_id, publication.lineage(), "lineage.json")
    client.set_terminated(run_id)
    return run_id

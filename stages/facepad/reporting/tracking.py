"""Writes runs to MLflow, each at most once. No run that holds anything is ever deleted."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run
from mlflow.exceptions import MlflowException

from facepad.errors import FacepadError
from facepad.reporting.connection import connected, runs_of

KEY = "facepad.key"
SWEEP = "dvc.experiments"
"""The tag that lists the DVC experiments that gave a run's result."""
NOTE = "mlflow.note.content"
CONTEXT = "mlflow.data.context"
SUBJECTS = "subjects.json"
LINEAGE = "lineage.json"
"""The artifact that is written last."""
CONFLICTS = ("BAD_REQUEST", "INVALID_PARAMETER_VALUE", "RESOURCE_ALREADY_EXISTS")
RETRIES = 3


@dataclass(frozen=True)
class Publication:
    """All that one MLflow run holds."""

    key: str
    """A digest of the result. A whole run with this tag is not written again."""
    name: str
    params: dict[str, Any]
    metrics: dict[str, float]
    curves: list[dict[str, float]]
    tags: dict[str, str]
    experts: dict[str, str]
    """The key of each earlier publication that it builds on."""
    datasets: dict[str, tuple[str, str, dict[str, int]]]
    """For each split, a name, a digest, and its counts."""
    subjects: dict[str, list[str]]
    """For each split, as DATASET/SUBJECT."""
    files: dict[Path, str]
    """Each file, and its folder among the run's artifacts."""
    lineage: Callable[[], str]
    about: str = ""
    """What the method is, as Markdown."""
    seconds: float = 0
    """How long it took to fit, which MLflow shows as the run's duration."""


def publish(
    uri: str, artifacts: Path | None, experiment: str, publications: list[Publication], dvc_experiment: str = ""
) -> tuple[dict[str, str], int]:
    """Adds the runs that the experiment lacks. Returns each key's run id, and how many were added."""
    with connected(uri) as client:
        experiment_id = _experiment(client, experiment, artifacts)
        wanted = {publication.key for publication in publications}
        runs = [run for run in runs_of(client, experiment_id) if run.data.tags.get(KEY) in wanted]
        whole = {run.data.tags[KEY]: run.info.run_id for run in runs if _is_whole(client, run)}
        new = [publication for publication in publications if publication.key not in whole]
        for publication in new:
            links = {f"expert.{name.replace('+', '_')}": whole[key] for name, key in publication.experts.items()}
            links[NOTE] = _note(publication, experiment_id, whole)
            whole[publication.key] = _log(client, experiment_id, publication, links)
        for run_id in whole.values() if dvc_experiment else []:
            names = client.get_run(run_id).data.tags.get(SWEEP, "").split()
            client.set_tag(run_id, SWEEP, " ".join(dict.fromkeys([*names, dvc_experiment])))
    return whole, len(new)


def _note(publication: Publication, experiment_id: str, ids: dict[str, str]) -> str:
    """The description on a run's page, with links to those of its experts."""
    links = [f"[{name}](#/experiments/{experiment_id}/runs/{ids[key]})" for name, key in publication.experts.items()]
    return publication.about + (f" It builds on {', '.join(links)}." if links else "")


def _is_whole(client: MlflowClient, run: Run) -> bool:
    """Whether it was written to the end. Its status cannot tell, because anyone may resume it and then fail."""
    return run.info.status == "FINISHED" or LINEAGE in [each.path for each in client.list_artifacts(run.info.run_id)]


def _experiment(client: MlflowClient, name: str, artifacts: Path | None) -> str:
    """The id of the experiment with this name, whose artifacts go to this folder if one is given."""
    experiment, location = client.get_experiment_by_name(name), artifacts.as_uri() if artifacts else None
    if experiment is None:
        try:
            return client.create_experiment(name, location)
        except MlflowException:  # Another publisher may just have made it.
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage == "deleted":
        raise FacepadError(f"MLflow's experiment '{name}' is deleted: restore it, or change publish.experiment")
    if (
        not (artifacts and re.fullmatch("file:.*/mlruns", experiment.artifact_location))
        or experiment.artifact_location == location
    ):
        return experiment.experiment_id
    # The project has moved, and MLflow has no call that changes where an experiment's or a run's artifacts are.
    client.rename_experiment(experiment.experiment_id, f"{name} (before move {experiment.experiment_id})")
    experiment_id = client.create_experiment(name, location)
    _copy_runs(client, experiment.experiment_id, experiment_id, artifacts)
    return experiment_id


def _copy_runs(client: MlflowClient, old_experiment: str, experiment_id: str, artifacts: Path) -> None:
    """Copies the runs, oldest first, with the artifacts that came along in the project's folder."""
    ids: dict[str, str] = {}
    for run in reversed(runs_of(client, old_experiment)):
        old, tags = run.info.run_id, {name: ids.get(value, value) for name, value in run.data.tags.items()}
        for before, now in ids.items() if NOTE in tags else []:
            tags[NOTE] = tags[NOTE].replace(f"/{old_experiment}/runs/{before}", f"/{experiment_id}/runs/{now}")
        ids[old] = client.create_run(experiment_id, run.info.start_time, tags).info.run_id
        metrics = [point for name in run.data.metrics for point in client.get_metric_history(old, name)]
        client.log_batch(ids[old], metrics, [Param(*pair) for pair in run.data.params.items()])
        client.log_inputs(ids[old], run.inputs.dataset_inputs if run.inputs else [])
        if (folder := artifacts / old / "artifacts").is_dir():
            client.log_artifacts(ids[old], str(folder))
        client.set_terminated(ids[old], run.info.status, run.info.end_time)


def _begin(client: MlflowClient, experiment_id: str, publication: Publication, links: dict[str, str]) -> Run:
    """The oldest run with this key, or a new one. A crash or another publisher may have written part of it."""
    query = f"tags.`{KEY}` = '{publication.key}'"
    if begun := runs_of(client, experiment_id, query):
        return begun[-1]
    tags = publication.tags | links | {KEY: publication.key}
    own = client.create_run(experiment_id, tags=tags, run_name=publication.name)
    oldest = runs_of(client, experiment_id, query)[-1]
    if oldest.info.run_id != own.info.run_id:  # Another publisher was quicker, and ours is still empty.
        client.delete_run(own.info.run_id)
    return oldest


def _log(client: MlflowClient, experiment_id: str, publication: Publication, links: dict[str, str]) -> str:
    """Writes the run. Of two publishers that insert the same row at once, one fails, and then finds it there."""
    for _ in range(RETRIES):
        try:
            return _write(client, _begin(client, experiment_id, publication, links), publication)
        except MlflowException as error:
            if error.error_code not in CONFLICTS:
                raise
    return _write(client, _begin(client, experiment_id, publication, links), publication)


def _write(client: MlflowClient, run: Run, publication: Publication) -> str:
    """Adds what the run lacks. Metrics bear the run's own time, so that MLflow keeps one of each."""
    run_id, start = run.info.run_id, run.info.start_time
    metrics = [Metric(name, value, start, 0) for name, value in publication.metrics.items()]
    for epoch, point in enumerate(publication.curves, 1):
        metrics += [Metric(name, value, start, epoch) for name, value in point.items()]
    params = [Param(name, str(value)) for name, value in publication.params.items() if name not in run.data.params]
    client.log_batch(run_id, metrics, params)
    source = json.dumps({"tags": {}})
    inputs = [
        DatasetInput(Dataset(name, digest, "code", source, profile=json.dumps(counts)), [InputTag(CONTEXT, split)])
        for split, (name, digest, counts) in publication.datasets.items()
    ]
    client.log_inputs(run_id, inputs)
    for path, folder in publication.files.items():
        client.log_artifact(run_id, str(path), folder)
    client.log_dict(run_id, publication.subjects, SUBJECTS)
    client.log_text(run_id, publication.lineage(), LINEAGE)
    client.set_terminated(run_id, end_time=start + max(round(1000 * publication.seconds), 1))
    return run_id

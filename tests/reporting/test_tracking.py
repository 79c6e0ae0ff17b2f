"""Faults of publishing, with real MLflow on files and on this machine's loopback."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType
from sqlalchemy import Engine, event

from facepad.errors import FacepadError
from facepad.pipeline.publish import Publications
from facepad.reporting.connection import connected, is_made
from facepad.reporting.tracking import Publication, publish

RUN = Publication(
    key="a",
    name="mine/lbp/seed0",
    params={"seed": 0},
    metrics={"hter": 0.25},
    curves=[{"loss": 2.0}, {"loss": 1.0}],
    tags={},
    experts={},
    datasets={"test": ("mine.test", "123", {"num_rows": 7})},
    subjects={"test": ["mine/1"]},
    files={},
    lineage=lambda: "{}",
)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):
        yield


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """A database whose first making was interrupted between two of its migrations."""
    database, statements = tmp_path_factory.mktemp("mlflow") / "mlflow.db", []

    def interrupt(connection, cursor, statement, *_):
        statements.append(statement)
        if sum(each.strip().startswith("CREATE TABLE") for each in statements) == 12:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt), connected(f"sqlite:///{database}"):
            pass
    finally:
        event.remove(Engine, "after_cursor_execute", interrupt)
    assert not database.exists()
    # This is what such a break used to leave.
    with closing(sqlite3.connect(database)) as broken:
        broken.execute("CREATE TABLE latest_metrics (key)")
    with connected(f"sqlite:///{database}"):
        return database


@pytest.fixture
def uri(empty, tmp_path):
    return f"sqlite:///{shutil.copy(empty, tmp_path)}"


def runs(uri, view=ViewType.ALL):
    client = MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name("facepad").experiment_id], run_view_type=view)


def test_a_database_is_made_after_a_break_and_one_with_any_row_is_left_alone(uri, tmp_path):
    assert publish(uri, tmp_path / "mlruns", "facepad", [RUN])[1] == 1
    with closing(sqlite3.connect(tmp_path / "own.db")) as own:
        own.executescript("CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine')")
    assert is_made(tmp_path / "own.db")
    (tmp_path / "text.db").write_text("not a database, but somebody's file")
    with pytest.raises(FacepadError, match="not a database"):
        publish("sqlite:///text.db", None, "facepad", [RUN])


@pytest.mark.parametrize("status", ["RUNNING", "KILLED", "FAILED"])
def test_a_measured_run_stays_whatever_becomes_of_its_status(uri, tmp_path, status):
    ids, _ = publish(uri, tmp_path / "mlruns", "facepad", [RUN])
    MlflowClient(uri).update_run(ids["a"], status)
    assert publish(uri, tmp_path / "mlruns", "facepad", [RUN]) == (ids, 0)
    assert [(run.info.lifecycle_stage, run.info.status) for run in runs(uri)] == [("active", status)]


def test_a_second_publisher_finishes_the_run_that_the_first_is_writing(uri, tmp_path):
    second = []

    def meanwhile():
        second.append(publish(uri, tmp_path / "mlruns", "facepad", [replace(RUN, params={"seed": 0, "more": 1})])[0])
        return "{}"

    assert [publish(uri, tmp_path / "mlruns", "facepad", [replace(RUN, lineage=meanwhile)])[0]] == second
    (run,) = runs(uri)
    assert (run.info.lifecycle_stage, run.info.status, len(run.inputs.dataset_inputs)) == ("active", "FINISHED", 1)
    assert [point.value for point in MlflowClient(uri).get_metric_history(run.info.run_id, "loss")] == [2, 1]


def test_publishers_that_race_all_end_with_whole_runs(uri, tmp_path):
    many = [replace(RUN, key=key) for key in "abcd"]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: publish(uri, tmp_path / "mlruns", "facepad", many)[0], range(3)))
    finished = {run.info.run_id for run in runs(uri, ViewType.ACTIVE_ONLY) if run.info.status == "FINISHED"}
    assert {each for ids in answers for each in ids.values()} == finished
    assert not any(run.data.metrics for run in runs(uri, ViewType.DELETED_ONLY))


def test_a_server_that_is_down_is_named_without_its_password():
    os.environ["MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR"] = os.environ["MLFLOW_HTTP_REQUEST_BACKOFF_JITTER"] = "0"
    os.environ["no_proxy"] = "127.0.0.1"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(FacepadError, match=f"MLflow at http://{place}: the server does not answer") as caught:
            publish(f"http://me:secret@{place}", None, "facepad", [RUN])
    assert "secret" not in str(caught.value)


def test_an_s3_artifact_root_names_the_package_that_it_needs(uri, monkeypatch):
    for name in ("boto3", "botocore"):  # Absent even where they are installed, so nothing is sent.
        monkeypatch.setitem(sys.modules, name, None)
    MlflowClient(uri).create_experiment("facepad", "s3://bucket/runs")
    with pytest.raises(FacepadError, match="pip install boto3"):
        publish(uri, None, "facepad", [RUN])


@pytest.mark.slow
def test_a_real_server_gets_source_links_counts_and_the_time_to_fit(invented, empty, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shutil.copy(empty, tmp_path / "server.db")
    options = ["--backend-store-uri=sqlite:///server.db", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    os.environ.update(no_proxy="127.0.0.1", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with (tmp_path / "log").open("w") as log:
        command = [sys.executable, "-m", "mlflow", "server", *options]
        server = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        while "startup complete" not in (tmp_path / "log").read_text():
            assert server.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.2)
        made = {str(run): its for run, its in Publications(invented).made.items()}
        wanted = [replace(made[f"_mine/{name}/seed1"], seconds=75) for name in ("gcn", "other", "stack")]
        ids, added = publish(uri := f"http://127.0.0.1:{port}", None, "facepad", wanted)
        run = (client := MlflowClient(uri)).get_run(ids[wanted[-1].key])
        assert (added, publish(uri, None, "facepad", wanted)[1]) == (3, 0)
        assert "report/report.html" in [each.path for each in client.list_artifacts(run.info.run_id, "report")]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    tags, page = run.data.tags, f"#/experiments/{run.info.experiment_id}/runs/{ids[wanted[0].key]}"
    assert tags["mlflow.source.name"] == invented.root.name and f"[gcn]({page})" in tags["mlflow.note.content"]
    assert run.info.end_time - run.info.start_time == 75_000
    counts = {each.tags[0].value: json.loads(each.dataset.profile)["num_rows"] for each in run.inputs.dataset_inputs}
    assert counts == invented.results.rows["_mine", "stack"].videos

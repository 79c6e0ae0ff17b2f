"""With a mock nvidia-smi: no test here touches a GPU."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cluster.slurm import wait_for
from lab import METHODS
from ruamel.yaml import YAML

from facepad.cli.jobs import write_job
from facepad.pipeline.work import Call, Work
from facepad.store import weights

CARDS = ["GPU-aa11", "GPU-ab22", "GPU-cc33"]
JOB = """
import sys
from pathlib import Path
from facepad.cli.cards import using
from facepad.cli.jobs import run_job
with using("claim"):
    run_job(Path(sys.argv[1]), Path(sys.argv[1]).with_suffix(".done"))
"""


@pytest.fixture
def machine(tmp_path):
    """The variables of a machine with three cards."""
    mock = tmp_path / "bin/nvidia-smi"
    mock.parent.mkdir()
    mock.write_text("#!/bin/sh\n" + "".join(f"echo '{index}, {uuid}'\n" for index, uuid in enumerate(CARDS)))
    mock.chmod(0o755)
    path = os.pathsep.join([str(mock.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"PATH": path, "XDG_CACHE_HOME": str(tmp_path), "FACEPAD_WEIGHTS": str(weights.folder())}


@pytest.fixture
def start(machine, tmp_path):
    """Starts a job of one call, as any of a user's projects would."""
    started = []

    def start(name, visible, *call):
        job = tmp_path / f"{name}.job"
        write_job(job, [Work("a training", [Call(*call, [tmp_path / "never"])], gpu=True)])
        variables = os.environ | machine | {"CUDA_VISIBLE_DEVICES": visible}
        with (log := job.with_suffix(".log")).open("w") as file:
            started.append(subprocess.Popen([sys.executable, "-c", JOB, job], env=variables, stdout=file, stderr=file))
        wait_for(lambda: log.read_text().endswith("\n"), f"{name} to start")
        return started[-1], log

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        (None, CARDS),
        ("", []),
        ("-1", []),
        ("2, 0", [CARDS[2], CARDS[0]]),
        ("1,7,0", [CARDS[1]]),
        ("GPU-c,2", [CARDS[2]]),
        ("GPU-a", []),
        ("MIG-x,MIG-y", ["MIG-x", "MIG-y"]),
    ],
)
def test_only_visible_cards_are_used(machine, shell, visible, expected):
    setting = "-uCUDA_VISIBLE_DEVICES" if visible is None else f"CUDA_VISIBLE_DEVICES={visible}"
    code = "from facepad.cli.cards import visible_cards; print(*visible_cards())"
    assert shell("env", setting, sys.executable, "-c", code, **machine).split() == expected


def test_a_card_takes_one_job_at_a_time_and_is_freed_by_a_crash(start):
    sleep = ("time", "sleep", (600,))
    _, first = start("first", "0,2", *sleep)
    holder, second = start("second", "0,2", *sleep)
    _, third = start("third", "GPU-cc", *sleep)
    assert f"GPU: {CARDS[0]}\n" in first.read_text()
    assert f"GPU: {CARDS[2]}\n" in second.read_text()
    assert third.read_text() == "waiting for a free GPU\n"
    holder.kill()
    wait_for(lambda: f"GPU: {CARDS[2]}\n" in third.read_text(), "the freed card", 30)


@pytest.mark.parametrize("call", [("signal", "raise_signal", (signal.SIGTERM,)), ("sys", "exit", ())])
def test_a_stopped_job_fails_even_if_it_is_told_to_exit_0_as_lightning_does(start, call):
    process, log = start("stopped", "0", *call)
    assert process.wait() == 1
    assert log.read_text().endswith("a training: stopped by SIGTERM before it had finished\n")
    assert not log.with_suffix(".done").exists()


def test_jobs_share_a_queue_and_do_each_shard_once(tmp_path):
    """Making a folder twice would be reported as a failure."""
    jobs, made = [tmp_path / f"cpu{number}.job" for number in range(4)], tmp_path / "made"
    made.mkdir()
    queued = [tmp_path / f"shard{number}" for number in range(200)]
    for path in jobs + queued:
        work = Work("a folder", [Call("os", "mkdir", (made / path.stem,), [tmp_path / "never"])])
        write_job(path, [work], queued if path in jobs else ())
    code = JOB.replace('"claim"', '"hide"')
    processes = [subprocess.Popen([sys.executable, "-c", code, job], stdout=subprocess.DEVNULL) for job in jobs]
    assert [process.wait() for process in processes] == [0] * 4 and len(list(made.iterdir())) == 204
    assert {job.with_suffix(".done").read_text().strip() for job in jobs} == {"[]"}


def test_networks_are_spread_over_the_cards_and_other_work_gets_none(built, machine, tmp_path):
    lab = built.copy(tmp_path / "lab")
    lab.set(methods={"gcn": METHODS["gcn"], "color_lbp": {}}, seeds=[1, 2])
    profile = lab.root / "workflow/profiles/default/config.yaml"
    YAML().dump(YAML().load(profile) | {"cores": 2}, profile)
    lab.repro("train", CUDA_VISIBLE_DEVICES="1,2", **machine)
    logs = {log.stem: log.read_text().splitlines() for log in (lab.root / ".facepad/jobs/train").glob("*.log")}
    assert sorted(logs[job][0] for job in ("gpu0", "gpu1")) == [f"threads: 1, GPU: {card}" for card in CARDS[1:]]
    assert logs["0"][0] == "threads: 1, GPU: none"
    assert "color_lbp" in logs["0"][1]

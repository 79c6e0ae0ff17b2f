"""With a mock nvidia-smi: no test here touches a GPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from defaults import GPUS
from end_to_end.slurm import wait_for

from facepad.pipeline.failures import Failure, describe
from facepad.pipeline.jobs import Job, Receipt

JOB = """
import signal, sys, time
from pkgutil import resolve_name
from pathlib import Path
from facepad.cli.main import main
from facepad.pipeline import jobs, stage
from facepad.store import weights

class Mine(stage.Stage):
    name, settings, finish = "mine", None, None

    def tasks(self, project, state, only):
        gpu = "network" in sys.argv[2]
        return [stage.Task("a", "a training", "mine", lambda: eval(*only), ["models/never"], gpu=gpu)]

jobs.STAGES["mine"] = Mine()
main()
"""


@pytest.fixture
def start(machine, tmp_path):
    """Starts a job of one expression, as any of a user's projects would."""
    (tmp_path / "results/settings").mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "params.yaml", tmp_path / "results/settings")
    started = []

    def start(name, visible, expression, **more):
        Job("mine", [expression]).save(job := tmp_path / f"{name}.done")
        command = [sys.executable, "-c", JOB, "job", job, "--gpu=claim"]
        variables = os.environ | machine | {"CUDA_VISIBLE_DEVICES": visible} | more
        with (log := job.with_suffix(".log")).open("w") as file:
            started.append(subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=file, stderr=file))
        wait_for(lambda: log.read_text().endswith("\n"), f"{name} to start")
        return started[-1], log

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        (None, GPUS),
        ("", []),
        ("-1", []),
        ("2, 0", [GPUS[2], GPUS[0]]),
        ("1,7,0", [GPUS[1]]),
        ("GPU-c,2", [GPUS[2]]),
        ("GPU-a", []),
        ("MIG-x,MIG-y", ["MIG-x", "MIG-y"]),
    ],
)
def test_only_visible_gpus_are_used(machine, shell, visible, expected):
    setting = "-uCUDA_VISIBLE_DEVICES" if visible is None else f"CUDA_VISIBLE_DEVICES={visible}"
    code = "from facepad.pipeline.gpus import visible_gpus; print(*visible_gpus())"
    assert shell("env", setting, sys.executable, "-c", code, **machine).split() == expected


@pytest.mark.slow
def test_a_gpu_takes_one_job_at_a_time_and_is_freed_by_a_crash(start):
    sleep = "time.sleep(600)"
    _, first = start("first", "0,2", sleep)
    holder, second = start("second", "0,2", sleep)
    _, third = start("third", "GPU-cc", sleep)
    assert f"GPU: {GPUS[0]}\n" in first.read_text()
    assert f"GPU: {GPUS[2]}\n" in second.read_text()
    assert third.read_text() == "waiting for a free GPU\n"
    holder.kill()
    wait_for(lambda: f"GPU: {GPUS[2]}\n" in third.read_text(), "the freed GPU", 30)


@pytest.mark.parametrize("call", ["signal.raise_signal(signal.SIGTERM)", "sys.exit()"])
def test_a_stopped_job_fails_even_if_it_is_told_to_exit_0_as_lightning_does(start, call):
    process, log = start("stopped", "0", call)
    assert process.wait() == 1
    assert log.read_text().endswith("a training: stopped by SIGTERM before it had finished\n")
    assert not log.with_suffix(".done").exists()


def test_a_job_says_that_it_was_interrupted_when_lightning_exits_1_on_ctrl_c(start):
    process, log = start("interrupted", "0", "sys.exit(1)")
    assert process.wait() == 1
    assert log.read_text().endswith("a training: interrupted before it had finished\n")


def failure_of(process, log):
    assert process.wait() == 0, log.read_text()
    (failure,) = Receipt.load(log.with_suffix(".done")).failures
    return failure


@pytest.mark.slow
def test_a_network_whose_gpu_pytorch_cannot_use_is_not_trained(start, tmp_path):
    failure = failure_of(*start("network", "0", "Path('trained').touch()"))
    assert "cannot use the GPU" in failure.cause and "driver 580" in failure.cause
    assert not (tmp_path / "trained").exists()


@pytest.mark.parametrize(
    ("expression", "cause", "blamed"),
    [
        (
            "list(resolve_name('facepad.frames.decoding.decode')(Path('face_landmark.tflite')))",
            "in no known format",
            True,
        ),
        ("weights.mediapipe_file('face_landmark.tflite')", "not the expected file", False),
        ("(_ for _ in ()).throw(OSError(28, 'No space left on device'))", "no room to write", False),
        ("bytes(2**60)", "MemoryError", False),
    ],
)
def test_only_a_fault_of_the_file_is_blamed_on_it(start, tmp_path, expression, cause, blamed):
    (tmp_path / "face_landmark.tflite").write_text("neither weights nor a video")
    (said,) = describe("extract", [failure_of(*start("sample", "0", expression, FACEPAD_WEIGHTS=str(tmp_path)))])
    assert cause in said and ("exclude" in said) == blamed


def test_a_shared_cause_is_given_once_and_apart_from_the_bad_files():
    failures = [Failure(f"{n}.jpg", "Permission denied") for n in range(5)] + [Failure("x.mp4", "is cut short", True)]
    bad, other = (message.splitlines()[1:] for message in describe("extract", failures))
    assert bad == ["  x.mp4: is cut short"]
    assert other == ["  0.jpg, 1.jpg, 2.jpg and 2 more: Permission denied"]

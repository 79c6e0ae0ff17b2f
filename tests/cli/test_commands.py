import json
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facepad.methods import resolve_methods
from facepad.params.schema import load_params
from facepad.pipeline.template import CONSTRAINTS


@pytest.mark.slow
def test_inspect_gives_counts_landmarks_and_a_picture(tmp_path, shell, write_video, portrait):
    write_video(tmp_path / "a:b.mp4", [portrait[:300], portrait[:300], np.zeros((300, 320, 3), np.uint8)])
    said = shell("facepad", "inspect", "a:b.mp4", "--json", "--landmarks", "a.npy", "--picture", "a.png", cwd=tmp_path)
    assert json.loads(said) == {
        "frames": 3,
        "width": 320,
        "height": 300,
        "frames_with_face": 2,
        "frames_with_landmarks": 2,
    }
    landmarks = np.load(tmp_path / "a.npy")
    assert landmarks.shape == (3, 468, 2)
    assert np.isnan(landmarks).all(axis=(1, 2)).tolist() == [False, False, True]
    assert Image.open(tmp_path / "a.png").size == (546 + 256, 512)


def test_inspect_names_a_missing_file(tmp_path, shell):
    assert "nothing.mp4: cannot be read" in shell("facepad", "inspect", tmp_path / "nothing.mp4", fails=True)


@pytest.mark.parametrize(
    ("options", "protocols"),
    [
        ([], {"demo": (["demo"], ["demo"])}),
        (["a"], {"a": (["a"], ["a"])}),
        (["a", "b"], {"b_to_a": (["b"], ["a"]), "a_to_b": (["a"], ["b"])}),
        (["a", "b", "c", "--test=b"], {"a+c_to_b": (["a", "c"], ["b"])}),
    ],
)
def test_init_writes_the_protocols_and_commits(tmp_path, shell, options, protocols):
    (tmp_path / "manifest.csv").write_text("path,subject,label\na.mp4,1,live\n")
    arguments = [option if option.startswith("-") else f"--dataset={option}=manifest:." for option in options]
    shell("facepad", "init", "my project", *arguments, cwd=tmp_path)
    params = load_params(tmp_path / "my project/params.yaml")
    assert {name: (p.train, p.test) for name, p in params.protocols.items()} == protocols
    assert params.recipe == ("paper" if options else "quick")
    assert shell("git", "status", "--porcelain", cwd=tmp_path / "my project") == ""


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--dataset=a", "NAME=KIND:PATH"),
        ("--dataset=a=manifets:.", "did you mean 'manifest'"),
        ("--dataset=a=manifest:none.csv", "none.csv: No such file"),
        ("--method=stak", "did you mean 'stack'"),
        ("--test=a", "there are none"),
    ],
)
def test_init_refuses_a_mistake_and_writes_nothing(tmp_path, shell, option, message):
    assert message in shell("facepad", "init", "p", option, cwd=tmp_path, fails=True)
    assert not list(tmp_path.iterdir())


def test_init_without_a_dataset_gives_the_default_experiment(tmp_path, shell):
    shell("facepad", "init", tmp_path)
    made, shipped = load_params(tmp_path / "params.yaml"), load_params(Path(__file__).parents[2] / "params.yaml")
    assert resolve_methods(made) == resolve_methods(shipped)
    assert made.model_dump(exclude={"methods"}) == shipped.model_dump(exclude={"methods"})


def test_init_overwrites_nothing(tmp_path, shell):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already has" in shell("facepad", "init", tmp_path, fails=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_checking_and_planning_load_no_heavy_library(shell):
    code = "import sys, facepad.cli.main, facepad.pipeline.workflow; print(*sys.modules)"
    assert not {"numpy", "cv2", "torch", "numba", "mlflow"} & set(shell(sys.executable, "-c", code).split())


def test_a_new_projects_ci_installs_the_versions_that_are_installed_here(tmp_path, shell):
    shell("facepad", "init", tmp_path)
    pins = dict(line.split("==") for line in shell("git", "show", f"HEAD:{CONSTRAINTS}", cwd=tmp_path).splitlines()[1:])
    assert pins["numpy"] == version("numpy") and pins["llvmlite"] == version("llvmlite") and "facepad" not in pins
    assert CONSTRAINTS in (tmp_path / ".github/workflows/leaderboard.yml").read_text()


@pytest.mark.slow
def test_refresh_brings_an_older_projects_workflow_up_to_date_and_loses_no_edit(tmp_path, shell):
    shell("facepad", "init", tmp_path)
    current = (tmp_path / "dvc.yaml").read_text()
    (tmp_path / "dvc.yaml").write_text(current.replace("      - results/features.csv\n", ""))
    assert "run `facepad refresh`" in shell("facepad", "check", cwd=tmp_path, fails=True)
    assert "Commit these first" in shell("facepad", "refresh", cwd=tmp_path, fails=True)
    shell("git", "-c", "user.name=facepad", "-c", "user.email=facepad@localhost", "commit", "-am", "Edit", cwd=tmp_path)
    (tmp_path / ".github/workflows/leaderboard.yml").unlink()
    assert shell("facepad", "refresh", cwd=tmp_path).split()[-2:] == ["dvc.yaml", ".github/workflows/leaderboard.yml"]
    assert (tmp_path / "dvc.yaml").read_text() == current

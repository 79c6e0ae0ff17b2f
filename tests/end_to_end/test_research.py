"""docs/research.md, as a user follows it: the modules, settings and script are the manual's, word for word."""

import json
import shutil
import sys

import numpy as np
import pytest
from end_to_end.conftest import ROOT, Light, once
from end_to_end.lab import code_blocks, edit, rows
from ruamel.yaml import YAML

import facepad
from facepad.errors import FacepadError

BLOCKS = code_blocks((ROOT / "docs/research.md").read_text("utf-8"))
NET, LIGHTNING, SCRIPT = (text for language, text in BLOCKS if language == "python")
METHODS = {k: v for kind, text in BLOCKS if kind == "yaml" for k, v in YAML(typ="safe").load(text)["methods"].items()}


def write_vendor(lab, live, attack):
    lines = [f"{row['path']},{live if row['label'] == 'live' else attack}" for row in rows(lab.manifest)]
    (lab.root / "vendor.csv").write_text("\n".join(["path,score", *lines, "stray.mp4,0.5\n"]))


@pytest.fixture(scope="session")
def study_template(light_template, tmp_path_factory):
    def build(home):
        lab = light_template.copy(home)
        (lab.root / "my_net.py").write_text(NET)
        (lab.root / "my_lightning.py").write_text(LIGHTNING)
        write_vendor(lab, 0.9, 0.2)
        methods = {name: METHODS[name] for name in ("small", "smoothed", "vendor", "both")}
        lab.set(methods=methods | {name: methods[name] | {"epoch_size": 32} for name in ("small", "smoothed")})
        lab.repro()
        lab.commit()

    return Light(once(tmp_path_factory, "study", build) / "project", light_template.shell)


@pytest.fixture
def study(study_template, tmp_path):
    return study_template.copy(tmp_path / "study")


def test_own_modules_and_outside_scores_are_rows_that_pass_the_audit(study):
    board = {row["method"]: row for row in rows(study.root / "reports/leaderboard.csv")}
    assert float(board["vendor"]["auc"]) == 1 and "1 of its rows is of no sample (stray.mp4)" in board["vendor"]["note"]
    assert {name for name, row in board.items() if "outside the audit's reach" in row["note"]} == {"vendor", "both"}
    assert "vendor is outside the audit's reach" in study.run("facepad", "audit")
    assert "split mine/test" in study.run("facepad", "lineage", "mine", "vendor")


def test_an_own_module_is_exported_and_a_file_of_scores_is_not(study):
    assert "only files of scores" in study.run("facepad", "export", "mine", "both", "out", fails=True)
    study.run("facepad", "export", "mine", "smoothed", "out")
    first = rows(study.root / "results/experts/mine/smoothed/seed0/test.csv")[0]
    command = ["facepad", "predict", "out", study.manifest.parent / first["test_label"].removeprefix("mine/"), "--json"]
    assert "--allow" in study.run(*command, fails=True)
    (verdict,) = json.loads(study.run(*command, "--allow", "my_lightning:Smoothed"))
    assert verdict["score"] == pytest.approx(float(first["score"]), abs=1e-4)
    shutil.rmtree(study.root / "out")
    study.run("facepad", "export", "mine", "smoothed", "out", "--onnx")
    (study.root / "my_lightning.py").unlink()
    # With standard error, where LiteRT would write its banner.
    assert json.loads(study.run("sh", "-c", '"$@" 2>&1', "sh", *command))[0]["score"] == pytest.approx(
        verdict["score"], abs=1e-4
    )


def test_an_edit_to_a_named_file_or_a_module_reruns_what_it_reaches(study):
    write_vendor(study, 0.2, 0.9)
    edit(study.root / "my_lightning.py", "optimizer, 2, 0.5", "optimizer, 1, 0.5")
    plan = study.plan()
    assert "files.vendor.csv" in plan and "the code of my_lightning changed" in plan and "fit small" not in plan
    assert "the train stage's parameters" in study.run("facepad", "audit", fails=True)
    said = study.run("sh", "-c", "dvc repro 2>&1")
    assert "The best on mine (real" in said and f"The report is {study.root / 'reports/report.html'}" in said
    assert said.count("  HTER ") == 3 and "profile" not in said
    assert json.loads((study.root / "reports/metrics/mine/vendor.json").read_text())["auc"] == 0


def test_python_gives_the_score_files_and_the_stores_arrays(study):
    assert "torch.Size([2, 3, 96, 96])" in study.run(sys.executable, "-c", SCRIPT)
    assert (study.root / "scores.png").stat().st_size
    experiment, saved = facepad.Experiment(study.root), rows(study.root / "results/stacks/mine/both/seed0/dev.csv")
    scores = experiment.scores("mine", "both", "dev")
    assert dict(zip(scores["sample"], scores.score, strict=True)) == {r["test_label"]: float(r["score"]) for r in saved}
    assert experiment.leaderboard().hter.tolist() == [
        float(r["hter"]) for r in rows(study.root / "reports/leaderboard.csv")
    ]
    assert experiment.splits("mine").set_index("path").split.to_dict() == {
        r["path"]: r["split"] for r in rows(study.manifest)
    }
    assert len(experiment.samples()) == 12

    view, sample = {"size": 32, "stride": 2}, "dev_bona_fide.mp4"
    arrays = {"crops": experiment.crops(sample, view) / 255, "flow": experiment.flow(sample, view)}
    assert [each.shape for each in arrays.values()] == [(8, 32, 32, 3), (7, 32, 32, 2)]
    arrays = {of: np.moveaxis(its, -1, 1) for of, its in arrays.items()} | {"landmarks": experiment.landmarks(sample)}
    for of, expected in arrays.items():
        dataset = experiment.dataset("mine", "dev", view, of)
        items = [dataset[index] for index in dataset.table.index[dataset.table["sample"] == f"mine/{sample}"]]
        assert np.allclose([tensor for tensor, _ in items], expected) and {label for _, label in items} == {1}
    with pytest.raises(FacepadError, match="did you mean 'train'"):
        experiment.dataset("mine", "training")


def test_a_sweep_pools_seeds_and_names_what_differs(study):
    assert "no finished experiment" in study.run("facepad", "sweep", fails=True)
    for name, setting in {"flipped": "+methods.vendor.higher=attack", "again": "seeds=[1]"}.items():
        study.run("dvc", "exp", "run", "--temp", "--name", name, "-S", setting)
    (table,) = json.loads(study.run("facepad", "sweep", "--method", "vendor", "--json"))
    assert [(line["experiments"], line["differs"], line["seeds"]) for line in table["lines"]] == [
        (["HEAD", "again"], {"higher": "bona_fide"}, [0, 1]),
        (["flipped"], {"higher": "attack"}, [0]),
    ]
    first, flipped = table["lines"]
    assert first["baseline"] and (first["metrics"]["auc"], flipped["metrics"]["auc"]) == (1, 0)
    assert flipped["versus"]["difference"] == flipped["metrics"]["hter"] - first["metrics"]["hter"] > 0
    text = study.run("facepad", "sweep")
    assert "vendor.higher" in text and "small on mine" not in text and max(map(len, text.splitlines())) <= 130

    assert "against `flipped`" in study.shell("sh", "-c", "facepad gate flipped || true", cwd=study.root)
    tags = {run.info.run_name: run.data.tags.get("dvc.experiments") for run in study.runs()[1]}
    assert (tags["mine/small/seed0"], tags["mine/small/seed1"]) == ("flipped", "again")


def test_init_takes_a_module_and_says_what_it_still_needs(shell, tmp_path):
    (tmp_path / "my_net.py").write_text(NET.replace("width: int = 16", "width: int"))
    assert "move my_net.py into other" in shell(
        "facepad", "init", "other", "--method=my_net:SmallNet", cwd=tmp_path, fails=True
    )
    assert "give methods.small_net its args.width" in shell(
        "facepad", "init", ".", "--method=my_net:SmallNet", cwd=tmp_path
    )
    assert "my_net.py" in shell("git", "ls-files", cwd=tmp_path)
    assert "missing a required argument: 'width'" in shell("dvc", "repro", cwd=tmp_path, fails=True)

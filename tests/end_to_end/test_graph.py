"""Snakemake's graph, as a user sees it and as it runs."""

import json
import re
import shutil
from itertools import pairwise

import numpy as np
import pytest
from defaults import GPUS
from end_to_end.lab import METHODS, at_start, code_blocks, edit, rows

from facepad.store.fingerprints import PACKAGE

ROOT = PACKAGE.parents[1]
# The mock GPUs pass the job's check, and the networks then train on the CPU.
GPU_PASSES = """
import sys

if "claim" in sys.orig_argv:
    import torch

    ones = torch.ones
    torch.ones = lambda *size, device=None, **options: ones(*size, **options)
"""
WATCH = "import sys; print(*sys.orig_argv[1:3], file=open(__file__ + '.log', 'a'))"


def edges(dot):
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    return {(names[first], names[second]) for first, second in re.findall(r"(\d+) -> (\d+)", dot)}


def jobs(said):
    return {
        rule: int(count)
        for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", said)
        if rule not in ("total", "train_stage")
    }


def test_the_rule_graph_runs_from_extract_to_gain_and_the_stackers_before_any_run(tmp_path, shell):
    shell("facepad", "init", tmp_path)
    path = ["simulate", "extract", "align", "flow", "train_on_cpu", "gain_on_cpu"]
    others = {("align", "features"), ("features", "train_expert"), ("train_on_cpu", "stack")}
    drawn = edges(shell("snakemake", "--rulegraph", cwd=tmp_path, CUDA_VISIBLE_DEVICES=""))
    assert drawn >= {*pairwise(path), *others}
    assert "extract" in jobs(shell("snakemake", "-n", cwd=tmp_path))
    assert shell("git", "status", "--porcelain", "--ignored", cwd=tmp_path) == "!! .snakemake/\n"


def test_a_dry_run_lists_what_is_due_and_touches_nothing(light):
    assert ("flow", "train_expert") in edges(light.run("snakemake", "--rulegraph"))
    assert "Nothing to be done" in light.run("snakemake", "-n")
    damaged = light.root / ".facepad/store/v1" / rows(light.root / "results/features.csv")[0]["entry"]
    damaged.write_bytes(b"damaged")
    light.set(flow={"n_sor": 5})
    before = light.snapshot()
    assert jobs(light.run("snakemake", "-n", "--cores=1")) == {"flow": 1, "features": 1, "train_expert": 1, "stack": 1}
    assert light.snapshot() == before


def test_snakemake_starts_once_where_there_is_work_and_small_models_share_processes(light, tmp_path):
    def started():
        (log := tmp_path / "watch/sitecustomize.py.log").unlink(missing_ok=True)
        assert "train" in light.repro("train", **at_start(tmp_path / "watch", WATCH, light.code))
        return log.read_text().count("-Pm facepad.pipeline.launcher"), log.read_text().count("facepad job")

    edit(light.root / "workflow/profiles/default/config.yaml", "cores: all", "cores: 2")
    light.set(seeds=list(range(10)))
    assert started() == (1, 4) and len(light.store("models")) == 40
    light.set(seeds=[3])
    assert started() == (0, 0)


def test_preprocessing_can_run_alone(fresh):
    fresh.repro("index")
    fresh.run("snakemake", "preprocess", "--workflow-profile", "workflow/profiles/default")
    assert fresh.rebuild() == {"models": 4, "outputs": 4}


def test_gains_branches_train_side_by_side_on_two_gpus_and_other_work_gets_none(lab, machine, tmp_path):
    lab.set(methods={name: METHODS[name] for name in ("photo_expert", "gcn", "gain")} | {"color_lbp": {}}, seeds=[1])
    edit(lab.root / "workflow/profiles/default/config.yaml", "cores: all", "cores: 2")
    lab.repro("train", CUDA_VISIBLE_DEVICES="1,2", **machine, **at_start(tmp_path / "start", GPU_PASSES))
    heads = [log.splitlines()[0] for log in lab.logs("train_on_gpu")]
    assert sorted(heads) == [f"threads: 1, GPU: {gpu}" for gpu in GPUS[1:]]
    (gain,), classifiers = lab.logs("gain_on_gpu"), lab.logs("train_expert")
    assert "fit mine/gain/seed1" in gain and "gcn" not in gain
    assert all(log.startswith("threads: 1, GPU: none\n") for log in classifiers) and "color_lbp" in "".join(classifiers)


def test_faceless_samples_that_share_one_entry_still_get_their_others(light, write_video):
    for shade in (0, 9):
        write_video(light.manifest.parent / f"{shade}.mp4", np.full((4, 64, 64, 3), shade, np.uint8))
        light.manifest.write_text(light.manifest.read_text() + f"{shade}.mp4,3,live,,test\n")
    light.set(methods={"motion": {}, "lbp": {}})
    light.repro("train")
    assert len(rows(light.root / "results/features.csv")) == 3 * 14


def test_the_manuals_three_edits_add_a_stage_to_the_graph_the_lineage_and_prediction(light, tmp_path):
    section = (ROOT / "docs/extending.md").read_text("utf-8").partition("## A per-sample stage")[2]
    module, entry = (text for language, text in code_blocks(section) if language == "python")
    package = shutil.copytree(PACKAGE, light.code / "facepad")
    (package / "features/brightness.py").write_text(module)
    imported, listed = entry.removesuffix("]\n").split("\n\nSAMPLE_STAGES = [\n    ...,\n")
    edit(
        package / "pipeline/preprocess.py",
        "from facepad.features.features",
        f"{imported}\nfrom facepad.features.features",
    )
    edit(package / "pipeline/preprocess.py", '\n]\n"""Each', f'\n{listed}]\n"""Each')
    edit(
        light.root / "dvc.yaml",
        "      - results/stacks\n  evaluate",
        "      - results/stacks\n      - results/brightness.csv\n  evaluate",
    )
    edit(
        light.root / "dvc.yaml",
        "      - results/settings/train.json\n",
        "      - results/settings/train.json\n      - results/settings/brightness.json\n",
    )
    (package / "template").mkdir(exist_ok=True)
    shutil.copy(light.root / "dvc.yaml", package / "template")
    (light.code / "bright.py").write_text(
        "from facepad.experts.baselines.classifiers import Lda\n"
        "from facepad.experts.baselines.expert import RowsExpert\n"
        "from facepad.features.brightness import Brightness\n"
        "class Bright(RowsExpert):\n    classifier: Lda = Lda()\n    reads = property(lambda self: (Brightness(),))\n"
    )
    light.set(methods={"bright": {"kind": "bright:Bright"}})

    assert {("align", "brightness"), ("brightness", "train_expert")} <= edges(light.run("snakemake", "--rulegraph"))
    assert light.rebuild()["brightness"] == 12
    steps = json.loads(light.run("facepad", "lineage", "mine", "bright", "--json"))["steps"]
    assert "brightness" in {step["stage"] for step in steps}
    light.run("facepad", "export", "mine", "bright", tmp_path / "out")
    scored = rows(light.root / "results/experts/mine/bright/seed0/test.csv")[0]
    video = light.manifest.parent / scored["test_label"].removeprefix("mine/")
    (verdict,) = json.loads(light.run("facepad", "predict", tmp_path / "out", video, "--json", "--allow=bright:Bright"))
    assert verdict["score"] == pytest.approx(float(scored["score"]))

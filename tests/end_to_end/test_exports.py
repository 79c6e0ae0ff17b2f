"""Exports of the shared project, used away from it."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from end_to_end.lab import rows

from facepad.datasets.kinds import list_dataset
from facepad.datasets.videos import UNKNOWN_SUBJECT
from facepad.detector import Detector
from facepad.detector.bundle import Bundle
from facepad.detector.calibration import calibrate
from facepad.detector.card import model_card
from facepad.errors import FacepadError
from facepad.evaluation.metrics import choose_threshold
from facepad.evaluation.scores import read_scores
from facepad.results.reader import Results


@pytest.fixture(scope="module")
def exports(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    lab = built.copy(tmp_path_factory.mktemp("lab"))
    for method in ("stack", "gain"):
        lab.run("facepad", "export", "mine", method, folder / method)
    return folder


@pytest.mark.parametrize(("level", "method"), [("stacks", "stack"), ("experts", "gain")])
def test_verdicts_are_the_score_tables(lab, exports, level, method):
    detector, tested = (
        Detector(exports / method, safeguards=False),
        rows(lab.root / f"results/{level}/mine/{method}/seed0/test.csv"),
    )
    verdicts = [detector.predict(lab.manifest.parent / row["test_label"].removeprefix("mine/")) for row in tested]
    assert [v.score for v in verdicts] == pytest.approx(
        [float(r["score"]) if r["score"] else None for r in tested], abs=1e-4
    )
    rejected = [v.label == "attack" for v, row in zip(verdicts, tested, strict=True) if row["is_bonafide"] == "True"]
    board = next(row for row in rows(lab.root / "reports/leaderboard.csv") if row["method"] == method)
    assert sum(rejected) / len(rejected) == float(board["bpcer"])
    own = rows(lab.root / f"results/experts/mine/{next(iter(verdicts[0].experts))}/seed0/test.csv")[0]["score"]
    assert next(iter(verdicts[0].experts.values()))["score"] == pytest.approx(float(own), abs=1e-4)
    assert sum(each["share"] for each in verdicts[0].experts.values()) == pytest.approx(verdicts[0].score)


def test_predict_needs_no_project_or_download_and_one_bad_file_stops_nothing(lab, exports, shell, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    videos = lab.manifest.parent
    files = ["broken.mp4", videos / "wall.mp4", videos.parent / "faces/3.png", next(videos.glob("3/*.mp4"))]
    program = "import sys, facepad.cli.main as m; sys.modules.update(dvc=None, mlflow=None, snakemake=None); m.main()"
    command = [sys.executable, "-c", program, "predict", exports / "stack", *files, "--json"]
    said = shell(*command, cwd=tmp_path, fails=True, FACEPAD_WEIGHTS=str(tmp_path / "weights"))
    broken, wall, still, video = json.loads(said.partition("\n")[0])
    assert broken["label"] is None and "broken.mp4: cannot be read" in said
    assert (wall["score"], wall["label"], wall["reason"]) == (None, "attack", "no face was found")
    assert still["label"] == "attack" and "too few frames with a face for flow_3dcnn" in still["reason"]
    assert list(video["experts"]) == ["photo_expert", "flow_3dcnn"] and not (tmp_path / "weights").exists()


def test_an_export_says_what_it_learned_from_and_holds_no_pickle(exports):
    card = (exports / "stack/README.md").read_text("utf-8")
    assert "| train | mine | 1 | 1 bona fide, 2 print, 1 replay, 1 screen_photo |" in card
    assert "Test has 2 bona fide and 4 attacks, of 1 subject; HTER's 95% interval" in card
    assert "the 1 in test without a usable face" in card and "shared" not in card
    assert {path.suffix for path in exports.glob("*/models/*/*")} == {".json", ".safetensors"}
    assert json.loads((exports / "stack/lineage.json").read_text())["steps"][0]["name"] == "scores mine/stack/seed0"


def test_the_card_says_when_people_are_shared_or_unknown_and_samples_are_stills(built, exports):
    def card(subject, suffix=""):
        index = (results := Results(built.root)).index
        videos = [replace(video, subject=subject, path=video.path + suffix) for video in index.videos]
        placements = [replace(each, video=each.video + suffix) for each in index.placements]
        results.index = replace(index, videos=videos, placements=placements)
        return model_card(results, results.choose_run("mine", "stack", None), Bundle.load(exports / "stack"))

    assert "**Subjects shared across splits.**" in card("0")
    stills = card(UNKNOWN_SUBJECT + "group", ".png")
    assert "**People unknown.**" in stills and "| Subjects | Stills |" in stills
    assert "| train | mine | unknown |" in stills


def test_a_damaged_or_newer_export_is_refused(exports, tmp_path):
    copy = shutil.copytree(exports / "stack", tmp_path / "copy")
    (copy / "models/stack/model.json").write_text("{}")
    with pytest.raises(FacepadError, match="missing or damaged"):
        Detector(copy)
    (copy / "detector.json").write_text('{"format": 2}')
    with pytest.raises(FacepadError, match="upgrade"):
        Detector(copy)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stack", "reports"], "exists"),
        (["video_expert", "out"], "no attack of its family"),
        (["gcn", "out", "--seed=4"], "no seed 4"),
    ],
)
def test_export_refuses_a_mistake(lab, arguments, message):
    assert message in lab.run("facepad", "export", "mine", *arguments, fails=True)
    assert not (lab.root / "out").exists()


def test_mlflow_runs_a_logged_export_on_a_still(lab, tmp_path):
    (lab.root / "uv.lock").write_text("version = 1")
    (lab.root / "pyproject.toml").write_text("[project]\nname = 'private'")
    uri = lab.run("facepad", "export", "mine", "photo_expert", tmp_path / "out", "--mlflow").split()[-1]
    logged = {path.name for path in lab.root.glob("mlruns/**/*")}
    assert "MLmodel" in logged and not logged & {"uv.lock", "pyproject.toml"}
    still = str(lab.root.parent / "faces/3.png")
    program = "import sys, mlflow; print(mlflow.pyfunc.load_model(sys.argv[1]).predict(sys.argv[2:])[0]['score'])"
    score = lab.run(sys.executable, "-c", program, uri, still, MLFLOW_TRACKING_URI="sqlite:///mlflow.db")
    assert float(score) == pytest.approx(Detector(tmp_path / "out").predict(still).score, abs=1e-6)


@pytest.mark.parametrize(("level", "method"), [("stacks", "stack"), ("experts", "gain")])
def test_an_onnx_export_gives_the_score_file_without_pytorch(lab, tmp_path, level, method):
    assert "gives PyTorch's scores of 5 samples" in lab.run(
        "facepad", "export", "mine", method, tmp_path / "out", "--onnx"
    )
    assert (
        not list(tmp_path.glob("out/**/*.safetensors"))
        and "torch" not in (tmp_path / "out/requirements.txt").read_text()
    )
    tested = rows(lab.root / f"results/{level}/mine/{method}/seed0/test.csv")
    files = [lab.manifest.parent / row["test_label"].removeprefix("mine/") for row in tested]
    program = "import sys, facepad.cli.main as m; sys.modules.update(torch=None, sklearn=None); m.main()"
    verdicts = json.loads(lab.run(sys.executable, "-c", program, "predict", tmp_path / "out", *files, "--json"))
    expected = [float(row["score"]) if row["score"] else None for row in tested]
    assert [each["score"] for each in verdicts] == pytest.approx(expected, abs=1e-4)


def test_int8_takes_its_threshold_from_its_own_scores(lab, tmp_path):
    assert "is from the int8 scores" in lab.run("facepad", "export", "mine", "photo_expert", tmp_path / "out", "--int8")
    detector, dev = (
        Detector(tmp_path / "out"),
        read_scores(lab.root / "results/experts/mine/photo_expert/seed0/dev.csv"),
    )
    values = np.array([detector.predict(lab.manifest.parent / name.removeprefix("mine/")).score for name in dev.names])
    assert not np.array_equal(values, dev.values) and values == pytest.approx(dev.values, abs=0.1)
    assert detector.threshold == pytest.approx(choose_threshold(replace(dev, values=values)))
    assert "before it was quantised" in (tmp_path / "out/README.md").read_text("utf-8")


def test_evaluate_gives_what_score_does_and_a_given_threshold_is_in_the_card(lab, exports, tmp_path):
    lines = lab.manifest.read_text().splitlines()
    (subset := lab.manifest.with_name("test.csv")).write_text(
        "\n".join(n for n in lines if n.endswith(("test", "split")))
    )
    files = [lab.root / f"results/stacks/mine/stack/seed0/{split}.csv" for split in ("dev", "test")]
    expected = json.loads(lab.run("facepad", "score", *files, "--json", "--intervals"))
    command = ["facepad", "evaluate", exports / "stack"]
    found = json.loads(lab.run(*command, f"manifest:{subset}", "--json", "--scores", tmp_path / "scores.csv"))
    same = ["threshold", "hter", "hter_high", "apcer", "bpcer", "auc", "attacks", "failures_to_acquire", "subjects"]
    assert found.keys() >= expected.keys() and [found[key] for key in same] == [expected[key] for key in same]
    assert found["dev_eer"] is None and not any("fitted" in note for note in found["notes"])
    assert read_scores(tmp_path / "scores.csv").values == pytest.approx(
        read_scores(files[1]).values, abs=1e-4, nan_ok=True
    )
    assert "Note: the export was fitted on 15 of these 21" in lab.run(*command, f"manifest:{lab.manifest}")

    lab.run("facepad", "export", "mine", "stack", tmp_path / "strict", "--threshold=99")
    card = (tmp_path / "strict/README.md").read_text("utf-8")
    assert (
        Detector(tmp_path / "strict").threshold == 99 and "APCER 0.0%, BPCER 100.0%" in card and "of 99 or more" in card
    )


def test_calibration_changes_the_threshold_alone_and_says_so(lab, exports, shell, tmp_path):
    live = tmp_path / "my camera/live"
    live.mkdir(parents=True)
    clips = sorted(lab.manifest.parent.glob("3/*.mp4"))[:3]
    for number, clip in enumerate([*clips, clips[0]]):
        shutil.copy(clip, live / f"{number}.mp4")
    command = ["facepad", "calibrate", exports / "stack", f"folders:{live.parent}", tmp_path / "out"]
    assert "3 bona fide" in shell(*command, "--bpcer=0.25")
    before, after = Detector(exports / "stack"), Detector(tmp_path / "out")
    scores = [after.predict(clip).score for clip in clips]
    assert after.threshold == min(scores) != before.threshold and scores[0] == before.predict(clips[0]).score
    step, old_root, *_ = json.loads((tmp_path / "out/lineage.json").read_text())["steps"]
    assert (step["facts"]["target"], len(step["videos"]), step["inputs"]) == ({"bpcer": 0.25}, 3, [old_root["name"]])
    card = (tmp_path / "out/README.md").read_text("utf-8")
    assert card.index("No attack was given") < card.index("no longer apply") < card.index("How it did on test")

    shutil.copy(next(lab.manifest.parent.glob("0/*.mp4")), live / "trained.mp4")
    with pytest.raises(FacepadError, match=r"fitted on these[\s\S]*trained\.mp4"):
        calibrate(exports / "stack", list_dataset("", "folders", live, needs_attacks=False), tmp_path / "no", None)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lab", "my camera", "out"]

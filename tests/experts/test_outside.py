"""The kinds `scores` and `onnx`."""

import numpy as np
import onnx
import pytest
from scipy.special import expit

from facepad.datasets.videos import Video
from facepad.errors import FacepadError
from facepad.experts.expert import FitContext
from facepad.experts.outside.tables import look_up
from facepad.faces.crops import Crops
from facepad.methods import resolve
from facepad.params.schema import Train
from facepad.store.entries import read_entry

KNOWN = [Video("d", path, "s", "attack", sha256=path[-5]) for path in ("x/a.jpg", "é/b.jpg", "c.jpg")]


@pytest.fixture
def table(tmp_path):
    def read(text, known=KNOWN, logits=False, attack_high=False, stacked=False):
        (tmp_path / "s.csv").write_text(text, "utf-8")
        return look_up(tmp_path / "s.csv", KNOWN[:2], known, logits, attack_high, stacked)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,score\nx/a.jpg,0.25\né/b.jpg,1\n",
        "\ufeffFile;Score;note\r\n.\\x\\a.jpg;0,25;\r\ne\u0301/b.jpg; 1 ;hi\r\nc.jpg;7;\r\n",
        "score,path\n.25,d/x/a.jpg\n1,é/b.jpg\n1.0,é/b.jpg\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_scores(table, text):
    assert table(text) == ({"a": 0.25, "b": 1}, "")


def test_an_empty_score_is_a_failure_and_a_row_of_no_sample_is_named(table):
    assert table("path,score\nx/a.jpg,\né/b.jpg,1\nz.jpg,0") == ({"b": 1}, "1 of its rows is of no sample (z.jpg)")


def test_logits_and_direction(table):
    scores, _ = table("path,score\nx/a.jpg,-2\né/b.jpg,900", logits=True, attack_high=True, stacked=True)
    assert scores == pytest.approx({"a": expit(2), "b": 0})


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a.jpg,1\né/b.jpg,1", {}, r"no sample \(a\.jpg\)[\s\S]*\n  x/a\.jpg$"),
        ("x/a.jpg,1\nx/a.jpg,0", {}, "line 3: x/a.jpg already has another score"),
        ("x/a.jpg,high", {}, "line 2: the score 'high'"),
        ("x/a.jpg,3\né/b.jpg,1", {"stacked": True}, "needs probabilities"),
        ("c.jpg,1", {"known": [*KNOWN, Video("e", "c.jpg", "s", "attack", sha256="z")]}, "d/c.jpg or e/c.jpg"),
    ],
)
def test_a_fault_is_named(table, text, options, message):
    with pytest.raises(FacepadError, match=message):
        table(f"path,score\n{text}", **options)


def write_onnx(path, shape, axes):
    """A model whose three logits are its input's mean in each channel."""
    text = f"""<ir_version: 8, opset_import: ["": 17]>
    g (float[{shape}] x) => (float[1, 3] y) {{ y = ReduceMean <axes = {axes}, keepdims = 0> (x) }}"""
    onnx.save(onnx.parser.parse_model(text), path)


def onnx_method(path, **changes):
    settings = {"kind": "onnx", "file": str(path), "view": {"size": 32}, "mean": [100, 120, 130], "std": [9, 20, 30]}
    return resolve({"m": settings | changes}, "paper")["m"]


@pytest.mark.parametrize(("shape", "axes"), [("1, 3, 32, 32", [2, 3]), ("N, H, W, 3", [1, 2])])
def test_an_onnx_model_gets_its_crop_and_normalisation(tmp_path, splits_for, shape, axes):
    write_onnx(tmp_path / "m.onnx", shape, axes)
    method = onnx_method(tmp_path / "m.onnx", channels="bgr", bona_fide=0)
    source = splits_for(method)[0].sources[0]
    with read_entry(source[0]) as view:
        crops = np.array([Crops(view).read(frame) for frame in view.array("frames")])
    odds = np.exp((crops.mean(axis=(1, 2))[:, ::-1] - method.mean) / method.std)
    model = method.fit(FitContext(None, None, 0, Train(), {}, tmp_path))
    assert method.scorer(model, Train())({"a": source}).scores == pytest.approx(odds[:, 0] / odds.sum(axis=1), abs=1e-5)


def test_an_onnx_model_that_does_not_fit_its_settings_is_refused(tmp_path):
    context, path = FitContext(None, None, 0, Train(), {}, tmp_path), tmp_path / "m.onnx"
    write_onnx(path, "1, 3, 80, 80", [2, 3])
    with pytest.raises(FacepadError, match=r"view\.size is 32"):
        onnx_method(path).fit(context)
    path.write_text("no model")
    with pytest.raises(FacepadError, match="not an ONNX model"):
        onnx_method(path).fit(context)

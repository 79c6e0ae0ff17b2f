"""A user's own modules and settings."""

import sys
from pathlib import Path

import lightning
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from facepad.errors import FacepadError
from facepad.experts.baselines.config import Lbp
from facepad.experts.expert import FitContext
from facepad.features.computing import compute_features, read_features
from facepad.features.features import VideoFeatures
from facepad.methods import check_modules, resolve
from facepad.params.schema import Request, Train
from facepad.store.hashes import Memos
from facepad.store.named_files import named_files


class Roughness(nn.Module):
    def __init__(self, outputs=1):
        super().__init__()
        self.head = nn.Sequential(nn.BatchNorm1d(3), nn.Dropout(0.1), nn.Linear(3, outputs))

    def forward(self, crops):
        assert crops.shape[1:] == (3, 32, 32) and 0 <= crops.min() < crops.max() <= 1
        return self.head(100 * crops.diff().abs().mean(dim=(2, 3)))


class Backwards(Roughness, lightning.LightningModule):
    """Its own loss teaches it the opposite, with an optimiser that it steps itself."""

    fail_at = None

    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch, batch_idx):
        if self.global_step == self.fail_at:
            raise OSError("No space left on device")
        loss = nn.functional.binary_cross_entropy_with_logits(self(batch[0])[:, 0], 1.0 - batch[1])
        self.optimizers().zero_grad()
        self.manual_backward(loss)
        self.optimizers().step()
        return loss

    def validation_step(self, batch, batch_idx):
        print("validated", batch[1].tolist())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.2)


class Required(Lbp):
    table: Path
    notes: str


@pytest.fixture
def method(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", sys.modules[__name__])
    short = {"view": {"size": 32}, "epochs": 3, "epoch_size": 64}

    def checked(name, **given):
        methods = resolve({"m": {"kind": f"own:{name}"} | ({} if name == "Required" else short) | given}, "quick")
        check_modules(methods)
        return methods["m"]

    return checked


@pytest.fixture
def fit(splits_for, tmp_path):
    def run(method):
        train, dev, test = splits_for(method)
        model = method.fit(FitContext(train, dev, 0, Train(), {}, tmp_path / "checkpoint"))
        (tmp_path / "checkpoint").unlink()
        return model, roc_auc_score(test.targets, method.scorer(model, Train())(dict(enumerate(test.sources))).overall)

    return run


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_plain_module_learns(method, fit, outputs):
    assert fit(method("Roughness", args={"outputs": outputs}, learning_rate=0.2))[1] == 1


def test_a_lightning_module_has_its_own_loss_and_resumes_to_the_same_bytes(method, fit, monkeypatch, capsys):
    own = method("Backwards", augment={"colour": 0.5, "crop": 0.5, "erase": 0.2})
    unbroken, auc = fit(own)
    assert auc == 0 and "validated [1, 0, 0, 1" in capsys.readouterr().out
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Backwards, "fail_at", 9)
        fit(own)
    capsys.readouterr()
    assert fit(own)[0] == unbroken and "epoch 2/" not in capsys.readouterr().out


def test_mistakes_are_named(method, fit):
    with pytest.raises(FacepadError, match=r"gave \(16, 3\) for 16 crops"):
        fit(method("Roughness", args={"outputs": 3}))
    with pytest.raises(FacepadError, match="unexpected keyword argument 'output'"):
        method("Roughness", args={"output": 3})
    with pytest.raises(FacepadError, match="learning_rate: a LightningModule has its own optimiser"):
        method("Backwards", learning_rate=0.1)


@pytest.mark.parametrize("source", ["import torch.nn as n\nclass A(n.Module)", "from lightning import B\nclass A(B)"])
def test_a_module_is_recognised_without_being_imported(tmp_path, monkeypatch, source):
    (tmp_path / "heavy.py").write_text(f"raise SystemExit\n{source}: pass")
    monkeypatch.syspath_prepend(tmp_path)
    assert resolve({"m": {"kind": "heavy:A"}}, "paper")["m"].module == "heavy:A"


def test_required_settings_can_be_given_and_the_files_that_they_name_are_hashed(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FacepadError, match=r"methods\.m\.notes: Field required"):
        method("Required", table="tables")
    given = method("Required", table="tables", notes="notes.txt")
    with pytest.raises(FacepadError, match="names tables, which is not there"):
        named_files(given, Memos(None))
    Path("tables").mkdir()
    Path("notes.txt").write_text("abc")
    before = named_files(given, Memos(None))
    assert before["notes.txt"].startswith("ba7816bf") and given.departures()["notes"] == "notes.txt"
    Path("tables/new").touch()
    assert named_files(given, Memos(None))["tables"] != before["tables"]


def test_video_features_get_all_landmarks(method, splits_for, tmp_path):
    class Points(VideoFeatures):
        def compute(self, video, track):
            yield 0, track.landmarks[0]

    track = splits_for(method("Roughness"))[0].sources[0][0].with_name("track")
    compute_features(tmp_path, [Request(Points(), track, tmp_path / "out")], None)
    assert read_features(tmp_path / "out")[1].shape == (1, 468, 2)

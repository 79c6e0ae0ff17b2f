"""The contract that every expert of the registry keeps, on small made-up inputs that are easy to tell apart."""

import json

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss, roc_auc_score

from facepad.errors import FacepadError
from facepad.experts.expert import Labelled
from facepad.experts.gcn import Gcn
from facepad.experts.loading import BalancedDraws
from facepad.experts.outputs import Outputs
from facepad.experts.scoring import score
from facepad.experts.training import fit, rate_factor
from facepad.faces.crops import add_crop
from facepad.faces.tracks import Track
from facepad.methods import EXPERTS, METHODS
from facepad.params.schema import FlowView, Train, View
from facepad.store.entries import read_entry, write_entry

SHORT = {"epochs": 3, "epoch_size": 64, "batch_size": 8}
FACE = np.random.default_rng(0).uniform(50, 150, (468, 2))


def make_input(path, reads, positive, rng):
    """Positive videos are rougher, in pixels, flow or landmarks."""
    roughness = 1.0 if positive else 0.2
    if reads is None:
        landmarks = FACE + roughness * rng.standard_normal((10, 468, 2))
        return Track(np.arange(10) / 15, landmarks.astype(np.float32), 200, 200).save(path)
    with write_entry(path) as entry:
        entry.add_arrays(frames=np.arange(3))
        for frame in range(3):
            if isinstance(reads, View):
                add_crop(entry, frame, (128 + roughness * rng.uniform(-99, 99, (32, 32, 3))).astype(np.uint8))
            elif isinstance(reads, FlowView):
                entry.add_arrays(**{str(frame): roughness * rng.standard_normal((16, 16, 2), np.float32)})
    return None


def make_split(folder, method, seed):
    rng, targets = np.random.default_rng(seed), [index % 3 == 0 for index in range(12)]
    paths = [folder / f"{seed}-{index}.npz" for index in range(12)]
    for path, target in zip(paths, targets, strict=True):
        make_input(path, method.reads, target, rng)
    return Labelled(paths, targets)


def scores_of(folder, method, model, split):
    score(method, model, {path.name: path for path in split.paths}, Train(), folder / "outputs.npz")
    return list(Outputs.load(folder / "outputs.npz").by_video().values())


@pytest.mark.parametrize("name", EXPERTS)
def test_an_expert_learns_and_repeats_itself(tmp_path, name):
    method = METHODS[name].resolve(name, "quick", SHORT)
    train, dev, test = (make_split(tmp_path, method, seed) for seed in range(3))
    models = [tmp_path / f"model{index}.npz" for index in range(3)]
    for model, seed in zip(models, (0, 0, 1), strict=True):
        fit(method, train, dev, seed, Train(), model)
    assert models[0].read_bytes() == models[1].read_bytes() != models[2].read_bytes()
    scores = scores_of(tmp_path, method, models[0], test)
    assert roc_auc_score(test.targets, scores) == 1
    alone = scores_of(tmp_path, method, models[0], Labelled(test.paths[:1], []))
    assert alone == pytest.approx(scores[:1], abs=1e-5)


@pytest.mark.parametrize("name", ["binary_cnn", "gcn", "flow_3dcnn"])
def test_an_expert_learns_in_mixed_precision(tmp_path, name):
    method = METHODS[name].resolve(name, "quick", SHORT | {"epochs": 2, "epoch_size": 48})
    train, dev = (make_split(tmp_path, method, seed) for seed in range(2))
    fit(method, train, dev, 0, Train(precision="bf16-mixed"), tmp_path / "model.npz")
    assert roc_auc_score(dev.targets, scores_of(tmp_path, method, tmp_path / "model.npz", dev)) == 1


def test_dev_picks_the_checkpoint(tmp_path):
    """The same training twice, once with dev's labels reversed: its best epoch is then another."""
    method = METHODS["binary_cnn"].resolve("binary_cnn", "quick", SHORT | {"dev_frames": None})
    train, dev = (make_split(tmp_path, method, seed) for seed in range(2))
    chosen = set()
    for targets in (dev.targets, [not target for target in dev.targets]):
        fit(method, train, Labelled(dev.paths, targets), 0, Train(precision="32-true"), tmp_path / "model.npz")
        with read_entry(tmp_path / "model.npz") as model:
            record = json.loads(model.file("training.json"))
        losses = [epoch["dev_loss"] for epoch in record["curves"]]
        assert record["best_epoch"] == np.argmin(losses) + 1
        scores = scores_of(tmp_path, method, tmp_path / "model.npz", dev)
        weights = [1 / targets.count(target) for target in targets]
        assert log_loss(targets, scores, sample_weight=weights) == pytest.approx(min(losses), rel=2e-3, abs=1e-6)
        chosen.add(record["best_epoch"])
    assert len(chosen) == 2


def test_a_diverged_training_leaves_no_model(tmp_path):
    method = Gcn.resolve("gcn", "quick", SHORT | {"optimizer": "sgd", "learning_rate": 1e30})
    train = make_split(tmp_path, method, 0)
    with pytest.raises(FacepadError, match="diverged"):
        fit(method, train, train, 0, Train(), tmp_path / "model.npz")
    assert not (tmp_path / "model.npz").exists()


def test_the_papers_schedule_drops_after_epoch_fifty():
    optimizer = torch.optim.SGD([torch.zeros(1)], 1.0)
    reference = torch.optim.lr_scheduler.MultiStepLR(optimizer, [50], 0.1)
    for epoch in range(65):
        assert {rate_factor(Gcn(), 7 * epoch + step, 7 * 65) for step in range(7)} == set(reference.get_last_lr())
        optimizer.step()
        reference.step()


def test_an_epoch_is_balanced_and_differs_from_the_next():
    targets = np.arange(20) < 4
    draws = BalancedDraws(targets, 32, seed=0)
    first = [draw.example for draw in draws]
    assert np.bincount(first).tolist() == [4] * 4 + [1] * 16
    draws.set_epoch(1)
    assert [draw.example for draw in draws] != first

"""The contract that every expert of the registry keeps, and the loop that the deep ones share."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.metrics import log_loss, roc_auc_score

from facepad.errors import FacepadError
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import FitContext
from facepad.experts.gain.config import Gcn
from facepad.experts.outputs import Outputs
from facepad.methods import EXPERTS, METHODS, resolve
from facepad.params.schema import Train
from facepad.pipeline.train import fit, score
from facepad.store.entries import read_files
from facepad.training import loop
from facepad.training.data import BalancedSampler

SHORT = {"epochs": 3, "epoch_size": 64, "batch_size": 8}
DEEP = [name for name in EXPERTS if issubclass(METHODS[name], DeepExpert)]
SMALL = {name: SHORT | ({"view": {"size": 32}} if "view" in METHODS[name].model_fields else {}) for name in DEEP}
SMALL["foundation"] = {"view": {"size": 42}, "context_size": 56}
SMALL["compact"] = {"face_size": 32, "context_size": 32, "teacher": "lbp"}
SMALL["foundation_lora"] |= {"epochs": 2, "epoch_size": 16}
SMALL["dinov2_reg"] |= {"view": {"size": 42}, "epochs": 2, "epoch_size": 32}
SMALL["maddg"] |= {"source_epochs": 1, "epochs": 4}


class Trial:
    def __init__(self, folder, splits_for, name, **changes):
        self.folder, self.splits_for = folder, splits_for
        self.method = resolve(SMALL | {name: SMALL.get(name, {}) | changes}, "quick")[name]
        self.train, self.dev, self.test = splits_for(self.method)
        self.branches = {each: Trial(folder, splits_for, each).fit(each) for each in self.method.builds_on}

    def fit(self, name="model", seed=0, dev=None, **params):
        fit(self.method, self.train, dev or self.dev, seed, Train(**params), self.branches, self.folder / f"{name}.npz")
        return self.folder / f"{name}.npz"

    def score(self, model, sources):
        score(self.method, model, dict(enumerate(sources)), Train(), self.folder / "outputs.npz")
        return Outputs.load(self.folder / "outputs.npz").overall.tolist()


@pytest.fixture
def trial(tmp_path, splits_for):
    return lambda name, **changes: Trial(tmp_path, splits_for, name, **changes)


def record_of(model):
    return json.loads(read_files(model)["training.json"])


# A network takes seconds to train twice. One is left for the quick tests.
SLOW = {*DEEP, "foundation", "compact", "sbiqf"} - {"lstm_cnn"}


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in EXPERTS])
def test_an_expert_learns_and_repeats_itself(trial, name):
    trial = trial(name)
    model = trial.fit()
    assert model.read_bytes() == trial.fit("again").read_bytes()
    assert all(file.endswith((".json", ".safetensors")) for file in read_files(model))
    scores = trial.score(model, trial.test.sources)
    assert roc_auc_score(trial.test.targets, scores) == 1 and 0 <= min(scores) < max(scores) <= 1
    assert trial.score(model, trial.test.sources[:1]) == pytest.approx(scores[:1], abs=1e-5)


@pytest.mark.parametrize("name", [name for name in DEEP if not name.endswith("_expert")])
@pytest.mark.slow
def test_the_saved_network_scores_as_it_did_in_training_and_dev_picked_it(trial, name):
    trial = trial(name, dev_frames=2, scored_frames=2, epoch_size=16)
    model = trial.fit(precision="32-true")
    record, first = record_of(model), trial.method.first_judged_epoch
    losses = [epoch["dev_loss"] for epoch in record["curves"]][first - 1 :]
    assert record["best_epoch"] == np.argmin(losses) + first
    weights = [1 / trial.dev.targets.count(target) for target in trial.dev.targets]
    loss = log_loss(trial.dev.targets, trial.score(model, trial.dev.sources), sample_weight=weights)
    assert loss == pytest.approx(min(losses), rel=2e-3, abs=1e-6)


@pytest.mark.parametrize("name", ["flow_3dcnn", "rgb_3dcnn", "lstm_cnn", "maddg", "gain", "foundation_lora"])
@pytest.mark.slow
def test_every_kind_of_example_can_be_augmented(trial, name):
    effects = {"crop": 0.5, "erase": 0.5} | ({} if name == "flow_3dcnn" else {"compression": 0.5, "prints": 0.2})
    short = {"epochs": 2, "epoch_size": 8}
    plain, augmented = trial(name, **short).fit("plain"), trial(name, augment=effects, **short).fit()
    assert record_of(plain)["curves"] != record_of(augmented)["curves"]


def test_a_backbone_learns_at_its_share_of_the_rate(trial):
    # Adam's first step moves a weight by the rate, whatever the size of its gradient.
    settings = {"epochs": 1, "epoch_size": 8, "schedule": "constant", "weight_decay": 0, "learning_rate": 0.01}
    trial = trial("dinov2_reg", encoder_rate=0.1, **settings)
    context = FitContext(trial.train, trial.dev, 0, Train(), {}, trial.folder / "checkpoint")
    network = trial.method.network(context)
    optimizer = loop.Learner(trial.method, network, 2, 1).configure_optimizers()["optimizer"]
    watched = [network.head.bias, network.encoder.layers.norm.bias]
    before = [each.detach().clone() for each in watched]
    sum(each.sum() for each in watched).backward()
    optimizer.step()
    assert [(a - b).mean().item() for a, b in zip(before, watched, strict=True)] == pytest.approx([0.01, 0.001], 1e-3)


def test_other_dev_labels_pick_another_epoch_and_another_seed_gives_other_weights(trial):
    trial = trial("binary_cnn")
    reversed_dev = trial.dev._replace(targets=[not target for target in trial.dev.targets])
    model = trial.fit()
    assert record_of(model)["best_epoch"] != record_of(trial.fit("reversed", dev=reversed_dev))["best_epoch"]
    assert model.read_bytes() != trial.fit("other", seed=1).read_bytes()


@pytest.mark.parametrize("name", ["binary_cnn", "gcn", "flow_3dcnn", "ssdg_r"])
@pytest.mark.slow
def test_an_expert_learns_in_mixed_precision(trial, name):
    trial = trial(name, epochs=2, epoch_size=48)
    assert roc_auc_score(trial.dev.targets, trial.score(trial.fit(precision="bf16-mixed"), trial.dev.sources)) == 1


@pytest.mark.parametrize("name", ["gcn", "ssdg_m", "maddg"])
@pytest.mark.slow
def test_a_broken_training_goes_on_from_its_last_epoch_to_the_same_model(trial, monkeypatch, capsys, name):
    trial = trial(name, epoch_size=16)
    unbroken, step = trial.fit("unbroken"), loop.Learner.training_step

    def fail_in_epoch_three(learner, batch):
        if learner.global_step == 5:
            raise OSError("No space left on device")
        return step(learner, batch)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(loop.Learner, "training_step", fail_in_epoch_three)
        trial.fit()
    assert not (trial.folder / "model.npz").exists()
    capsys.readouterr()
    assert trial.fit().read_bytes() == unbroken.read_bytes()
    assert capsys.readouterr().out.startswith("epoch 3/")
    assert not list(trial.folder.glob("*.checkpoint"))


@pytest.mark.parametrize("photometric", ["ssdg_r", "maddg"])
@pytest.mark.slow
def test_gain_leaves_its_branches_as_they_were_and_uses_both(trial, photometric):
    trial = trial("gain", photometric=photometric, epochs=1)
    model = trial.fit()
    fused = safetensors.torch.load(read_files(model)["weights.safetensors"])
    for side, branch in enumerate(trial.branches.values()):
        weights = safetensors.torch.load(read_files(branch)["weights.safetensors"])
        assert all(torch.equal(fused[f"branches.{side}.{name}"], each) for name, each in weights.items())
    live, attack = trial.test.sources[:2]
    both, *mixed = trial.score(model, [live, attack[:-1] + live[-1:], live[:-1] + attack[-1:]])
    assert all(abs(each - both) > 1e-4 for each in mixed)


@pytest.mark.slow
def test_compact_learns_from_its_teacher_as_far_as_it_is_told(trial):
    """Its labels are reversed, and the teacher's were not."""
    for weight, auc in ((1.0, 1), (0.0, 0)):
        student = trial("compact", teacher_weight=weight)
        student.train = student.train._replace(targets=[not target for target in student.train.targets])
        assert roc_auc_score(student.test.targets, student.score(student.fit(), student.test.sources)) == auc


def test_a_diverged_training_leaves_no_model(trial, tmp_path):
    with pytest.raises(FacepadError, match="diverged"):
        trial("gcn", optimizer="sgd", learning_rate=1e30).fit()
    assert not (tmp_path / "model.npz").exists()


def test_the_papers_schedule_drops_after_epoch_fifty():
    optimizer = torch.optim.SGD([torch.zeros(1)], 1.0)
    reference = torch.optim.lr_scheduler.MultiStepLR(optimizer, [50], 0.1)
    for epoch in range(65):
        factors = {loop.rate_factor(Gcn(), 7 * epoch + step, 7 * 65) for step in range(7)}
        assert factors == set(reference.get_last_lr())
        optimizer.step()
        reference.step()


def test_an_epoch_is_balanced_and_differs_from_the_next():
    targets = np.arange(20) < 4
    draws = BalancedSampler(targets, np.zeros(20, int), 32, seed=0)
    first = [draw.example for draw in draws]
    assert np.bincount(first).tolist() == [4] * 4 + [1] * 16
    draws.set_epoch(1)
    assert [draw.example for draw in draws] != first


def test_a_batch_has_ten_and_ten_from_each_source():
    rng = np.random.default_rng(0)
    targets, domains = rng.random(500) < 0.2, rng.choice(3, 500, p=[0.1, 0.2, 0.7])
    method = METHODS["ssdg_r"]()
    size = method.batch_size * method.batches_joined(3)
    for batch in np.reshape([draw.example for draw in BalancedSampler(targets, domains, 4 * size, 0)], (4, size)):
        assert np.bincount(2 * domains[batch] + targets[batch]).tolist() == [10] * 6


def test_sgd_keeps_its_momentum_clean_when_the_scaler_skips_the_first_step(trial):
    trial = trial("lstm_cnn", optimizer="sgd", schedule="constant", weight_decay=0.0)
    context = FitContext(trial.train, trial.dev, 0, Train(), {}, trial.folder / "checkpoint")
    learner = loop.Learner(trial.method, trial.method.network(context), 2, 10)
    optimizer, scaler = learner.configure_optimizers()["optimizer"], torch.amp.GradScaler("cpu")
    before = [parameter.detach().clone() for parameter in learner.parameters()]
    # In this mode PyTorch fills uninitialised memory with NaN.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = True
    for gradient in (torch.inf, 1.0):
        optimizer.zero_grad()
        scaler.scale(gradient * sum(parameter.sum() for parameter in learner.parameters())).backward()
        scaler.step(optimizer)
        scaler.update()
    for parameter, start in zip(learner.parameters(), before, strict=True):
        assert torch.allclose(parameter, start - trial.method.learning_rate)

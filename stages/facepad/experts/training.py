"""The one training loop. It is handed the train and dev splits, and nothing else."""

import json
import logging
import math
import warnings
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import safetensors.torch
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor
from torch.nn import functional

from facepad.errors import FacepadError
from facepad.experts.expert import Expert, Labelled
from facepad.experts.hardware import choose_device, choose_precision
from facepad.experts.loading import BalancedDraws, Draw, Examples, batches
from facepad.experts.networks.network import Network
from facepad.frames.sampling import subsample
from facepad.params.schema import Train
from facepad.store.entries import write_entry

PREPARE_EXAMPLES = 128
WARM_UP = 0.1


class Learner(lightning.LightningModule):
    """Minimises cross-entropy, and keeps the weights of the epoch with the lowest loss on dev."""

    train_targets: Tensor
    dev_targets: Tensor

    def __init__(self, method: Expert, network: Network, train: Labelled, dev: Labelled, seed: int) -> None:
        super().__init__()
        self.method, self.network, self.seed = method, network, seed
        self.register_buffer("train_targets", torch.tensor(train.targets).long())
        self.register_buffer("dev_targets", torch.tensor(dev.targets).long())
        self.curves: list[dict[str, float]] = []
        self.best_epoch = 0
        self.best_weights: dict[str, Tensor] = {}
        self._best_loss = math.inf
        self._losses: list[Tensor] = []
        self._dev: list[tuple[Tensor, Tensor]] = []

    def configure_optimizers(self) -> Any:
        method, parameters = self.method, self.network.parameters()
        shared: dict[str, Any] = {
            "lr": method.learning_rate,
            "weight_decay": method.weight_decay,
            "fused": True,
        }
        optimizer = (
            torch.optim.SGD(parameters, momentum=method.momentum, **shared)
            if method.optimizer == "sgd"
            else torch.optim.AdamW(parameters, **shared)
        )
        steps = self.trainer.estimated_stepping_batches
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate_factor(method, step, steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(int(np.random.SeedSequence((self.seed, self.current_epoch)).generate_state(1)[0]))

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, videos = batch
        # Half precision would round away displacements, which are thousandths of the coordinates.
        with torch.autocast(self.device.type, enabled=False):
            inputs = self.network.augment(inputs)
        loss = functional.cross_entropy(self.network(inputs), self.train_targets[videos])
        self._losses.append(loss.detach())
        return loss

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        inputs, videos = batch
        self._dev.append((self.network(inputs).double().softmax(dim=1), videos))

    def on_validation_epoch_end(self) -> None:
        probabilities, videos = (torch.cat(parts).cpu() for parts in zip(*self._dev, strict=True))
        dev_loss = balanced_loss(probabilities, videos, self.dev_targets.cpu())
        train_loss = torch.stack(self._losses).mean().item()
        self._dev, self._losses = [], []
        epoch = self.current_epoch + 1
        if not math.isfinite(train_loss + dev_loss):
            raise FacepadError(f"training diverged in epoch {epoch}: lower its learning_rate")
        self.curves.append({"train_loss": train_loss, "dev_loss": dev_loss})
        print(f"epoch {epoch}/{self.method.epochs}: train {train_loss:.3f}, dev {dev_loss:.3f}", flush=True)
        if dev_loss < self._best_loss:
            self._best_loss, self.best_epoch = dev_loss, epoch
            self.best_weights = {
                name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
                for name, tensor in self.network.state_dict().items()
            }


def rate_factor(method: Expert, step: int, steps: float) -> float:
    if method.schedule == "cosine":
        return min((step + 1) / (WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)
    return 0.1 if method.schedule == "step" and step * method.epochs >= method.step_after * steps else 1.0


def balanced_loss(probabilities: Tensor, videos: Tensor, targets: Tensor) -> float:
    """The log loss of each video's mean probabilities, with both classes weighing the same."""
    right = videos.bincount(probabilities.gather(1, targets[videos, None])[:, 0]) / videos.bincount()
    losses = -right.clamp(min=1e-12).log()
    return (losses[targets == 0].mean() + losses[targets == 1].mean()).item() / 2


def fit(method: Expert, train: Labelled, dev: Labelled, seed: int, params: Train, out: Path) -> None:
    """Writes the chosen weights and the record of the training, only once every epoch has run."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*(does not have many workers|LeafSpec)")
    device = choose_device(params)
    torch.manual_seed(seed)
    network, reader = method.network().to(device), method.reader()
    examples = Examples(reader, train.paths)
    spread = [Draw(int(i)) for i in subsample(len(examples), PREPARE_EXAMPLES, None)]
    network.prepare(
        inputs.to(device) for inputs, _ in batches(examples, method.batch_size, torch.device("cpu"), spread)
    )

    steps = math.ceil((method.epoch_size or len(examples)) / method.batch_size)
    draws = BalancedDraws(np.array(train.targets)[examples.videos], steps * method.batch_size, seed)
    learner = Learner(method, network, train, dev, seed)
    precision = choose_precision(params, device, network)
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=1,
        precision=precision,
        max_epochs=method.epochs,
        deterministic="warn",
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
        # Snakemake owns the cluster: Lightning must not take over when it sees SLURM's variables.
        plugins=[LightningEnvironment()],
    )
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    dev_batches = batches(Examples(reader, dev.paths, method.dev_frames), method.batch_size, device)
    trainer.fit(learner, batches(examples, method.batch_size, device, draws), dev_batches)
    if len(learner.curves) < method.epochs:
        raise FacepadError("training was interrupted")

    record = {"device": device.type, "precision": precision, "best_epoch": learner.best_epoch}
    with write_entry(out) as entry:
        entry.add_file("weights.safetensors", safetensors.torch.save(learner.best_weights))
        entry.add_file("training.json", json.dumps(record | {"curves": learner.curves}, indent=1).encode())

"""The one training loop of every deep expert."""

import json
import logging
import math
import warnings
from typing import TYPE_CHECKING, Any

import lightning
import numpy as np
import safetensors.torch
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor

from facepad.errors import FacepadError
from facepad.experts.checkpoints import SaveEachEpoch, StoreIO
from facepad.experts.expert import Lesson, Model
from facepad.experts.hardware import choose_device, choose_precision
from facepad.experts.loading import BalancedDraws, Draw, Examples, batches, on_device
from facepad.experts.networks.network import Network, Step
from facepad.experts.replay import replay_training
from facepad.experts.scoring import WEIGHTS
from facepad.frames.sampling import subsample

if TYPE_CHECKING:
    from facepad.experts.deep import DeepExpert

PREPARE_EXAMPLES = 128
WARM_UP = 0.1


class Learner(lightning.LightningModule):
    """Minimises the network's loss, and keeps the weights of the epoch with the lowest log loss on dev."""

    train_targets: Tensor
    train_groups: Tensor
    dev_targets: Tensor

    def __init__(
        self, method: "DeepExpert", network: Network, lesson: Lesson, draws: BalancedDraws, steps: int
    ) -> None:
        """`steps` are those of all epochs."""
        super().__init__()
        self.method, self.network, self.seed, self.draws, self.steps = method, network, lesson.seed, draws, steps
        self.objective = network.objective(max(lesson.train.groups) + 1)
        self.register_buffer("train_targets", torch.tensor(lesson.train.targets).long())
        self.register_buffer("train_groups", torch.tensor(lesson.train.groups))
        self.register_buffer("dev_targets", torch.tensor(lesson.dev.targets).long())
        self.curves: list[dict[str, float]] = []
        self.best_epoch = 0
        self.best_weights: dict[str, Tensor] = {}
        self._losses: list[Tensor] = []
        self._dev: list[tuple[Tensor, Tensor]] = []

    def configure_optimizers(self) -> Any:
        method, parameters = self.method, [each for each in self.parameters() if each.requires_grad]
        shared: dict[str, Any] = {"lr": method.learning_rate, "weight_decay": method.weight_decay, "fused": True}
        optimizer: torch.optim.Optimizer
        if method.optimizer == "sgd":
            optimizer = torch.optim.SGD(parameters, momentum=method.momentum, **shared)
        else:
            optimizer = torch.optim.AdamW(parameters, **shared)
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate_factor(method, step, self.steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["choice"] = self.curves, self.best_epoch, self.best_weights

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curves, self.best_epoch, self.best_weights = checkpoint["choice"]
        # Workers draw their first batches before Lightning names the epoch.
        self.draws.set_epoch(len(self.curves))

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(int(np.random.SeedSequence((self.seed, self.current_epoch)).generate_state(1)[0]))

    def training_step(self, batch: tuple[Any, Tensor]) -> Tensor:
        inputs, videos = batch
        # Half precision would round away displacements, which are thousandths of the coordinates.
        with torch.autocast(self.device.type, enabled=False):
            inputs = self.network.augment(inputs)
        targets, groups = self.train_targets[videos], self.train_groups[videos]
        step = Step(inputs, targets, groups, self.current_epoch + 1, self.global_step / self.steps)
        loss = self.objective(self.network, step)
        self._losses.append(loss.detach())
        return loss

    def validation_step(self, batch: tuple[Any, Tensor]) -> None:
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
        best_loss = self.curves[self.best_epoch - 1]["dev_loss"] if self.best_epoch else math.inf
        if epoch >= self.method.first_judged_epoch and dev_loss < best_loss:
            self.best_epoch = epoch
            self.best_weights = {
                name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
                for name, tensor in self.network.state_dict().items()
            }


def rate_factor(method: "DeepExpert", step: int, steps: int) -> float:
    if method.schedule == "cosine":
        return min((step + 1) / (WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)
    dropped = method.step_after is not None and step * method.epochs >= method.step_after * steps
    return 0.1 if method.schedule == "step" and dropped else 1.0


def balanced_loss(probabilities: Tensor, videos: Tensor, targets: Tensor) -> float:
    """The log loss of each video's mean probabilities, with both classes weighing the same."""
    right = videos.bincount(probabilities.gather(1, targets[videos, None])[:, 0]) / videos.bincount()
    losses = -right.clamp(min=1e-12).log()
    return (losses[targets == 0].mean() + losses[targets == 1].mean()).item() / 2


def train_network(method: "DeepExpert", lesson: Lesson) -> Model:
    """The chosen weights and the record of the training. It goes on from the lesson's checkpoint, if there is one."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*(does not have many workers|LeafSpec|in eval mode|`srun`)")
    train, device = lesson.train, choose_device(lesson.params)
    torch.manual_seed(lesson.seed)
    network, reader = method.network(lesson).to(device), method.reader()
    examples = Examples(reader, train.sources, method.train_frames)
    spread = [Draw(int(i)) for i in subsample(len(examples), PREPARE_EXAMPLES, None)]
    first_batches = batches(examples, method.batch_size, torch.device("cpu"), spread)
    network.prepare(on_device(inputs, device) for inputs, _ in first_batches)

    size = method.batch_size * method.batches_joined(len(set(train.groups)))
    steps = math.ceil(method.epoch_size / method.batch_size if method.epoch_size else len(examples) / size)
    targets, groups = (np.array(column)[examples.videos] for column in (train.targets, train.groups))
    draws = BalancedDraws(targets, groups, steps * size, lesson.seed)
    learner = Learner(method, network, lesson, draws, steps * method.epochs)
    precision = choose_precision(lesson.params, device, network)
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=1,
        precision=precision,
        max_epochs=method.epochs,
        deterministic="warn",
        num_sanity_val_steps=0,
        logger=False,
        callbacks=[SaveEachEpoch(lesson.checkpoint)],
        enable_model_summary=False,
        enable_progress_bar=False,
        # Snakemake owns the cluster: Lightning must not take over when it sees SLURM's variables.
        plugins=[LightningEnvironment(), StoreIO()],
    )
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    if device.type == "cuda" and network.replayable:
        inputs, _ = next(iter(batches(examples, size, torch.device("cpu"), draws)))
        replay_training(network, network.augment(inputs.to(device)), precision)
    dev_batches = batches(Examples(reader, lesson.dev.sources, method.dev_frames), method.batch_size, device)
    resumed = lesson.checkpoint if lesson.checkpoint.exists() else None
    trainer.fit(learner, batches(examples, size, device, draws), dev_batches, ckpt_path=resumed)
    if len(learner.curves) < method.epochs:
        raise FacepadError("training was interrupted")

    record = {"device": device.type, "precision": precision, "best_epoch": learner.best_epoch, "curves": learner.curves}
    return {
        WEIGHTS: safetensors.torch.save(learner.best_weights),
        "training.json": json.dumps(record, indent=1).encode(),
    }

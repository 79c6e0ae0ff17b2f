"""The one training loop of every deep expert."""

import json
import logging
import math
import warnings
from collections.abc import Callable
from typing import Any

import lightning
import safetensors.torch
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.utilities.model_helpers import is_overridden
from torch import Tensor

from facepad.errors import FacepadError
from facepad.experts.expert import FitContext, Model
from facepad.experts.networks.network import Network, Step
from facepad.experts.readers import Reader
from facepad.frames.sampling import subsample
from facepad.training.callbacks import KeepBest, SeedEachEpoch
from facepad.training.checkpoints import SaveEachEpoch, StoreIO
from facepad.training.config import TrainingConfig
from facepad.training.cuda_graphs import capture_cuda_graph
from facepad.training.data import (
    Augmenter,
    BalancedSampler,
    Draw,
    LabelledDataset,
    SampleDataset,
    batches,
    images_and_labels,
    on_device,
)
from facepad.training.devices import choose_device, choose_precision
from facepad.training.scoring import WEIGHTS

PREPARE_EXAMPLES = 128
WARM_UP = 0.1


class Learner(lightning.LightningModule):
    """Minimises the network's loss with the optimiser that the config names."""

    def __init__(self, config: TrainingConfig, network: Network, groups: int, total_steps: int) -> None:
        super().__init__()
        self.config, self.network, self.steps = config, network, total_steps
        self.objective = network.objective(groups)

    def configure_optimizers(self) -> Any:
        config, parameters = self.config, [each for each in self.parameters() if each.requires_grad]
        factors = self.network.rate_factors()
        groups: list[dict[str, Any]] = [
            {
                "params": [each for each in parameters if factors.get(each, 1) == factor],
                "lr": factor * config.learning_rate,
            }
            for factor in sorted({1, *factors.values()})
        ]
        shared: dict[str, Any] = {"weight_decay": config.weight_decay, "fused": True}
        optimizer: torch.optim.Optimizer
        if config.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, momentum=config.momentum, **shared)
            # Fused SGD would leave these uninitialised if fp16's scaler skipped the first step.
            for parameter in parameters if config.momentum else []:
                optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        else:
            optimizer = torch.optim.AdamW(groups, **shared)
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate_factor(config, step, self.steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def training_step(self, batch: tuple[Any, Tensor, Tensor]) -> Tensor:
        inputs, targets, groups = batch
        # Half precision would round away displacements, which are thousandths of the coordinates.
        with torch.autocast(self.device.type, enabled=False):
            inputs = self.network.augment(inputs)
        step = Step(inputs, targets, groups, self.current_epoch + 1, self.global_step / self.steps)
        return self.objective(self.network, step)


def rate_factor(config: TrainingConfig, step: int, steps: int) -> float:
    """The schedule's factor on the learning rate at one of `steps` steps."""
    if config.schedule == "cosine":
        return min((step + 1) / (WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)
    periods = step * config.epochs // (config.step_after * steps) if config.step_after else 0
    if config.schedule == "halving":
        return 0.5**periods
    return 0.1 if config.schedule == "step" and periods else 1.0


def train_network(
    config: TrainingConfig,
    build: Callable[[FitContext], Network],
    reader: Reader,
    context: FitContext,
    augmenter: Augmenter | None = None,
) -> Model:
    """Trains a network, from the context's checkpoint if there is one. Returns the best weights and the curves."""
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*(does not have many workers|LeafSpec|in eval mode|`srun`)")
    train, device = context.train, choose_device(context.params)
    lightning.seed_everything(context.seed, verbose=False)
    network = build(context).to(device)
    examples = LabelledDataset(reader, train, config.train_frames, augmenter)
    spread = [Draw(int(i)) for i in subsample(len(examples), PREPARE_EXAMPLES, None)]
    first_batches = batches(examples, config.batch_size, torch.device("cpu"), spread)
    network.prepare(on_device(inputs, device) for inputs, *_ in first_batches)

    size = config.batch_size * config.batches_joined(len(set(train.groups)))
    steps = math.ceil(config.epoch_size / config.batch_size if config.epoch_size else len(examples) / size)
    sampler = BalancedSampler(examples.targets, examples.groups, steps * size, context.seed)
    dev_batches = batches(SampleDataset(reader, context.dev.sources, config.dev_frames), config.batch_size, device)
    best = KeepBest(config, network, dev_batches, context.dev.targets)
    precision = choose_precision(context.params, device, network)
    trainer = lightning.Trainer(
        accelerator=device.type,
        devices=1,
        precision=precision,
        max_epochs=config.epochs,
        deterministic="warn",
        num_sanity_val_steps=0,
        logger=False,
        callbacks=[SeedEachEpoch(context.seed, sampler), best, SaveEachEpoch(context.checkpoint)],
        enable_model_summary=False,
        enable_progress_bar=False,
        # Snakemake owns the cluster: Lightning must not take over when it sees SLURM's variables.
        plugins=[LightningEnvironment(), StoreIO()],
    )
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    if device.type == "cuda" and network.graph_capturable:
        inputs, *_ = next(iter(batches(examples, size, torch.device("cpu"), sampler)))
        capture_cuda_graph(network, network.augment(inputs.to(device)), precision)
    collate, validation = None, None
    if learner := network.own_learner():
        collate = images_and_labels
        if is_overridden("validation_step", learner):
            validation = batches(LabelledDataset(reader, context.dev, config.dev_frames), size, device, None, collate)
    else:
        learner = Learner(config, network, max(train.groups) + 1, steps * config.epochs)
    resumed = context.checkpoint if context.checkpoint.exists() else None
    trainer.fit(learner, batches(examples, size, device, sampler, collate), validation, ckpt_path=resumed)
    if len(best.curves) < config.epochs:
        raise FacepadError(f"training stopped after {len(best.curves)} of its {config.epochs} epochs")

    record = {"device": device.type, "precision": precision, "best_epoch": best.best_epoch, "curves": best.curves}
    return {WEIGHTS: safetensors.torch.save(best.best_weights), "training.json": json.dumps(record, indent=1).encode()}

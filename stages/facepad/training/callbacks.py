"""What happens round each epoch: it is seeded, judged on dev, and kept if it is the best."""

import math
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network
from facepad.training.config import TrainingConfig
from facepad.training.data import BalancedSampler, on_device


class SeedEachEpoch(lightning.Callback):
    """Makes an epoch's random numbers depend on the seed and the epoch alone, so that a resumed training repeats."""

    def __init__(self, seed: int, sampler: BalancedSampler) -> None:
        self._seed, self._sampler = seed, sampler

    def on_load_checkpoint(self, trainer: lightning.Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        # Workers draw their first batches before Lightning names the epoch.
        self._sampler.set_epoch(checkpoint["epoch"] + 1)

    def on_train_epoch_start(self, trainer: lightning.Trainer, module: Any) -> None:
        seed = np.random.SeedSequence((self._seed, trainer.current_epoch)).generate_state(1)[0]
        lightning.seed_everything(int(seed), verbose=False)


class KeepBest(lightning.Callback):
    """Records each epoch's losses, and keeps the weights of the one with the lowest log loss on dev."""

    def __init__(self, config: TrainingConfig, network: Network, dev: DataLoader[Any], targets: list[bool]) -> None:
        self._config, self._network, self._dev, self._targets = config, network, dev, torch.tensor(targets).long()
        self._losses: list[Tensor] = []
        self.curves: list[dict[str, float]] = []
        self.best_epoch = 0
        self.best_weights: dict[str, Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {"curves": self.curves, "best_epoch": self.best_epoch, "best_weights": self.best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)

    def on_train_batch_end(self, trainer: lightning.Trainer, module: Any, outputs: Any, *_: Any) -> None:
        if outputs and outputs.get("loss") is not None:
            self._losses.append(outputs["loss"].detach())

    def on_train_epoch_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        if not self._losses:
            raise FacepadError("training_step must return its loss, which the training curves show")
        train_loss, dev_loss = torch.stack(self._losses).mean().item(), self._dev_loss(trainer, module.device)
        self._losses, epoch = [], trainer.current_epoch + 1
        if not math.isfinite(train_loss + dev_loss):
            raise FacepadError(f"training diverged in epoch {epoch}: lower its learning_rate")
        self.curves.append({"train_loss": train_loss, "dev_loss": dev_loss})
        print(f"epoch {epoch}/{self._config.epochs}: train {train_loss:.3f}, dev {dev_loss:.3f}", flush=True)
        best_loss = self.curves[self.best_epoch - 1]["dev_loss"] if self.best_epoch else math.inf
        if epoch >= self._config.first_judged_epoch and dev_loss < best_loss:
            self.best_epoch = epoch
            self.best_weights = {
                name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
                for name, tensor in self._network.state_dict().items()
            }

    @torch.no_grad()
    def _dev_loss(self, trainer: lightning.Trainer, device: torch.device) -> float:
        modes = {layer: layer.training for layer in self._network.modules()}
        self._network.eval()
        probabilities, videos = [], []
        for inputs, its_videos in self._dev:
            with trainer.precision_plugin.val_step_context():
                probabilities.append(self._network(on_device(inputs, device)).double().softmax(dim=1))
            videos.append(its_videos)
        for layer, mode in modes.items():
            layer.training = mode
        return balanced_loss(torch.cat(probabilities).cpu(), torch.cat(videos), self._targets)


def balanced_loss(probabilities: Tensor, videos: Tensor, targets: Tensor) -> float:
    """The log loss of each video's mean probabilities, with both classes weighing the same."""
    right = videos.bincount(probabilities.gather(1, targets[videos, None])[:, 0]) / videos.bincount()
    losses = -right.clamp(min=1e-12).log()
    return (losses[targets == 0].mean() + losses[targets == 1].mean()).item() / 2

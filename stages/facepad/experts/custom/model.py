"""Adapts a user's module to what the training loop asks of a network."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network, as_planes


class ModuleNet(Network):
    """Gives the module (N, 3, size, size) RGB in 0..1, and takes two logits a crop from it, or that of bona fide."""

    gains_from_cpu_bf16 = False
    width = 2

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.head = module, nn.Identity()

    def own_learner(self) -> Any:
        return self.module if hasattr(self.module, "configure_optimizers") else None

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """Leaves batch norm as it is, since it may be pretrained."""

    def tokens(self, batch: Tensor) -> Tensor:
        logits, count = self.module(as_planes(batch)), len(batch)
        shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        if shape in ((count,), (count, 1)):
            return torch.stack([torch.zeros_like(logits), logits], dim=-1).view(count, 1, 2)
        if shape != (count, 2):
            raise FacepadError(
                f"{type(self.module).__name__}.forward gave {shape} for {count} crops: it must give ({count}, 2) "
                f"logits of attack and bona fide, or ({count},) logits of bona fide"
            )
        return logits[:, None]

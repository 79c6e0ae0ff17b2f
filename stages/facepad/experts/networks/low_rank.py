"""A frozen trunk whose linear layers each learn a low-rank change."""

from collections.abc import Iterable
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network
from facepad.features.trunk import Trunk


class LowRankChange(nn.Module):
    """It starts at nothing."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.up @ self.down


class LowRankTuned(Network):
    """Takes (N, views, size, size, 3) uint8. The views share the trunk."""

    centre: Tensor
    spread: Tensor

    def __init__(self, trunk: Trunk, views: int, rank: int) -> None:
        super().__init__()
        self.trunk = trunk.requires_grad_(False).eval()
        self.width = views * trunk(torch.zeros(1, trunk.size, trunk.size, 3)).shape[1]
        layers = [layer for layer in trunk.modules() if isinstance(layer, nn.Linear)]
        if not layers:
            raise FacepadError("foundation_lora needs a backbone with linear layers, such as a transformer")
        for layer in layers:
            register_parametrization(layer, "weight", LowRankChange(layer, rank))
        self.head = nn.Linear(self.width, 2)
        nn.init.zeros_(self.head.weight)
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("spread", torch.ones(self.width))

    def train(self, mode: bool = True) -> Self:
        """Any batch norm of the trunk keeps its pretrained statistics."""
        super().train(mode)
        self.trunk.eval()
        return self

    def _described(self, batch: Tensor) -> Tensor:
        return self.trunk(batch.flatten(0, 1)).reshape(len(batch), self.width)

    @torch.no_grad()
    def prepare(self, batches: Iterable[Tensor]) -> None:
        """Depths differ widely in scale."""
        described = torch.cat([self._described(batch) for batch in batches])
        self.centre.copy_(described.mean(dim=0))
        # The root of the width keeps a step of the head from moving the logits by more than about its rate.
        self.spread.copy_((described.std(dim=0) + 0.1 * described.std(dim=0).mean()) * self.width**0.5 / 8)

    def tokens(self, batch: Tensor) -> Tensor:
        return ((self._described(batch) - self.centre) / self.spread)[:, None]

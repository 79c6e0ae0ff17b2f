"""GAIN's cross-attention between a photometric and a geometric network, both frozen."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor, nn

from facepad.experts.networks.network import Network

if TYPE_CHECKING:
    from facepad.experts.gain import Gain


class Attend(nn.Module):
    """One side's tokens, with what they draw from the other's."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention, self.norm = nn.MultiheadAttention(width, heads, batch_first=True), nn.LayerNorm(width)

    def forward(self, own: Tensor, other: Tensor) -> Tensor:
        return self.norm(own + self.attention(own, other, other, need_weights=False)[0])


class Standardise(nn.Module):
    """Centres and scales each channel, as the training data has it."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, tokens: Tensor) -> None:
        spread, mean = torch.std_mean(tokens, dim=(0, 1))
        self.mean.copy_(mean)
        # A channel that is nearly silent in train must not be blown up on another domain.
        self.scale.copy_(1 / (spread + 0.1 * spread.mean() + 1e-6))

    def forward(self, tokens: Tensor) -> Tensor:
        return (tokens - self.mean) * self.scale


class Fusion(Network):
    """A batch is the photometric network's batch, and the geometric one's."""

    def __init__(self, method: "Gain", photometric: Network, geometric: Network) -> None:
        super().__init__()
        self.sides = (photometric, geometric)
        self.branches = nn.ModuleList(self.sides).requires_grad_(False).eval()
        self.gains_from_cpu_bf16, self.width = photometric.gains_from_cpu_bf16, 2 * method.width
        self.standardise: Any = nn.ModuleList(Standardise(side.width) for side in self.sides)
        self.project = nn.ModuleList(nn.Linear(side.width, method.width) for side in self.sides)
        self.attend = nn.ModuleList(Attend(method.width, method.heads) for _ in self.sides)
        self.head = nn.Sequential(nn.Dropout(method.dropout), nn.Linear(self.width, 2))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.branches.eval()
        return self

    def augment(self, batch: list[Any]) -> list[Any]:
        return [side.augment(inputs) for side, inputs in zip(self.sides, batch, strict=True)]

    @torch.no_grad()
    def branch_tokens(self, batch: list[Any]) -> list[Tensor]:
        return [side.tokens(inputs) for side, inputs in zip(self.sides, batch, strict=True)]

    def prepare(self, batches: Iterable[list[Any]]) -> None:
        sides = zip(*(self.branch_tokens(self.augment(batch)) for batch in batches), strict=True)
        for standardise, tokens in zip(self.standardise, sides, strict=True):
            standardise.fit(torch.cat(tokens))

    def tokens(self, batch: list[Any]) -> Tensor:
        """One token: both sides' means after attention."""
        cells, steps = (self.project[i](self.standardise[i](each)) for i, each in enumerate(self.branch_tokens(batch)))
        attended = [self.attend[0](cells, steps), self.attend[1](steps, cells)]
        return torch.cat([side.mean(dim=1, keepdim=True) for side in attended], dim=2)

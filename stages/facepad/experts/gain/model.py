"""GAIN: a spatial-temporal graph convolutional network (Yan et al., 2018) on the face mesh, then cross-attention.

The GCN's features are (points, channels, clips, time), stored with channels last. Each point's features are then one
contiguous row, which the graph step gathers, and time is the width of an ordinary 2-D convolution.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from facepad.experts.networks.network import Network
from facepad.training.augment import random_rotations, rotate_vectors


class GraphConv(nn.Module):
    """A graph convolution with a learned weight on every edge.

    The adjacency is normalised by degree, and has two partitions: the point itself and its neighbours.
    """

    targets: Tensor
    sources: Tensor
    starts: Tensor
    share: Tensor

    def __init__(self, inputs: int, outputs: int, edges: Tensor) -> None:
        super().__init__()
        targets, sources = torch.cat([edges, edges.flip(1)]).unique(dim=0).T.contiguous()
        degrees = targets.bincount()
        self.register_buffer("targets", targets.clone())
        self.register_buffer("sources", sources.clone())
        self.register_buffer("starts", degrees.cumsum(0) - degrees)
        self.register_buffer("share", 1 / (degrees + 1))
        self.own_weight = nn.Parameter(torch.ones(len(degrees)))
        self.edge_weight = nn.Parameter(torch.ones(len(sources)))
        self.own = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.neighbours = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        points, channels, clips, time = x.shape
        rows = x.permute(0, 2, 3, 1).reshape(points, -1)
        weights = self.edge_weight * self.share[self.targets]
        if x.is_cuda or torch.compiler.is_exporting():
            # Tensor cores multiply by the whole matrix sooner than its 1% of edges can be gathered. ONNX would loop.
            summed = weights.new_zeros(points, points).index_put((self.targets, self.sources), weights) @ rows
        else:
            summed = functional.embedding_bag(
                self.sources, rows, self.starts, mode="sum", per_sample_weights=weights.to(rows.dtype)
            )
        own = rows * (self.own_weight * self.share).to(rows.dtype)[:, None]
        own, summed = (part.view(points, clips, time, channels).permute(0, 3, 1, 2) for part in (own, summed))
        return self.own(own) + self.neighbours(summed)


class StGcnUnit(nn.Module):
    """A graph convolution, then a temporal one, with a residual connection."""

    def __init__(self, inputs: int, outputs: int, stride: int, edges: Tensor, kernel: int, dropout: float) -> None:
        super().__init__()
        self.stride, reach = stride, kernel // 2
        self.body = nn.Sequential(
            GraphConv(inputs, outputs, edges),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, (1, 2 * reach + 1), (1, stride), (0, reach), bias=False),
            nn.BatchNorm2d(outputs),
            nn.Dropout(dropout),
        )
        self.residual: nn.Module = nn.Identity()
        if inputs != outputs or stride != 1:
            projection = nn.Conv2d(inputs, outputs, 1, bias=False)
            self.residual = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        # Sliced, because the gradient of oneDNN's strided 1×1 convolution overruns its buffer when channels are few.
        return (self.body(x) + self.residual(x[..., :: self.stride])).relu_()


class StGcn(Network):
    """The geometric branch, on (N, T, 468, 2) aligned landmarks."""

    graph_capturable = True
    mirror: Tensor

    def __init__(
        self,
        edges: NDArray[np.int64],
        mirror: NDArray[np.int64],
        widths: list[int],
        temporal_kernel: int,
        dropout: float,
        displacements: bool,
        max_rotation: float,
        flip: bool,
    ) -> None:
        super().__init__()
        self.displacements, self.max_rotation, self.flip = displacements, max_rotation, flip
        self.register_buffer("mirror", torch.tensor(mirror))
        channels = 4 if displacements else 2
        # Displacements are thousandths of the face, so the usual epsilon would swamp their variance.
        self.normalise = nn.BatchNorm1d(len(mirror) * channels, eps=1e-8)
        self.units = nn.Sequential()
        for index, width in enumerate(widths):
            stride = 2 if index and width > channels else 1
            self.units.append(StGcnUnit(channels, width, stride, torch.tensor(edges), temporal_kernel, dropout))
            channels = width
        self.width, self.head = channels, nn.Linear(channels, 2)

    def augment(self, batch: Tensor) -> Tensor:
        return self.rotate(batch, random_rotations(batch, self.max_rotation, self.flip))

    def rotate(self, landmarks: Tensor, matrices: Tensor) -> Tensor:
        """Rotates and flips. A flip also swaps each point with its partner, so the left eye's stay the left eye's."""
        flipped = matrices[:, 0, 0] * matrices[:, 1, 1] < matrices[:, 0, 1] * matrices[:, 1, 0]
        swapped = torch.where(flipped[:, None, None, None], landmarks[:, :, self.mirror], landmarks)
        return rotate_vectors(swapped, matrices)

    def tokens(self, batch: Tensor) -> Tensor:
        """Each time step's features, averaged over the points."""
        x = batch
        if self.displacements:
            x = torch.cat([x, x - x.mean(dim=1, keepdim=True)], dim=3)
        x = self.normalise(x.flatten(2).flatten(0, 1)).view(x.shape)
        x = x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)
        return self.units(x).mean(dim=0).permute(1, 2, 0)


class CrossAttention(nn.Module):
    """Adds to one branch's tokens what they attend to in the other's."""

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


class GainNet(Network):
    """Cross-attention in both directions between two frozen networks. A batch is the pair of their batches."""

    def __init__(self, photometric: Network, geometric: Network, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.sides = (photometric, geometric)
        self.branches = nn.ModuleList(self.sides).requires_grad_(False).eval()
        self.gains_from_cpu_bf16, self.width = photometric.gains_from_cpu_bf16, 2 * width
        self.standardise: Any = nn.ModuleList(Standardise(side.width) for side in self.sides)
        self.project = nn.ModuleList(nn.Linear(side.width, width) for side in self.sides)
        self.attend = nn.ModuleList(CrossAttention(width, heads) for _ in self.sides)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.width, 2))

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

"""A spatial-temporal graph convolutional network (Yan et al., 2018) on the face mesh.

Features are (points, channels, clips, time), stored with channels last. Each point's features are then one
contiguous row, which the graph step gathers, and time is the width of an ordinary 2-D convolution.
"""

from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from facepad.experts.networks.network import Network
from facepad.experts.networks.turning import random_turns, turn_vectors

if TYPE_CHECKING:
    from facepad.experts.gcn import Gcn


class GraphConv(nn.Module):
    """Two partitions, the point itself and its neighbours, of the adjacency normalised by degree.

    Every edge has a learned weight.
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
        if x.is_cuda:
            # Tensor cores multiply by the whole matrix sooner than its 1% of edges can be gathered.
            summed = weights.new_zeros(points, points).index_put((self.targets, self.sources), weights) @ rows
        else:
            summed = functional.embedding_bag(
                self.sources, rows, self.starts, mode="sum", per_sample_weights=weights.to(rows.dtype)
            )
        own = rows * (self.own_weight * self.share).to(rows.dtype)[:, None]
        own, summed = (part.view(points, clips, time, channels).permute(0, 3, 1, 2) for part in (own, summed))
        return self.own(own) + self.neighbours(summed)


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, edges: Tensor, method: "Gcn") -> None:
        super().__init__()
        self.stride, reach = stride, method.temporal_kernel // 2
        self.body = nn.Sequential(
            GraphConv(inputs, outputs, edges),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, (1, 2 * reach + 1), (1, stride), (0, reach), bias=False),
            nn.BatchNorm2d(outputs),
            nn.Dropout(method.dropout),
        )
        self.residual: nn.Module = nn.Identity()
        if inputs != outputs or stride != 1:
            projection = nn.Conv2d(inputs, outputs, 1, bias=False)
            self.residual = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        # Sliced, because the gradient of oneDNN's strided 1×1 convolution overruns its buffer when channels are few.
        return (self.body(x) + self.residual(x[..., :: self.stride])).relu_()


class StGcn(Network):
    replayable = True
    mirror: Tensor

    def __init__(self, method: "Gcn", edges: NDArray[np.int64], mirror: NDArray[np.int64]) -> None:
        super().__init__()
        self.method = method
        self.register_buffer("mirror", torch.tensor(mirror))
        channels = 4 if method.displacements else 2
        # Displacements are thousandths of the face, so the usual epsilon would swamp their variance.
        self.normalise = nn.BatchNorm1d(len(mirror) * channels, eps=1e-8)
        self.units = nn.Sequential()
        for index, width in enumerate(method.widths):
            stride = 2 if index and width > channels else 1
            self.units.append(Unit(channels, width, stride, torch.tensor(edges), method))
            channels = width
        self.width, self.head = channels, nn.Linear(channels, 2)

    def augment(self, batch: Tensor) -> Tensor:
        return self.turn(batch, random_turns(batch, self.method.max_rotation, self.method.flip))

    def turn(self, landmarks: Tensor, turns: Tensor) -> Tensor:
        """A flip also swaps each point with its partner: the left eye's points must stay the left eye's."""
        flipped = turns[:, 0, 0] * turns[:, 1, 1] < turns[:, 0, 1] * turns[:, 1, 0]
        swapped = torch.where(flipped[:, None, None, None], landmarks[:, :, self.mirror], landmarks)
        return turn_vectors(swapped, turns)

    def tokens(self, batch: Tensor) -> Tensor:
        """From (N, T, 468, 2) to each time step's mean over the points."""
        x = batch
        if self.method.displacements:
            x = torch.cat([x, x - x.mean(dim=1, keepdim=True)], dim=3)
        x = self.normalise(x.flatten(2).flatten(0, 1)).view(x.shape)
        x = x.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)
        return self.units(x).mean(dim=0).permute(1, 2, 0)

"""Hara et al.'s (2018) 3D ResNet, on flow."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.experts.networks.network import Network, random_turns, turn_vectors

if TYPE_CHECKING:
    from facepad.experts.flow_3dcnn import Flow3dCnn


def _conv(inputs: int, outputs: int, kernel: int, stride: int | tuple[int, int, int]) -> nn.Module:
    conv = nn.Conv3d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight, mode="fan_out", nonlinearity="relu")
    return nn.Sequential(conv, nn.BatchNorm3d(outputs))


class MaxPool(nn.Module):
    """3×3×3 with a stride of 2. On a GPU, the gradient of PyTorch's own differs from run to run."""

    def forward(self, x: Tensor) -> Tensor:
        return pool_space_then_time(x) if x.is_cuda else functional.max_pool3d(x, 3, 2, 1)


def pool_space_then_time(x: Tensor) -> Tensor:
    frames = functional.max_pool2d(x.transpose(1, 2).flatten(0, 1), 3, 2, 1)
    pixels = frames.unflatten(0, (len(x), -1)).transpose(1, 2).flatten(3)
    return functional.max_pool2d(pixels, (3, 1), (2, 1), (1, 0)).unflatten(3, frames.shape[2:])


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.body = nn.Sequential(
            _conv(inputs, outputs, 3, stride), nn.ReLU(inplace=True), _conv(outputs, outputs, 3, 1)
        )
        self.residual = nn.Identity() if stride == 1 else _conv(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.residual(x)).relu_()


def turn_flow(flow: Tensor, turns: Tensor) -> Tensor:
    """(N, T, H, W, 2) flow as it would be had the frames been turned: the field moves, and so do its vectors."""
    clips, time, height, width, _ = flow.shape
    planes = flow.permute(0, 1, 4, 2, 3).flatten(1, 2)
    # A turn's inverse is its transpose.
    grid = functional.affine_grid(functional.pad(turns.mT, (0, 1)), list(planes.shape), align_corners=False)
    moved = functional.grid_sample(planes, grid, align_corners=False).view(clips, time, 2, height * width)
    return turn_vectors(moved.mT, turns).reshape(flow.shape)


class FlowResNet(Network):
    def __init__(self, method: "Flow3dCnn") -> None:
        super().__init__()
        self.method = method
        channels = method.width
        self.layers = nn.Sequential(_conv(2, channels, method.stem_kernel, (1, 2, 2)), nn.ReLU(inplace=True), MaxPool())
        for stage in range(method.stages):
            for _ in range(method.blocks):
                self.layers.append(Block(channels, method.width * 2**stage))
                channels = method.width * 2**stage
        self.head = nn.Linear(channels, 2)
        self.to(memory_format=torch.channels_last_3d)

    def augment(self, batch: Tensor) -> Tensor:
        return turn_flow(batch, random_turns(batch, self.method.max_rotation, self.method.flip))

    def forward(self, flow: Tensor) -> Tensor:
        """From (N, T, H, W, 2)."""
        return self.head(self.layers(flow.permute(0, 4, 1, 2, 3)).mean(dim=(2, 3, 4)))

"""The network that MADDG (Shao et al., 2019) trains from scratch, and SSDG-M after it."""

import torch
from torch import Tensor, nn


def conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Extractor(nn.Module):
    """At a `width` of 64: 64 channels, then three blocks of 128, 196 and 128 that each halve the size."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.stem = conv(inputs, width)
        self.width, inner = 2 * width, width * 196 // 64
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(first, self.width), conv(self.width, inner), conv(inner, self.width), nn.MaxPool2d(2))
            for first in (width, self.width, self.width)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """From (N, H, W, C) in [0, 1] to each block's feature map."""
        maps = [self.stem((2 * images - 1).permute(0, 3, 1, 2))]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return maps[1:]


def embedder(inputs: int) -> nn.Sequential:
    """From 128 channels: 128, pool, 256, pool, 512."""
    pooled = [conv(inputs, inputs), nn.MaxPool2d(2), conv(inputs, 2 * inputs), nn.MaxPool2d(2)]
    return nn.Sequential(*pooled, conv(2 * inputs, 4 * inputs))


class ScratchBackbone(nn.Module):
    """From (N, H, W, 3) uint8 to the embedder's feature map."""

    gains_from_cpu_bf16 = True

    def __init__(self, width: int) -> None:
        super().__init__()
        self.extractor = Extractor(3, width)
        self.embedder, self.width = embedder(self.extractor.width), 4 * self.extractor.width
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        return self.embedder(self.extractor(images / 255)[-1])

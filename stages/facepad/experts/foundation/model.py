"""Any timm model as a feature extractor, and the network that tunes it with LoRA."""

import math
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from inspect import signature
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network
from facepad.experts.networks.pretrained import TimmModel
from facepad.frames.warping import Image, fill_flat


class FeatureExtractor(TimmModel):
    """Maps (N, size, size, 3) uint8 to (N, width): at each depth the cells' mean and spread, and any class token."""

    def __init__(self, name: str, size: int, depths: Sequence[float], pretrained: bool) -> None:
        super().__init__(name, size, pretrained, num_classes=0)
        if not (inner := getattr(self.layers, "forward_intermediates", None)):
            raise FacepadError(f"timm cannot give the inner features of {name}: choose another backbone")
        offered = signature(inner).parameters
        self._tokens = "return_prefix_tokens" in offered and bool(getattr(self.layers, "num_prefix_tokens", 0))
        self.size, self._depths = size, depths

    def forward(self, images: Tensor) -> Tensor:
        batch = self.normalise(images)
        options = {"return_prefix_tokens": True} if self._tokens else {}
        blocks = self.layers.forward_intermediates(batch, norm=True, intermediates_only=True, **options)
        parts = []
        for index in sorted({math.ceil(len(blocks) * depth) - 1 for depth in self._depths}):
            cells, prefix = blocks[index] if self._tokens else (blocks[index], None)
            variance, mean = torch.var_mean(cells, dim=(2, 3), correction=0)
            # A root has no gradient at 0.
            parts += [mean, (variance + 1e-8).sqrt(), *([] if prefix is None else [prefix[:, 0]])]
        return torch.cat(parts, dim=1)

    @torch.inference_mode()
    def describe(self, crop: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The features of one crop. It goes alone, so that no result depends on what else is in a batch."""
        return self(torch.tensor(crop)[None])[0].numpy()


@cache
def frozen_extractor(name: str, size: int, depths: tuple[float, ...]) -> FeatureExtractor:
    return FeatureExtractor(name, size, depths, pretrained=True).eval()


def cropped_tight(crop: Image, margin: float) -> Image:
    """A face's crop as it would be had the picture ended close round the face. Its own pixels seed the draw."""
    rng, size = np.random.default_rng(zlib.crc32(crop.tobytes())), len(crop)
    height = rng.uniform(0.9, 1.4) / margin
    centre = 0.5 + rng.uniform(-0.05, 0.05, 2) / margin
    down, across = np.abs((np.arange(size) + 0.5) / size - centre[:, None])
    return fill_flat(crop, (down > height / 2)[:, None] | (across > height / 2 * rng.uniform(0.75, 1)))


class LoraDelta(nn.Module):
    """Adds a learned low-rank matrix, zero at first, to a linear layer's weight."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.up @ self.down


class LoraNet(Network):
    """A linear head on an extractor with LoRA, which all views of (N, views, size, size, 3) uint8 share."""

    centre: Tensor
    spread: Tensor

    def __init__(self, trunk: FeatureExtractor, views: int, rank: int) -> None:
        super().__init__()
        self.trunk = trunk.requires_grad_(False).eval()
        self.width = views * trunk(torch.zeros(1, trunk.size, trunk.size, 3)).shape[1]
        layers = [layer for layer in trunk.modules() if isinstance(layer, nn.Linear)]
        if not layers:
            raise FacepadError("foundation_lora needs a backbone with linear layers, such as a transformer")
        for layer in layers:
            register_parametrization(layer, "weight", LoraDelta(layer, rank))
        self.head = nn.Linear(self.width, 2)
        nn.init.zeros_(self.head.weight)
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("spread", torch.ones(self.width))

    def train(self, mode: bool = True) -> Self:
        """Sets the mode, but for the extractor, whose batch norm keeps its pretrained statistics."""
        super().train(mode)
        self.trunk.eval()
        return self

    def _described(self, batch: Tensor) -> Tensor:
        return self.trunk(batch.flatten(0, 1)).reshape(len(batch), self.width)

    @torch.no_grad()
    def prepare(self, batches: Iterable[Tensor]) -> None:
        """Standardises the features on the training data, because depths differ widely in scale."""
        described = torch.cat([self._described(batch) for batch in batches])
        self.centre.copy_(described.mean(dim=0))
        # The root of the width keeps a step of the head from moving the logits by more than about its rate.
        self.spread.copy_((described.std(dim=0) + 0.1 * described.std(dim=0).mean()) * self.width**0.5 / 8)

    def tokens(self, batch: Tensor) -> Tensor:
        return ((self._described(batch) - self.centre) / self.spread)[:, None]

"""Any timm model as a description of an image, from several of its depths."""

import math
from collections.abc import Sequence
from functools import lru_cache
from inspect import signature
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from facepad.errors import FacepadError
from facepad.store.weights import backbone_file


class Trunk(nn.Module):
    """From (N, size, size, 3) uint8 to (N, width): at each depth the cells' mean and spread, and any class token."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, depths: Sequence[float], pretrained: bool) -> None:
        super().__init__()
        if not timm.is_model(name):
            raise FacepadError(f"timm has no model {name}")
        config: Any = timm.get_pretrained_cfg(name)
        options: dict[str, Any] = {"img_size": size} if config.fixed_input_size else {}
        weights = {"file": str(backbone_file(name))} if pretrained else None
        self.layers: Any = timm.create_model(name, pretrained, pretrained_cfg_overlay=weights, num_classes=0, **options)
        if not (inner := getattr(self.layers, "forward_intermediates", None)):
            raise FacepadError(f"timm cannot give the inner features of {name}: choose another backbone")
        offered = signature(inner).parameters
        self._tokens = "return_prefix_tokens" in offered and bool(getattr(self.layers, "num_prefix_tokens", 0))
        self.size, self._depths = size, depths
        self.register_buffer("mean", 255 * torch.tensor(config.mean))
        self.register_buffer("std", 255 * torch.tensor(config.std))

    def forward(self, images: Tensor) -> Tensor:
        batch = ((images - self.mean) / self.std).permute(0, 3, 1, 2)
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
        """One at a time, so that no result depends on what else is in a batch."""
        return self(torch.tensor(crop)[None])[0].numpy()


@lru_cache(4)
def frozen(name: str, size: int, depths: tuple[float, ...]) -> Trunk:
    return Trunk(name, size, depths, pretrained=True).eval()

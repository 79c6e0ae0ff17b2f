"""Any timm model as a description of an image, from several of its depths."""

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
    """From (N, size, size, 3) uint8 to (N, width): at each depth the mean of the cells, and any class token."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, levels: int, pretrained: bool) -> None:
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
        self.size, self._levels = size, levels
        self.register_buffer("mean", 255 * torch.tensor(config.mean))
        self.register_buffer("std", 255 * torch.tensor(config.std))

    def forward(self, images: Tensor) -> Tensor:
        batch = ((images - self.mean) / self.std).permute(0, 3, 1, 2)
        options = {"return_prefix_tokens": True} if self._tokens else {}
        depths = self.layers.forward_intermediates(batch, norm=True, intermediates_only=True, **options)
        parts = []
        for depth in sorted({-(-len(depths) * level // self._levels) for level in range(1, self._levels + 1)}):
            cells, prefix = depths[depth - 1] if self._tokens else (depths[depth - 1], None)
            parts += [cells.mean(dim=(2, 3)), *([] if prefix is None else [prefix[:, 0]])]
        return torch.cat(parts, dim=1)

    @torch.inference_mode()
    def describe(self, crop: NDArray[np.uint8]) -> NDArray[np.float32]:
        """One at a time, so that no result depends on what else is in a batch."""
        return self(torch.tensor(crop)[None])[0].numpy()


@lru_cache(4)
def frozen(name: str, size: int, levels: int) -> Trunk:
    return Trunk(name, size, levels, pretrained=True).eval()

"""An ImageNet backbone from timm under a two-class head."""

from collections.abc import Iterable
from typing import Any

import timm
import torch
from torch import Tensor, nn

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network
from facepad.store.weights import backbone_file


class PretrainedCnn(Network):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, level: int) -> None:
        super().__init__()
        weights = {"file": str(backbone_file(name))}
        try:
            backbone: Any = timm.create_model(
                name, pretrained=True, pretrained_cfg_overlay=weights, features_only=True, out_indices=[level]
            )
        except IndexError:
            raise FacepadError(f"{name} has no feature_level {level}") from None
        self.backbone = backbone.to(memory_format=torch.channels_last)
        self.head = nn.Linear(backbone.feature_info.channels()[0], 2)
        self.register_buffer("mean", torch.zeros(3))
        self.register_buffer("std", 255 * torch.tensor(backbone.pretrained_cfg["std"]))
        # Depthwise convolutions are slower in bf16.
        self.gains_from_cpu_bf16 = all(getattr(layer, "groups", 1) == 1 for layer in backbone.modules())

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """The paper centres its input on the mean of the training data."""
        self.mean.copy_(torch.cat([batch.float().mean(dim=(1, 2)) for batch in batches]).mean(dim=0))

    def forward(self, images: Tensor) -> Tensor:
        """From (N, H, W, 3) uint8."""
        (features,) = self.backbone(((images - self.mean) / self.std).permute(0, 3, 1, 2))
        return self.head(features.mean(dim=(2, 3)))

"""An ImageNet backbone from timm under a two-class head."""

from collections.abc import Iterable
from typing import Any

import timm
import torch
from torch import Tensor, nn

from facepad.errors import FacepadError
from facepad.experts.networks.network import Network, cells
from facepad.store.weights import backbone_file


class Backbone(nn.Module):
    """From (N, H, W, 3) uint8 to one of its feature maps."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, level: int, pretrained: bool) -> None:
        super().__init__()
        weights = {"file": str(backbone_file(name))} if pretrained else None
        try:
            layers: Any = timm.create_model(
                name, pretrained, pretrained_cfg_overlay=weights, features_only=True, out_indices=[level]
            )
        except IndexError:
            raise FacepadError(f"{name} has no feature_level {level}") from None
        self.layers = layers.to(memory_format=torch.channels_last)
        self.width: int = layers.feature_info.channels()[0]
        self.register_buffer("mean", 255 * torch.tensor(layers.pretrained_cfg["mean"]))
        self.register_buffer("std", 255 * torch.tensor(layers.pretrained_cfg["std"]))
        # Depthwise convolutions are slower in bf16.
        self.gains_from_cpu_bf16 = all(getattr(layer, "groups", 1) == 1 for layer in layers.modules())

    def forget_last_stage(self) -> None:
        for layer in list(self.layers.children())[-1].modules():
            if hasattr(layer, "reset_parameters"):
                layer.reset_parameters()

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(((images - self.mean) / self.std).permute(0, 3, 1, 2))[0]


class PretrainedCnn(Network):
    replayable = True

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.width, self.gains_from_cpu_bf16 = backbone, backbone.width, backbone.gains_from_cpu_bf16
        self.head = nn.Linear(self.width, 2)

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """The paper centres its input on the mean of the training data."""
        self.backbone.mean.copy_(torch.cat([batch.float().mean(dim=(1, 2)) for batch in batches]).mean(dim=0))

    def tokens(self, batch: Tensor) -> Tensor:
        return cells(self.backbone(batch))

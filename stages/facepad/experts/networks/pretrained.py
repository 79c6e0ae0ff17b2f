"""Pretrained backbones from timm."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.errors import FacepadError
from facepad.store.backbones import backbone_file, create_model, timm_config

ANY_SIZE = {"dynamic_img_size": True, "dynamic_img_pad": True}


class TimmModel(nn.Module):
    """A timm model, as `layers`, with the normalisation that its weights expect."""

    layers: Any
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, pretrained: bool, **options: Any) -> None:
        """A model that is made for one size of input, as a vision transformer is, is resampled to `size`."""
        super().__init__()
        self.fixed_size = size if timm_config(name)[1].get("fixed_input_size") else None
        options |= {"img_size": size} if self.fixed_size else {}
        self.layers = create_model(name, backbone_file(name) if pretrained else None, **options)
        self.register_buffer("mean", 255 * torch.tensor(self.layers.pretrained_cfg["mean"]))
        self.register_buffer("std", 255 * torch.tensor(self.layers.pretrained_cfg["std"]))

    def normalise(self, images: Tensor) -> Tensor:
        """Turns (N, H, W, 3) uint8 into the model's (N, 3, H, W) input."""
        if torch.compiler.is_exporting():  # ONNX Runtime is slow to broadcast along an axis of three.
            return (images.float().permute(0, 3, 1, 2) - self.mean[:, None, None]) / self.std[:, None, None]
        return ((images - self.mean) / self.std).permute(0, 3, 1, 2)


class Backbone(TimmModel):
    """Maps (N, H, W, 3) uint8 to one (N, C, h, w) feature map: a convolutional model's, or a transformer's patches."""

    def __init__(self, name: str, size: int, level: int, pretrained: bool) -> None:
        architecture = timm_config(name)[0]
        any_size = ANY_SIZE if architecture in timm.list_models(module=["vision_transformer", "eva"]) else {}
        try:
            super().__init__(name, size, pretrained, features_only=True, out_indices=[level], **any_size)
        except IndexError, AssertionError:
            raise FacepadError(f"{name} has no feature_level {level}") from None
        self.name, self._transformer = name, bool(self.fixed_size or any_size)
        self.fixed_size = None if any_size else self.fixed_size
        self.layers.to(memory_format=torch.channels_last)
        self.width: int = self.layers.feature_info.channels()[0]
        # Depthwise convolutions are slower in bf16.
        self.gains_from_cpu_bf16 = all(getattr(layer, "groups", 1) == 1 for layer in self.layers.modules())

    def reset_last_stage(self) -> None:
        if self._transformer:
            raise FacepadError(f"{self.name} has no last stage to start afresh: set `fresh_last_stage: false`")
        for layer in list(self.layers.children())[-1].modules():
            if hasattr(layer, "reset_parameters"):
                layer.reset_parameters()

    def forward(self, images: Tensor) -> Tensor:
        if self.fixed_size not in (None, images.shape[1]):
            raise FacepadError(f"{self.name} takes only one size of input: set `patch: null`")
        features = self.layers(self.normalise(images))[0]
        if not self._transformer:
            return features
        # A transformer's inner features are not normalised, and grow with depth.
        cells = features if getattr(self.layers, "output_fmt", "NCHW") == "NHWC" else features.movedim(1, -1)
        return functional.layer_norm(cells, [self.width]).movedim(-1, 1)

"""A vision transformer under a head for the face, and the attention-weighted loss of its patches."""

from collections.abc import Iterable
from typing import NamedTuple

import timm
import torch
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from facepad.errors import FacepadError
from facepad.experts.dinov2_reg.augment import fas_aug, with_live_patches
from facepad.experts.networks.network import Network, Objective, Step
from facepad.experts.networks.pretrained import TimmModel
from facepad.store.backbones import timm_config


class LossSettings(NamedTuple):
    fas_aug: float
    patch_aug: float
    live_patches: float
    patch_weight: float


class Encoded(NamedTuple):
    class_token: Tensor
    """(N, width)"""
    patches: Tensor
    """(N, patches, width), row by row."""
    attention: Tensor
    """(N, patches): the class token's in the last block, averaged over the heads. It sums to 1, and has no gradient."""


class Encoder(TimmModel):
    """Encodes (N, size, size, 3) faces, with values up to 255."""

    def __init__(self, name: str, size: int, pretrained: bool) -> None:
        unsuited = FacepadError(f"dinov2_reg needs one of timm's plain vision transformers with a class token: {name}")
        if timm_config(name)[0] not in timm.list_models(module="vision_transformer"):
            raise unsuited
        super().__init__(name, size, pretrained, num_classes=0)
        if not isinstance(self.layers, VisionTransformer) or not self.layers.has_class_token:
            raise unsuited
        self.width: int = self.layers.embed_dim
        self.patch_size: int = self.layers.patch_embed.patch_size[0]
        if size % self.patch_size:
            raise FacepadError(f"{name} has patches of {self.patch_size} px: view.size must be a multiple of that")

    def forward(self, images: Tensor) -> Encoded:
        tokens, [(patches, prefix)] = self.layers.forward_intermediates(
            self.normalise(images), [-2], return_prefix_tokens=True, output_fmt="NLC"
        )
        first_patch = prefix.shape[1]  # After the class token and the registers.
        attention = self._last_attention(torch.cat([prefix, patches], dim=1))[:, first_patch:]
        return Encoded(tokens[:, 0], tokens[:, first_patch:], attention / attention.sum(dim=1, keepdim=True))

    @torch.no_grad()
    def _last_attention(self, tokens: Tensor) -> Tensor:
        """The class token's row of the last block's attention, which the fused kernel does not return."""
        block = self.layers.blocks[-1]
        queries, keys, _ = block.attn.qkv(block.norm1(tokens)).unflatten(2, (3, block.attn.num_heads, -1)).unbind(2)
        logits = (block.attn.q_norm(queries[:, :1]) * block.attn.k_norm(keys)).float().sum(dim=3) * block.attn.scale
        return logits.softmax(dim=1).mean(dim=2)


class PatchNet(Network):
    """A linear head on the class token."""

    head: nn.Linear

    def __init__(self, encoder: Encoder, encoder_rate: float, loss: LossSettings) -> None:
        super().__init__()
        self.encoder, self.width, self.encoder_rate, self.loss_settings = encoder, encoder.width, encoder_rate, loss
        self.head = nn.Linear(self.width, 2)
        nn.init.zeros_(self.head.weight)

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """There is no batch norm."""

    def rate_factors(self) -> dict[nn.Parameter, float]:
        return dict.fromkeys(self.encoder.parameters(), self.encoder_rate)

    def tokens(self, batch: Tensor) -> Tensor:
        return self.encoder(batch).class_token[:, None]

    def objective(self, groups: int) -> Objective:
        return PatchLoss(self.width, self.loss_settings)


class PatchLoss(Objective):
    """The face's cross-entropy, plus each patch's by its attention. It augments too, as that changes labels."""

    def __init__(self, width: int, settings: LossSettings) -> None:
        super().__init__()
        self.patch_head, self.settings = nn.Linear(width, 2), settings
        nn.init.zeros_(self.patch_head.weight)

    def forward(self, network: PatchNet, step: Step) -> Tensor:
        settings = self.settings
        with torch.autocast(step.inputs.device.type, enabled=False):
            faces, targets = fas_aug(step.inputs, step.targets, settings.fas_aug)
            faces, patch_targets = with_live_patches(
                faces, targets, network.encoder.patch_size, settings.patch_aug, settings.live_patches
            )
        encoded = network.encoder(faces)
        patch_logits = self.patch_head(encoded.patches).flatten(0, 1)
        by_patch = functional.cross_entropy(patch_logits, patch_targets.flatten(), reduction="none")
        patch_loss = (by_patch * encoded.attention.flatten()).sum() / len(faces)
        return functional.cross_entropy(network.head(encoded.class_token), targets) + settings.patch_weight * patch_loss

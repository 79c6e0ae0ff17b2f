"""The level-0 network: an ImageNet backbone under a two-class head, trained with cross-entropy."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from facepad.experts.networks.network import Network, cells
from facepad.experts.networks.pretrained import Backbone


class BinaryCnnNet(Network):
    graph_capturable = True

    def __init__(self, backbone: str, size: int, level: int, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, size, level, pretrained)
        self.width, self.gains_from_cpu_bf16 = self.backbone.width, self.backbone.gains_from_cpu_bf16
        self.head = nn.Linear(self.width, 2)

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """Centres the input on the mean of the training data, as the paper does."""
        self.backbone.mean.copy_(torch.cat([batch.float().mean(dim=(1, 2)) for batch in batches]).mean(dim=0))

    def tokens(self, batch: Tensor) -> Tensor:
        return cells(self.backbone(batch))

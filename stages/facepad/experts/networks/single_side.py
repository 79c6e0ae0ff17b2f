"""Single-side domain generalisation (Jia et al., 2020), as its released code has it."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.experts.networks.network import Network, Objective, Step, cells
from facepad.experts.networks.triplets import active_triplets

if TYPE_CHECKING:
    from facepad.experts.ssdg import Ssdg

FEATURES = 512


def _linear(inputs: int, outputs: int, spread: float, bias: float = 0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=spread)
    nn.init.constant_(layer.bias, bias)
    return layer


class SingleSide(Network):
    head: nn.Linear

    def __init__(self, method: "Ssdg", backbone: Any) -> None:
        super().__init__()
        self.method, self.backbone = method, backbone
        self.width, self.gains_from_cpu_bf16 = backbone.width, backbone.gains_from_cpu_bf16
        # The network from scratch keeps a GPU busy as it is, and a graph would double its memory.
        self.replayable = bool(method.pretrained)
        self.bottleneck = nn.Sequential(_linear(self.width, FEATURES, 0.005, 0.1), nn.ReLU(), nn.Dropout(0.5))
        self.head = _linear(FEATURES, 2, 0.01)

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """A pretrained backbone's batch norm is already near the data's."""
        if not self.method.pretrained:
            super().prepare(batches)

    def tokens(self, batch: Tensor) -> Tensor:
        return cells(self.backbone(batch))

    def embed(self, tokens: Tensor) -> Tensor:
        features = self.bottleneck(tokens.mean(dim=1)).float()
        return features / (2 * features.norm(dim=1, keepdim=True).clamp(min=1e-12)).sqrt()

    def decide(self, features: Tensor) -> Tensor:
        """The weights are normalised along the class axis, and training goes on from the normalised ones."""
        weight = functional.normalize(self.head.weight.detach(), dim=0)
        if not self.training:
            return functional.linear(features, weight, self.head.bias)
        self.head.weight.data.copy_(weight)
        return self.head(features)

    def classify(self, tokens: Tensor) -> Tensor:
        return self.decide(self.embed(tokens))

    def objective(self, groups: int) -> Objective:
        return SingleSideLoss(self.method, groups)


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient comes back negated and scaled."""
    return features.detach() - strength * (features - features.detach())


class SingleSideLoss(Objective):
    """Bona fide faces of all domains are drawn together, and each domain's attacks are kept apart."""

    def __init__(self, method: "Ssdg", domains: int) -> None:
        super().__init__()
        self.method = method.towards(None)
        layers = [_linear(FEATURES, FEATURES, 0.01), nn.ReLU(), nn.Dropout(0.5), _linear(FEATURES, domains, 0.3)]
        self.discriminator = nn.Sequential(*layers) if domains > 1 else None

    def forward(self, network: SingleSide, step: Step) -> Tensor:
        method, bona_fide = self.method, step.targets == 1
        assert method.triplet_weight is not None and method.adversarial_weight is not None
        features = network.embed(network.tokens(step.inputs))
        loss = functional.cross_entropy(network.decide(features), step.targets)
        triplets = active_triplets(features, torch.where(bona_fide, -1, step.groups), method.margin)
        loss = loss + method.triplet_weight * triplets
        if self.discriminator is None:
            return loss
        strength = 2 / (1 + math.exp(-10 * step.progress)) - 1
        guesses = self.discriminator(reverse_gradient(features[bona_fide], strength))
        return loss + method.adversarial_weight * functional.cross_entropy(guesses, step.groups[bona_fide])

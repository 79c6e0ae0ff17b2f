"""What the training loop asks of a network."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn


class Step(NamedTuple):
    """One training batch, and how far training has come."""

    inputs: Any
    targets: Tensor
    """(N,) 1 for the class that scores high."""
    groups: Tensor
    epoch: int
    """From 1."""
    progress: float
    """The fraction of all steps that is done."""


class Objective(nn.Module):
    """A step's loss. What it learns itself, such as a discriminator, is no part of the model."""

    def forward(self, network: Any, step: Step) -> Tensor:
        return functional.cross_entropy(network(step.inputs), step.targets)


class Network(nn.Module):
    """Maps a batch, as its reader gives it, to (N, 2) logits: attack, then bona fide."""

    gains_from_cpu_bf16 = True
    graph_capturable = False
    """Whether `tokens` takes one tensor and never waits for the GPU, so that it can run as a CUDA graph."""
    width: int
    """The channels of a token."""
    head: nn.Module

    def tokens(self, batch: Any) -> Tensor:
        """The features of each cell or time step, (N, tokens, width)."""
        raise NotImplementedError

    def classify(self, tokens: Tensor) -> Tensor:
        return self.head(tokens.mean(dim=1))

    def forward(self, batch: Any) -> Tensor:
        return self.classify(self.tokens(batch))

    def objective(self, groups: int) -> Objective:
        return Objective()

    def own_learner(self) -> Any:
        """A `LightningModule` that trains it with a loss and an optimiser of its own, if it has one."""
        return None

    def rate_factors(self) -> dict[nn.Parameter, float]:
        """The parameters that learn at another rate than the method's, each with its factor on that."""
        return {}

    def prepare(self, batches: Iterable[Any]) -> None:
        """Takes what it needs from the training data before the first step.

        Batch norm's running variances start at 1, and take a hundred steps to reach those of inputs as small as
        a face's motion. Dev would misjudge every checkpoint until then, so they start from the data instead.
        """
        # In a list, because update_bn takes a list's first item for the input.
        update_bn(([self.augment(batch)] for batch in batches), self)

    def augment(self, batch: Any) -> Any:
        """Augments a training batch on its own device."""
        return batch


def as_planes(crops: Tensor) -> Tensor:
    """Turns (..., H, W, 3) uint8 into (..., 3, H, W) in 0..1, as torchvision's datasets give them."""
    return crops.movedim(-1, -3).contiguous() / 255


def cells(features: Tensor) -> Tensor:
    """A (N, C, ...) feature map as tokens."""
    return features.flatten(2).mT

"""What the training loop asks of a network."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn


class Network(nn.Module):
    """Maps a batch, as its reader gives it, to (N, 2) logits: attack, then bona fide."""

    gains_from_cpu_bf16 = True

    def prepare(self, batches: Iterable[Tensor]) -> None:
        """Takes what it needs from the training data before the first step.

        Batch norm's running variances start at 1, and take a hundred steps to reach those of inputs as small as
        a face's motion. Dev would misjudge every checkpoint until then, so they start from the data instead.
        """
        update_bn(map(self.augment, batches), self)

    def augment(self, batch: Tensor) -> Tensor:
        """Varies a training batch on its own device."""
        return batch


def random_turns(batch: Tensor, max_degrees: float, flip: bool) -> Tensor:
    """(N, 2, 2): for each example a rotation, half the time after negating x if `flip`."""
    chance, share = torch.rand(2, len(batch), device=batch.device)
    sign = torch.where(chance < 0.5 * flip, -1.0, 1.0)
    angle = (2 * share - 1) * math.radians(max_degrees)
    return torch.stack([sign * angle.cos(), -angle.sin(), sign * angle.sin(), angle.cos()], 1).view(-1, 2, 2)


def turn_vectors(vectors: Tensor, turns: Tensor) -> Tensor:
    """Applies each example's matrix to its (N, A, B, 2) vectors."""
    columns = turns[:, None, None]
    return vectors[..., :1] * columns[..., 0] + vectors[..., 1:] * columns[..., 1]

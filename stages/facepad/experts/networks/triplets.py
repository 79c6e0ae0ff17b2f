"""The triplet losses of the domain generalisation methods."""

import torch
from torch import Tensor


def distances(features: Tensor) -> Tensor:
    """(N, N), Euclidean. The floor keeps the gradient finite between equal rows."""
    features = features.float()
    return (features[:, None] - features).square().sum(dim=2).clamp(min=1e-12).sqrt()


def active_triplets(features: Tensor, classes: Tensor, margin: float) -> Tensor:
    """The mean over every anchor, positive and negative that still breaks the margin."""
    apart, same = distances(features), classes[:, None] == classes
    positives = same & ~torch.eye(len(classes), dtype=torch.bool, device=classes.device)
    losses = (apart[:, :, None] - apart[:, None, :] + margin).relu() * (positives[:, :, None] & ~same[:, None, :])
    return losses.sum() / losses.count_nonzero().clamp(min=1)


def hardest_triplets(apart: Tensor, positives: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """The mean over anchors that have both, with the farthest positive and the nearest negative.

    The masks are (..., N, N), a row for each anchor.
    """
    farthest = apart.where(positives, -torch.inf).amax(dim=-1)
    nearest = apart.where(negatives, torch.inf).amin(dim=-1)
    anchors = positives.any(dim=-1) & negatives.any(dim=-1)
    return (farthest - nearest + margin).relu().sum() / anchors.sum().clamp(min=1)

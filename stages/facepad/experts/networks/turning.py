"""GAIN's augmentation: one rotation and flip for a whole clip."""

import math

import torch
from torch import Tensor
from torch.nn import functional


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


def turn_frames(clips: Tensor, turns: Tensor, outside: str = "zeros") -> Tensor:
    """(N, T, H, W, C) clips, each turned about its centre."""
    planes = clips.permute(0, 1, 4, 2, 3).flatten(1, 2).float()
    # A turn's inverse is its transpose.
    grid = functional.affine_grid(functional.pad(turns.mT, (0, 1)), list(planes.shape), align_corners=False)
    moved = functional.grid_sample(planes, grid, padding_mode=outside, align_corners=False)
    return moved.unflatten(1, (clips.shape[1], -1)).permute(0, 1, 3, 4, 2)


def turn_flow(flow: Tensor, turns: Tensor) -> Tensor:
    """(N, T, H, W, 2) flow as it would be had the frames been turned: the field moves, and so do its vectors."""
    return turn_vectors(turn_frames(flow, turns).flatten(2, 3), turns).reshape(flow.shape)

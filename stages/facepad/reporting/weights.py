"""What a stack makes of each of its experts."""

from typing import Any, NamedTuple


class Weight(NamedTuple):
    expert: str
    seeds: list[float]
    """How far the stack's score rises as the expert's probability of bona fide goes from 0 to 1."""
    coefficients: list[float]
    """The first seed's: of bona fide and of attack in the bona fide regression, then in the attack regression."""


def weights_of(models: list[dict[str, Any]]) -> list[Weight]:
    """From each seed's model.json. The coefficients are collinear, so only this combination of them means much."""
    classes, found = ("bona_fide", "attack"), []
    for expert in models[0]["experts"]:
        seeds = [[model["coefficients"][to][expert][of] for to in classes for of in classes] for model in models]
        found.append(Weight(expert, [(a - b) - (c - d) for a, b, c, d in seeds], seeds[0]))
    return found

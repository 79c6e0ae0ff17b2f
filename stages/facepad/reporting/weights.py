"""What a stack makes of each of its experts."""

from typing import Any, NamedTuple


class Weight(NamedTuple):
    expert: str
    seeds: list[float]
    """How far the stack's score rises as the expert's probability of bona fide goes from 0 to 1."""
    coefficients: list[float]
    """The first seed's: of bona fide and of attack in the bona fide regression, then in the attack regression."""


class Trust(NamedTuple):
    """`full_stack`'s weights on one expert's evidence: against bona fide, then for it."""

    expert: str
    video: list[float]
    still: list[float]
    """Empty if it cannot score one."""


def trust_of(model: dict[str, Any], needing_motion: set[str]) -> list[Trust]:
    every = model["regressions"]
    still: dict[str, list[float]] = next(
        (each["weights"] for each in every if needing_motion.isdisjoint(each["weights"])), {}
    )
    return [Trust(expert, pair, still.get(expert, [])) for expert, pair in every[0]["weights"].items()]


def weights_of(models: list[dict[str, Any]]) -> list[Weight]:
    """From each seed's model.json. The coefficients are collinear, so only this combination of them means much."""
    classes, found = ("bona_fide", "attack"), []
    for expert in models[0]["experts"]:
        seeds = [[model["coefficients"][to][expert][of] for to in classes for of in classes] for model in models]
        found.append(Weight(expert, [(a - b) - (c - d) for a, b, c, d in seeds], seeds[0]))
    return found

"""A take: one source under one domain, filmed live and as each attack."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from facepad.frames.warping import Image
from facepad.params.schema import Filming
from facepad.simulation.camera import film, record
from facepad.simulation.domains import DOMAINS
from facepad.simulation.media import bent, displayed, printed
from facepad.simulation.randomness import Signal, generator
from facepad.simulation.scenes import Actor, actor_of

Takes = dict[str, dict[str, Path]]
"""For each domain, where each kind of clip goes."""


def film_source(source: Path, identity: str, takes: Takes, params: Filming) -> None:
    film_takes(actor_of(source), identity, takes, params)


def film_takes(actor: Actor, identity: str, takes: Takes, params: Filming) -> None:
    """`identity` names the source; with the seed, it decides every random draw."""
    clock = np.arange(round(params.seconds * params.fps)) / params.fps
    for name, clips in takes.items():
        scene = actor(clock, generator(params.seed, identity, name))
        times = clock[: len(scene)]
        for kind, out in clips.items():
            medium, camera = generator(params.seed, identity, name, kind).spawn(2)
            frames = film(_present(kind, scene, times, medium), times, DOMAINS[name], camera)
            record(frames, DOMAINS[name], params.fps, out)


def _present(kind: str, scene: list[Image], times: Signal, rng: np.random.Generator) -> Iterable[Image]:
    photo = scene[rng.integers(len(scene))]
    match kind:
        case "bona_fide":
            return scene
        case "print_flat":
            return [printed(photo, rng)] * len(scene)
        case "print_bent":
            return bent(printed(photo, rng), times, rng)
        case "screen_photo":
            return list(displayed([photo], rng)) * len(scene)
        case "replay":
            return displayed(scene, rng)
    raise LookupError(kind)

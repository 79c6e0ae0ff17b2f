"""This machine's GPUs, and the locks that keep one training on each."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal

from platformdirs import user_cache_path

from facepad.errors import FacepadError

VISIBLE = "CUDA_VISIBLE_DEVICES"
Card = Literal["hide", "claim", "leave"]
"""A job sees no card, or waits for one of its own, or sees whichever it was given."""


def visible_cards() -> list[str]:
    """By UUID, which names a card alike in every process, whatever each is allowed to see."""
    installed = _installed()
    if VISIBLE not in os.environ:
        return list(installed.values())
    cards = []
    for name in map(str.strip, os.environ[VISIBLE].split(",")):
        matches = [uuid for index, uuid in installed.items() if name == index or _abbreviates(name, uuid)]
        if installed and name.startswith("MIG-"):
            matches = [name]
        if len(matches) != 1:
            break  # CUDA too ignores all that follows an invalid name.
        cards += matches
    return list(dict.fromkeys(cards))


def _abbreviates(name: str, uuid: str) -> bool:
    return name.startswith("GPU-") and uuid.startswith(name)


@cache
def _installed() -> dict[str, str]:
    command = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return {}
    return dict(line.split(", ", 1) for line in listing.splitlines() if ", GPU-" in line)


@contextmanager
def using(card: Card) -> Iterator[None]:
    """Enter it before PyTorch starts CUDA, which reads the variable once."""
    if card == "claim":
        with _free_card() as uuid:
            os.environ[VISIBLE] = uuid
            yield
    else:
        if card == "hide":
            os.environ[VISIBLE] = ""
        yield


@contextmanager
def _free_card() -> Iterator[str]:
    """All of a user's projects share the locks, and the system frees that of a process that dies."""
    from filelock import FileLock, Timeout

    if not (cards := visible_cards()):
        raise FacepadError("nvidia-smi no longer lists a GPU for this job")
    folder = user_cache_path("facepad") / "cards"
    locks = {uuid: FileLock(folder / f"{uuid.replace('/', '-')}.lock") for uuid in cards}
    waiting = False
    while True:
        for uuid, lock in locks.items():
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield uuid
            return
        if not waiting:
            print("waiting for a free GPU", flush=True)
        waiting = True
        time.sleep(0.5)

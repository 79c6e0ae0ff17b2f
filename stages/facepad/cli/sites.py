"""Where jobs run, this machine or a cluster: how many there are, and what a training gets."""

import math
import shutil
import subprocess
from dataclasses import dataclass
from typing import ClassVar

from facepad.cli.cards import Card, visible_cards
from facepad.errors import FacepadError


@dataclass(frozen=True)
class Machine:
    cores: int
    card: ClassVar[Card] = "claim"

    def shards_for(self, works: int, trainings: bool) -> int:
        return works

    def jobs_for(self, kind: str, shards: int) -> int:
        """The other shards are queued. A card is given back after each, for other projects and for its memory."""
        return shards if kind == "gpu" else min(self.cores // (self.cpu_threads if kind == "cpu" else 1), shards)

    def offers_gpu(self, required: bool) -> bool:
        return bool(visible_cards())

    @property
    def cpu_threads(self) -> int:
        """Two trainings side by side get more done than one on all cores.

        It must not depend on how many are waiting, because the number of threads changes the last digits.
        """
        return max(self.cores // 2, 1)

    @property
    def gpu_threads(self) -> int:
        return max(self.cores // max(len(visible_cards()), 1), 1)


class Cluster:
    """Nothing here depends on the cores of the login node, or of the node that a job lands on."""

    card: ClassVar[Card] = "leave"
    WORKS_A_JOB = 25
    # The profile's cpus_per_task replaces these.
    cpu_threads = gpu_threads = 1

    def shards_for(self, works: int, trainings: bool) -> int:
        return works if trainings else math.ceil(works / self.WORKS_A_JOB)

    def jobs_for(self, kind: str, shards: int) -> int:
        """No queue, so that a job that is tried again does all that it had."""
        return shards

    def offers_gpu(self, required: bool) -> bool:
        if required or not shutil.which("sinfo"):
            return required
        listing = subprocess.run(["sinfo", "--noheader", "--format=%G"], capture_output=True, text=True, check=False)
        if listing.returncode:
            raise FacepadError(f"SLURM did not say whether it has GPUs: {listing.stderr.strip()}")
        return "gpu:" in listing.stdout

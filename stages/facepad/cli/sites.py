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
    WORKS_A_JOB: ClassVar[int] = 100
    TRAININGS_A_CORE: ClassVar[int] = 8

    def jobs_for(self, works: int, trainings: bool) -> int:
        """Whole rounds of the cores."""
        return self.cores * (self.TRAININGS_A_CORE if trainings else math.ceil(works / (self.WORKS_A_JOB * self.cores)))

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

    def jobs_for(self, works: int, trainings: bool) -> int:
        return works if trainings else math.ceil(works / self.WORKS_A_JOB)

    def offers_gpu(self, required: bool) -> bool:
        if required or not shutil.which("sinfo"):
            return required
        listing = subprocess.run(["sinfo", "--noheader", "--format=%G"], capture_output=True, text=True, check=False)
        if listing.returncode:
            raise FacepadError(f"SLURM did not say whether it has GPUs: {listing.stderr.strip()}")
        return "gpu:" in listing.stdout

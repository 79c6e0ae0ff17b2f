"""A video of a dataset, and the classes that a task gives it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from facepad.errors import listed
from facepad.params.schema import Movement

BONA_FIDE = "bona_fide"
ATTACK = "attack"
UNKNOWN_ATTACK = "unknown"
SPLITS = ("train", "holdout", "dev", "test")

Task = Literal["spoofing", "movement"]


@dataclass(frozen=True)
class Video:
    dataset: str
    path: str
    """Relative to the dataset's folder, with forward slashes."""
    subject: str
    label: str
    attack: str = ""
    domain: str = ""
    split: str = ""
    """The dataset's own, if it has any."""
    simulated_from: str = ""
    """For a simulated clip, its source's sha256, or the name of a demo subject."""
    sha256: str = ""
    mixed: str = ""
    """For a clip that was mixed into training, the simulator's domain. Its path is then in the store."""

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.path}"


Splits = dict[str, list[Video]]


@dataclass(frozen=True)
class Listing:
    """A dataset as its names describe it."""

    folder: Path
    videos: list[Video]
    strays: list[str] = field(default_factory=list)
    """Videos whose names do not parse."""
    shortfall: str = ""
    """What it has, if that is less than a whole copy."""

    def warnings(self) -> list[str]:
        heading = f"warning: left out of {self.folder}, because their names do not parse:"
        found = [listed(heading, self.strays, 20)] if self.strays else []
        return [*found, f"warning: {self.folder} is incomplete: {self.shortfall}"] if self.shortfall else found


def is_positive(video: Video, task: Task, movement: Movement) -> bool | None:
    """Whether the video is in the class that scores high, or None if the task leaves it out."""
    if video.label == BONA_FIDE:
        return True
    if task == "spoofing" or video.attack in movement.abnormal:
        return False
    return True if video.attack in movement.normal else None

"""A level-0 expert: what it reads, what it learns, and how it is optimised."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from pydantic import Field

from facepad.datasets.videos import Task, Video, is_positive
from facepad.experts.method import Method
from facepad.params.schema import FlowView, Movement, View
from facepad.params.types import AttackTypes

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class Labelled(NamedTuple):
    """What an expert reads of each video, and whether the video is in the class that scores high."""

    paths: list[Path]
    targets: list[bool]


class Expert(Method):
    DETECTOR: ClassVar[str] = "mtcnn"
    """Its paper's face detector."""
    NEEDS_MOTION: ClassVar[bool] = False
    MIN_FRAMES: ClassVar[int] = 1
    """A video with fewer frames in what the expert reads is a failure to acquire."""

    task: Task = "spoofing"
    attacks: AttackTypes | None = None
    """The attack types that it learns to reject; all of the task's if null."""
    epochs: int = Field(default=65, ge=1)
    epoch_size: int | None = Field(default=None, ge=2)
    """Examples drawn in an epoch, half from each class; as many as the train split has if null."""
    batch_size: int = Field(default=16, ge=2)
    dev_frames: int | None = Field(default=None, ge=1)
    """Frames of each dev video that judge a checkpoint; all if null."""
    optimizer: Literal["sgd", "adamw"] = "sgd"
    learning_rate: float = Field(default=0.1, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: float = Field(default=1e-4, ge=0)
    schedule: Literal["constant", "step", "cosine"] = "step"
    step_after: int = Field(default=50, ge=1)
    """The epoch after which the `step` schedule divides the rate by ten."""

    @property
    def reads(self) -> View | FlowView | None:
        """None for the track itself."""
        return None

    @property
    def pretrained(self) -> str | None:
        """The timm model that it starts from."""
        return None

    @abstractmethod
    def reader(self) -> "Reader": ...

    @abstractmethod
    def network(self) -> "Network": ...

    def target(self, video: Video, movement: Movement) -> bool | None:
        """The class that it learns for a video, or None if it does not learn from it."""
        positive = is_positive(video, self.task, movement)
        if positive is False and self.attacks is not None and video.attack not in self.attacks:
            return None
        return positive

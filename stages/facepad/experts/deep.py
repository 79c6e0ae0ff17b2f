"""An expert that is a network: the settings of the one training loop."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from facepad.experts.expert import Expert, Lesson, Model, Scorer
from facepad.params.schema import Train

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader

Optimizer = Literal["sgd", "adamw"]
Schedule = Literal["constant", "step", "cosine"]


class DeepExpert(Expert):
    USES_GPU: ClassVar[bool] = True
    KEEPS_FEATURES: ClassVar[bool] = False
    """Whether each scored video's pooled features are kept beside its score."""

    epochs: int = Field(default=65, ge=1)
    epoch_size: int | None = Field(default=None, ge=2)
    """Examples drawn in an epoch, half from each class; as many as the train split has if null."""
    batch_size: int = Field(default=16, ge=2)
    train_frames: int | None = Field(default=None, ge=1)
    """Evenly spread frames of each video that it trains on; all if null."""
    dev_frames: int | None = Field(default=None, ge=1)
    """The same for judging a checkpoint."""
    scored_frames: int | None = Field(default=None, ge=1)
    """The same for a video's score."""
    optimizer: Optimizer = "sgd"
    learning_rate: float = Field(default=0.1, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """Of SGD."""
    weight_decay: float = Field(default=1e-4, ge=0)
    schedule: Schedule = "step"
    """`cosine` starts with a warm-up."""
    step_after: int | None = Field(default=50, ge=1)
    """The epoch after which the `step` schedule divides the rate by ten."""

    @abstractmethod
    def reader(self) -> "Reader": ...

    @abstractmethod
    def network(self, lesson: Lesson | None = None) -> "Network":
        """Ready to learn the lesson. Without one, ready to load trained weights, and nothing is downloaded."""

    @property
    def first_judged_epoch(self) -> int:
        """No earlier epoch can be the checkpoint."""
        return 1

    def batches_joined(self, groups: int) -> int:
        """How many times `batch_size` examples a step takes, when train has so many groups."""
        return 1

    def fit(self, lesson: Lesson) -> Model:
        from facepad.experts.training import train_network

        return train_network(self, lesson)

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.scoring import NetworkScorer

        return NetworkScorer(self, model, params)

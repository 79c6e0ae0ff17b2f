"""A level-0 expert: what it reads, what it learns, and how it is fitted and asked."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from facepad.datasets.videos import Task, Video, is_positive
from facepad.experts.inputs import Source
from facepad.experts.method import Method
from facepad.params.schema import Input, Movement, Train
from facepad.params.types import AttackTypes

if TYPE_CHECKING:
    from facepad.experts.outputs import Outputs

Model = dict[str, bytes]
"""A fitted expert's files by name. They are shared and exported, so none is a pickle."""
Scorer = Callable[[dict[str, Source]], "Outputs"]
"""Maps each video's sha256 and entries to probabilities of the class that scores high."""


class Labelled(NamedTuple):
    """A split's videos: what the expert reads of each, whether it is in the class that scores high, and its group."""

    sources: list[Source]
    targets: list[bool]
    groups: list[int]


class FitContext(NamedTuple):
    """All that fitting is handed. It has nothing of holdout or test."""

    train: Labelled
    dev: Labelled
    seed: int
    params: Train
    branches: dict[str, Model]
    """The fitted experts that it builds on."""
    checkpoint: Path
    """Where a long fit may keep its progress."""


class Expert(Method):
    """A level-0 method. A subclass defines `reads`, `fit` and `scorer`."""

    DETECTOR: ClassVar[str | None] = None
    """Its paper's face detector, if that is one of ours."""
    NEEDS_MOTION: ClassVar[bool] = False
    USES_GPU: ClassVar[bool] = False
    USES_TRAIN_PARAMS: ClassVar[bool] = True
    """Whether the `train` section of params.yaml is handed to it, and so is in its keys."""
    LEARNS: ClassVar[bool] = True
    """False for one that was trained elsewhere. It is handed no sample, and the audit cannot vouch for it."""
    MIN_FRAMES: ClassVar[int] = 1
    """A video with fewer frames in what the expert reads is a failure to acquire."""

    task: Task = "spoofing"
    attacks: AttackTypes | None = None
    """The attack types that it learns to reject; all of the task's if null."""

    @property
    @abstractmethod
    def reads(self) -> tuple[Input, ...]: ...

    @abstractmethod
    def fit(self, context: FitContext) -> Model: ...

    @abstractmethod
    def scorer(self, model: Model, params: Train) -> Scorer: ...

    @property
    def reads_to_fit(self) -> tuple[Input, ...]:
        """Those of its inputs that its scorer never opens. An export does not make them."""
        return ()

    @property
    def pretrained(self) -> str | None:
        """The timm model that it starts from."""
        return None

    def examples_seen(self, videos: int) -> int:
        """About how many examples a fit on so many videos goes through. Short fits share a process."""
        return videos

    def can_score(self, frames: list[int]) -> bool:
        """Whether it can score a video of which its inputs have so many frames each."""
        return all(count >= self.MIN_FRAMES for count in frames)

    def target(self, video: Video, movement: Movement) -> bool | None:
        """The class that it learns for a video, or None if it does not learn from it."""
        positive = is_positive(video, self.task, movement)
        if positive is False and self.attacks is not None and video.attack not in self.attacks:
            return None
        return positive

    def group(self, video: Video, domain: str) -> str:
        """What else it must know of a training video, such as its source domain. Fitting gets it as a number."""
        return ""

    def remark(self, train: Labelled) -> str:
        """What its row must say when it learns from these videos."""
        return ""

    def for_target_dataset(self, kind: str | None) -> Self:
        """A copy with the settings that its paper gives for testing on an unseen dataset of this kind."""
        return self

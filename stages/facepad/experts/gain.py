"""`gain`: the geometry-aware interaction network (Chang et al., 2023).

Its abstract says that cross-attention joins the GCN's features to a photometric method's. The rest is reconstructed.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field, model_validator

from facepad.experts.deep import DeepExpert, Optimizer, Schedule
from facepad.experts.expert import Lesson
from facepad.experts.gcn import Gcn
from facepad.experts.inputs import Input
from facepad.experts.method import Method

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class Gain(DeepExpert):
    DETECTOR: ClassVar[str | None] = "mtcnn"
    NEEDS_MOTION: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {
        "width": 32,
        "epochs": 4,
        "epoch_size": 256,
        "dev_frames": 1,
        "learning_rate": 3e-3,
    }

    photometric: str = "ssdg_r"
    """Any deep expert."""
    geometric: str = "gcn"
    """A method of the kind `gcn`."""
    width: int = Field(default=256, ge=1)
    """The channels of the attention."""
    heads: int = Field(default=4, ge=1)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    epochs: int = Field(default=10, ge=1)
    train_frames: int | None = Field(default=2, ge=1)
    dev_frames: int | None = Field(default=2, ge=1)
    scored_frames: int | None = Field(default=2, ge=1)
    optimizer: Optimizer = "adamw"
    learning_rate: float = Field(default=3e-4, gt=0)
    schedule: Schedule = "cosine"
    _sides: tuple[DeepExpert, Gcn]

    @model_validator(mode="after")
    def _heads_share_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self

    @property
    def builds_on(self) -> list[str]:
        return [self.photometric, self.geometric]

    def joined(self, experts: dict[str, Method]) -> Self:
        photometric, geometric = experts[self.photometric], experts[self.geometric]
        if not isinstance(photometric, DeepExpert):
            raise ValueError(f"photometric: {self.photometric} is not a deep expert")
        if not isinstance(geometric, Gcn):
            raise ValueError(f"geometric: {self.geometric} is not of the kind gcn")
        joined = self.model_copy()
        joined._sides = photometric, geometric
        return joined

    @property
    def reads(self) -> tuple[Input, ...]:
        return self._sides[0].reads + self._sides[1].reads

    def can_score(self, frames: list[int]) -> bool:
        return self._sides[0].can_score(frames[:-1]) and self._sides[1].can_score(frames[-1:])

    def reader(self) -> "Reader":
        from facepad.experts.readers import PairReader

        return PairReader(*(side.reader() for side in self._sides))

    def network(self, lesson: Lesson | None = None) -> "Network":
        from facepad.experts.networks.fusion import Fusion
        from facepad.experts.scoring import trained

        named = zip(self.builds_on, self._sides, strict=True)
        return Fusion(
            self, *(trained(side, lesson.branches[name]) if lesson else side.network() for name, side in named)
        )

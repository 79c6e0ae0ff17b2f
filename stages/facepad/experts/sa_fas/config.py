"""`sa_fas`: separability and alignment (Sun et al., 2023), with the defaults of its released code.

That code picks checkpoint and threshold on the test set; here dev picks both.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from facepad.experts.deep import MultiDomainExpert
from facepad.experts.expert import FitContext, Labelled
from facepad.params.schema import View
from facepad.params.types import BackboneName
from facepad.training.config import Optimizer, Schedule

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class SaFas(MultiDomainExpert):
    """Keeps the domains' features apart, and turns their boundaries between the classes to one direction."""

    DEPARTURES: ClassVar[dict[str, str]] = {
        "crop": "the square round the 468-point mesh, scored whole",
        "checkpoint and threshold": "from dev, not test",
        "batches": "balanced by class and domain",
        "score": "of the domains' mean classifier, not the mean of their scores",
        "reconstructed": "the examples in an epoch",
    }
    QUICK: ClassVar[dict[str, Any]] = {
        "backbone": "resnet18.a1_in1k",
        "feature_level": 2,
        "view": {"size": 96, "stride": 10},
        "least_area": 0.5,
        "max_rotation": 30.0,
        "align_after": 1,
        "alignment": 0.05,
        "epochs": 6,
        "epoch_size": 192,
        "batch_size": 24,
        "dev_frames": 1,
        "scored_frames": None,
        "optimizer": "adamw",
        "learning_rate": 1e-3,
        "schedule": "cosine",
    }

    backbone: BackboneName = "resnet18.tv_in1k"
    feature_level: int = -1
    """Which of the backbone's feature maps is classified; the layers after it are dropped."""
    view: View = View(size=256, margin=1.0, aligned=False, stride=5)
    least_area: float = Field(default=0.2, gt=0, le=1)
    """Of a random training crop, as a fraction of the view."""
    max_rotation: float = Field(default=180, ge=0, le=180)
    """In degrees."""
    contrast_weight: float = Field(default=0.1, ge=0)
    """Of the supervised contrastive loss."""
    temperature: float = Field(default=0.1, gt=0)
    """Of that loss."""
    align_after: int = Field(default=20, ge=0)
    """The epoch after which the domains' classifiers are aligned."""
    alignment: float = Field(default=0.005, ge=0, le=0.5)
    """How far each then turns towards the most unlike one at every step: one less the paper's alpha."""
    per_source: bool = False
    epochs: int = Field(default=100, ge=1)
    # The released code takes one frame of each video, and three of the four benchmarks have about so many.
    epoch_size: int | None = Field(default=6000, ge=2)
    batch_size: int = Field(default=96, ge=2)
    dev_frames: int | None = Field(default=1, ge=1)
    scored_frames: int | None = Field(default=1, ge=1)
    optimizer: Optimizer = "sgd"
    learning_rate: float = Field(default=5e-3, gt=0)
    weight_decay: float = Field(default=5e-4, ge=0)
    schedule: Schedule = "halving"
    step_after: int | None = Field(default=40, ge=1)

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    @property
    def pretrained(self) -> str:
        return self.backbone

    def remark(self, train: Labelled) -> str:
        return "one source domain, so nothing to align" if len(set(train.groups)) == 1 else ""

    def reader(self) -> Reader:
        from facepad.experts.readers import FrameReader

        return FrameReader()

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.networks.pretrained import Backbone
        from facepad.experts.sa_fas.model import LossSettings, SaFasNet

        loss = LossSettings(self.contrast_weight, self.temperature, self.align_after, self.alignment)
        backbone = Backbone(self.backbone, self.view.size, self.feature_level, pretrained=context is not None)
        return SaFasNet(backbone, self.max_rotation, self.least_area, loss)

"""`ssdg_r` and `ssdg_m`: single-side domain generalisation (Jia et al., 2020).

The defaults are those of its released code, which differs from its paper. That code picks checkpoint and threshold
on the test set; here dev picks both.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from facepad.experts.deep import MultiDomainExpert
from facepad.experts.expert import FitContext
from facepad.params.schema import View
from facepad.params.types import BackboneName
from facepad.training.config import Optimizer, Schedule

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader

USUAL = {"triplet_weight": 1.0, "adversarial_weight": 0.5, "step_after": 5}
BY_TARGET: dict[str | None, dict[str, float]] = {
    "oulu_npu": {"triplet_weight": 2.0, "adversarial_weight": 0.1, "step_after": 15},
    "msu_mfsd": {"step_after": 15},
}


class Ssdg(MultiDomainExpert):
    DEPARTURES: ClassVar[dict[str, str]] = {
        "alignment": "by the 468-point mesh",
        "checkpoint and threshold": "from dev, not test",
        "frames": "fixed, not random",
    }
    QUICK: ClassVar[dict[str, Any]] = {
        "view": {"size": 128, "stride": 10},
        "patch": 80,
        "per_source": False,
        "epochs": 6,
        "epoch_size": 384,
        "batch_size": 24,
        "train_frames": None,
        "dev_frames": 1,
        "optimizer": "adamw",
        "learning_rate": 1e-3,
        "schedule": "cosine",
    }

    patch: int | None = Field(default=None, ge=32)
    """Train on random squares of this size. Scoring always sees the whole view."""
    flip: bool = True
    margin: float = Field(default=0.1, ge=0)
    """Of the triplet loss."""
    triplet_weight: float | None = Field(default=None, ge=0)
    """If null, 1; towards OULU-NPU, 2."""
    adversarial_weight: float | None = Field(default=None, ge=0)
    """If null, 0.5; towards OULU-NPU, 0.1."""
    # 4,000 steps of 10 + 10 from each source.
    epochs: int = Field(default=40, ge=1)
    epoch_size: int | None = Field(default=2000, ge=2)
    batch_size: int = Field(default=20, ge=2)
    train_frames: int | None = Field(default=1, ge=1)
    dev_frames: int | None = Field(default=2, ge=1)
    scored_frames: int | None = Field(default=2, ge=1)
    optimizer: Optimizer = "sgd"
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=5e-4, ge=0)
    schedule: Schedule = "step"
    step_after: int | None = Field(default=None, ge=1)
    """If null, 5; towards OULU-NPU and MSU-MFSD, 15."""

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    def for_target_dataset(self, kind: str | None) -> Self:
        settings = USUAL | BY_TARGET.get(kind, {})
        return self.model_copy(update={name: value for name, value in settings.items() if getattr(self, name) is None})

    def reader(self) -> Reader:
        from facepad.experts.readers import FrameReader

        return FrameReader(self.patch, self.flip)

    def _around(self, backbone: Any) -> Network:
        from facepad.experts.ssdg.model import SsdgNet

        known = self.for_target_dataset(None)
        assert known.triplet_weight is not None and known.adversarial_weight is not None
        return SsdgNet(backbone, bool(self.pretrained), self.margin, known.triplet_weight, known.adversarial_weight)


class SsdgR(Ssdg):
    """SSDG on ResNet-18."""

    QUICK: ClassVar[dict[str, Any]] = Ssdg.QUICK | {
        "backbone": "resnet18.a1_in1k",
        "feature_level": 2,
        "fresh_last_stage": False,
    }

    backbone: BackboneName = "resnet18.tv_in1k"
    feature_level: int = -1
    """Which of the backbone's feature maps is classified; the layers after it are dropped."""
    fresh_last_stage: bool = True
    """Whether the backbone's last stage starts from random weights."""

    @property
    def pretrained(self) -> str:
        return self.backbone

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.networks.pretrained import Backbone

        backbone = Backbone(self.backbone, self.view.size, self.feature_level, pretrained=context is not None)
        if self.fresh_last_stage:
            backbone.reset_last_stage()
        return self._around(backbone)


class SsdgM(Ssdg):
    """SSDG on MADDG's network."""

    QUICK: ClassVar[dict[str, Any]] = Ssdg.QUICK | {"patch": 64, "width": 6, "learning_rate": 3e-3}

    width: int = Field(default=64, ge=1)
    """The first layer's channels; the others scale with it."""

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.ssdg.model import ScratchBackbone

        return self._around(ScratchBackbone(self.width))

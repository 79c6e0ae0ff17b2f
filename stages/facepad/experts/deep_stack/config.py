"""`photo_expert`, `video_expert` and `binary_cnn`: level 0 of deep stack generalization (Ning et al., 2018).

Section 4.1 gives the network, the crop, the frame stride and the optimiser. Epochs and batch are reconstructed.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from facepad.experts.deep import DeepExpert
from facepad.experts.expert import FitContext
from facepad.params.schema import View
from facepad.params.types import AttackTypes, BackboneName
from facepad.training.config import Optimizer, Schedule

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class BinaryCnn(DeepExpert):
    """One network for all attacks at once: the baseline that the paper argues against."""

    DETECTOR: ClassVar[str | None] = "viola_jones"
    DEPARTURES: ClassVar[dict[str, str]] = {
        "landmarks": "the 468-point mesh",
        "weights": "torchvision's, not Caffe's",
        "batches": "class-balanced",
        "reconstructed": "epochs, batch size, mean over frames",
    }
    QUICK: ClassVar[dict[str, Any]] = {
        "backbone": "resnet18.a1_in1k",
        "feature_level": 2,
        "view": {"size": 160, "stride": 10},
        "patch": 80,
        "flip": True,
        "epochs": 6,
        "epoch_size": 384,
        "batch_size": 16,
        "dev_frames": 1,
        "optimizer": "adamw",
        "learning_rate": 1e-3,
        "schedule": "cosine",
    }

    backbone: BackboneName = "resnet50.tv_in1k"
    """[Any backbone](research.md#backbones). The paper's rate suits the classic weights: `a1` ones hardly learn."""
    feature_level: int = -1
    """Which of the backbone's feature maps is classified; the layers after it are dropped."""
    view: View = View(size=224, margin=1.8, aligned=False, stride=3)
    patch: int | None = Field(default=None, ge=32)
    """Train on random squares of this size. Scoring always sees the whole view."""
    flip: bool = False
    """Mirror half of the training examples."""
    epochs: int = Field(default=20, ge=1)
    batch_size: int = Field(default=32, ge=2)
    optimizer: Optimizer = "sgd"
    learning_rate: float = Field(default=1e-4, gt=0)
    weight_decay: float = Field(default=1e-3, ge=0)
    schedule: Schedule = "constant"

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    @property
    def pretrained(self) -> str:
        return self.backbone

    def reader(self) -> Reader:
        from facepad.experts.readers import FrameReader

        return FrameReader(self.patch, self.flip)

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.deep_stack.model import BinaryCnnNet

        return BinaryCnnNet(self.backbone, self.view.size, self.feature_level, pretrained=context is not None)


class PhotoExpert(BinaryCnn):
    """The same network, against photographs alone."""

    attacks: AttackTypes | None = Field(default=["print", "cut_print", "screen_photo"])


class VideoExpert(BinaryCnn):
    """The same network, against replays alone."""

    attacks: AttackTypes | None = Field(default=["replay"])

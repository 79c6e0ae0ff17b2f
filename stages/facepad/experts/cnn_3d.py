"""`rgb_3dcnn` and `flow_3dcnn`: the 3D ResNets that GAIN is compared with (Chang et al., 2023).

The supplement gives the input, the augmentation and the optimiser. The depth of 18 is reconstructed.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from facepad.datasets.videos import Task
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import Lesson
from facepad.params.schema import FlowView, View

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class Cnn3d(DeepExpert):
    DETECTOR: ClassVar[str | None] = "mtcnn"
    NEEDS_MOTION: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {
        "frames": 12,
        "width": 16,
        "stages": 2,
        "blocks": 1,
        "stem_kernel": 3,
        "epochs": 10,
        "epoch_size": 256,
        "optimizer": "adamw",
        "learning_rate": 5e-3,
        "schedule": "cosine",
    }

    task: Task = "movement"
    frames: int = Field(default=64, ge=1)
    """The clip's length."""
    width: int = Field(default=64, ge=1)
    """The channels of the first stage."""
    stages: int = Field(default=4, ge=1, le=5)
    blocks: int = Field(default=2, ge=1)
    """In each stage."""
    stem_kernel: int = Field(default=7, ge=1)
    max_rotation: float = Field(default=30, ge=0, le=180)
    """In degrees."""
    flip: bool = True


class Rgb3dCnn(Cnn3d):
    MIN_FRAMES: ClassVar[int] = 2
    QUICK: ClassVar[dict[str, Any]] = Cnn3d.QUICK | {"view": {"size": 32, "stride": 2}}

    view: View = View(size=64, margin=1.0, aligned=True, stride=1)

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    def reader(self) -> "Reader":
        from facepad.experts.readers import CropsReader

        return CropsReader(self.frames)

    def network(self, lesson: Lesson | None = None) -> "Network":
        from facepad.experts.networks.resnet_3d import RgbResNet

        return RgbResNet(self, 3)


class Flow3dCnn(Cnn3d):
    QUICK: ClassVar[dict[str, Any]] = {"view": {"size": 96}, "flow_size": 32} | Cnn3d.QUICK

    view: View = View(size=256, margin=1.0, aligned=True, stride=2)
    """What flow is computed on."""
    flow_size: int = Field(default=64, ge=8)
    """What it is then resized to."""

    @property
    def reads(self) -> tuple[FlowView]:
        return (FlowView(view=self.view, size=self.flow_size),)

    def reader(self) -> "Reader":
        from facepad.experts.readers import FlowReader

        return FlowReader(self.frames)

    def network(self, lesson: Lesson | None = None) -> "Network":
        from facepad.experts.networks.resnet_3d import ResNet3d

        return ResNet3d(self, 2)

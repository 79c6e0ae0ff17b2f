"""`flow_3dcnn`: the 3D ResNet on Liu flow that GAIN is compared with (Chang et al., 2023).

The supplement gives the input, the augmentation and the optimiser. The depth of 18 is reconstructed.
"""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from facepad.datasets.videos import Task
from facepad.experts.expert import Expert
from facepad.params.schema import FlowView, View

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class Flow3dCnn(Expert):
    NEEDS_MOTION: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {
        "view": {"size": 96},
        "flow_size": 32,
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
    view: View = View(size=256, margin=1.0, aligned=True, stride=2)
    flow_size: int = Field(default=64, ge=8)
    frames: int = Field(default=64, ge=1)
    width: int = Field(default=64, ge=1)
    stages: int = Field(default=4, ge=1, le=5)
    blocks: int = Field(default=2, ge=1)
    stem_kernel: int = Field(default=7, ge=1)
    max_rotation: float = Field(default=30, ge=0, le=180)
    flip: bool = True

    @property
    def reads(self) -> FlowView:
        return FlowView(view=self.view, size=self.flow_size)

    def reader(self) -> "Reader":
        from facepad.experts.readers import FlowReader

        return FlowReader(self.frames)

    def network(self) -> "Network":
        from facepad.experts.networks.resnet_3d import FlowResNet

        return FlowResNet(self)

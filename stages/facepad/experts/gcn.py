"""`gcn`: GAIN's geometric branch (Chang et al., 2023), an ST-GCN over aligned dense landmarks.

The supplement gives the augmentation. The clip length, widths and labels are reconstructed, and the optimiser
is the one that it gives for the 3D-CNN.
"""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from facepad.datasets.videos import Task
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import Lesson
from facepad.experts.inputs import Landmarks

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader


class Gcn(DeepExpert):
    DETECTOR: ClassVar[str | None] = "mtcnn"
    NEEDS_MOTION: ClassVar[bool] = True
    MIN_FRAMES: ClassVar[int] = 2
    KEEPS_FEATURES: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {
        "frames": 12,
        "stride": 2,
        "widths": [8, 16, 16],
        "temporal_kernel": 3,
        "dropout": 0.0,
        "epochs": 10,
        "epoch_size": 256,
        "optimizer": "adamw",
        "learning_rate": 1e-2,
        "schedule": "cosine",
    }

    task: Task = "movement"
    frames: int = Field(default=64, ge=2)
    """The clip's length."""
    stride: int = Field(default=1, ge=1)
    """The clip's frames are drawn from every `stride`-th at a nominal 30 fps."""
    displacements: bool = True
    """Besides the coordinates, each point's offset from its mean over the clip."""
    widths: list[Annotated[int, Field(ge=1)]] = Field(default=[64, 64, 128, 128, 256, 256], min_length=1)
    """The channels of each unit."""
    temporal_kernel: int = Field(default=9, ge=1)
    """Frames that a unit sees at once."""
    dropout: float = Field(default=0.5, ge=0, lt=1)
    max_rotation: float = Field(default=30, ge=0, le=180)
    """In degrees."""
    flip: bool = True

    @property
    def reads(self) -> tuple[Landmarks]:
        return (Landmarks(),)

    def reader(self) -> "Reader":
        from facepad.experts.readers import LandmarkReader

        return LandmarkReader(self.frames, self.stride)

    def network(self, lesson: Lesson | None = None) -> "Network":
        from facepad.experts.networks.st_gcn import StGcn
        from facepad.faces.topology import edges, mirror

        return StGcn(self, edges(), mirror())

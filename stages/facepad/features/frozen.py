"""What a pretrained backbone makes of single crops."""

from typing import TYPE_CHECKING

from facepad.features.features import Rows, ViewFeatures
from facepad.features.sampled import spread

if TYPE_CHECKING:
    from facepad.faces.crops import Crops


class FrozenFeatures(ViewFeatures):
    backbone: str
    depths: tuple[float, ...]
    every: int
    max_rows: int

    @property
    def pretrained(self) -> str:
        return self.backbone

    def compute(self, crops: "Crops") -> Rows:
        from facepad.features.trunk import frozen

        trunk, frames = frozen(self.backbone, self.view.size, self.depths), crops.frames.tolist()
        for frame in spread(frames, min(max(len(frames) // self.every, 1), self.max_rows)):
            yield frame, trunk.describe(crops.read(frame))

"""Local binary patterns on the three orthogonal planes of a face's volume in space and time."""

from typing import TYPE_CHECKING

from pydantic import Field

from facepad.features.features import Rows, ViewFeatures
from facepad.features.sampled import spread
from facepad.params.schema import View

if TYPE_CHECKING:
    from facepad.faces.crops import Crops


class VolumePatterns(ViewFeatures):
    view: View = View(size=64, margin=1.0, aligned=True, stride=1)
    """How the face is cut. Its stride is the radius in time."""
    window: int = Field(default=30, ge=3, le=300)
    """About how many frames, at a nominal 30 fps, one row describes."""
    max_rows: int = Field(default=16, ge=1)
    """The most windows of a video that are described, spread evenly over it."""

    def compute(self, crops: "Crops") -> Rows:
        """(177,) for each window."""
        import numpy as np

        from facepad.features.measures import colour, timing, volumes

        runs = np.split(np.arange(len(crops.frames)), np.flatnonzero(np.diff(crops.runs)) + 1)
        for window in spread(timing.windows(runs, crops.times, self.window), self.max_rows):
            frames = crops.frames[window].tolist()
            volume = np.array([colour.grey(crops.read(frame)) for frame in frames])
            yield frames[0], volumes.describe(volume, timing.paces(crops.times[window], self.view.stride))

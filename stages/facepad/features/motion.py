"""How much whole frames change, inside the face's box and outside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from facepad.features.features import Rows, VideoFeatures
from facepad.features.sampled import spread

if TYPE_CHECKING:
    from facepad.faces.tracks import Track


class FrameDifferences(VideoFeatures):
    stride: int = Field(default=1, ge=1, le=30)
    """Every `stride`-th frame at a nominal 30 fps is compared with the one before."""
    window: int = Field(default=20, ge=3, le=300)
    """About how many such frames one row describes."""
    max_rows: int = Field(default=32, ge=1)
    """The most windows of a video that are described, spread evenly over it."""

    def compute(self, video: Path, track: "Track") -> Rows:
        """(10,) for each window."""
        from facepad.features.measures import changes, timing
        from facepad.frames.decoding import decode
        from facepad.frames.sampling import every

        runs = [run[every(track.times[run], self.stride)] for run in track.runs()]
        frames = enumerate(decode(video))
        for window in spread(timing.windows(runs, track.times, self.window * self.stride), self.max_rows):
            images = (next(frame for index, frame in frames if index == wanted).image() for wanted in window.tolist())
            signals = changes.signals(images, track.landmarks[window, -2:], (track.width, track.height))
            times = track.times[window]
            yield int(window[0]), changes.describe(signals * timing.paces(times, self.stride), times[1:], self.window)

"""The baselines' features and their settings. `measures` computes them, and is imported only then."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from facepad.features.features import Rows, VideoFeatures, ViewFeatures
from facepad.features.sampled import CropFeatures, spread
from facepad.params.schema import View

if TYPE_CHECKING:
    from facepad.faces.crops import Crops
    from facepad.faces.tracks import Track
    from facepad.features.measures.colour import Vector
    from facepad.frames.warping import Image

REPLAY_ATTACK_BOX = View(size=64, margin=1.0, aligned=True, stride=3, eye_distance=0.526, eye_height=0.263)
"""The boxes that come with Replay-Attack, which Idiap's code cuts: of 19 units, the eyes are 10 apart and 5 down."""
NUAA_FACE = View(size=64, margin=1.0, aligned=True, stride=3, eye_distance=0.35, eye_height=0.25)
"""The eyes are as far apart as in NUAA's own crops. Their height was chosen across NUAA's two training sessions."""


class LbpFeatures(CropFeatures):
    """Uniform LBP of the grey crop: 59 values."""

    view: View = REPLAY_ATTACK_BOX

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, lbp

        return lbp.uniform_histograms(colour.grey(crop)[None])


class MultiScaleLbpFeatures(CropFeatures):
    """Uniform LBP of the grey crop at three scales: 833 values."""

    view: View = NUAA_FACE

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, lbp

        return lbp.multi_scale(colour.grey(crop))


class ColorLbpFeatures(CropFeatures):
    """Uniform LBP of each channel of HSV and YCbCr: 354 values."""

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, lbp

        return lbp.uniform_histograms(colour.hsv_ycbcr(crop))


class ColorTextureFeatures(CropFeatures):
    """CoALBP and LPQ of each channel of HSV and YCbCr: 19,968 values."""

    max_rows: int = Field(default=4, ge=1)
    """The most crops of a video that are described. Each takes 80 kB of the store."""

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, lbp

        return lbp.coalbp_and_lpq(colour.hsv_ycbcr(crop))


class LbpTopFeatures(ViewFeatures):
    """LBP on the three orthogonal planes of a face's volume in space and time: 177 values a window."""

    view: View = REPLAY_ATTACK_BOX.model_copy(update={"stride": 1})
    """How the face is cut. Its stride is the radius in time."""
    window: int = Field(default=30, ge=3, le=300)
    """About how many frames, at a nominal 30 fps, one row describes."""
    max_rows: int = Field(default=16, ge=1)
    """The most windows of a video that are described, spread evenly over it."""

    def compute(self, crops: Crops) -> Rows:
        import numpy as np

        from facepad.features.measures import colour, lbp, motion

        segments = np.split(np.arange(len(crops.frames)), np.flatnonzero(np.diff(crops.segments)) + 1)
        for window in spread(motion.windows(segments, crops.times, self.window), self.max_rows):
            frames = crops.frames[window].tolist()
            volume = np.array([colour.grey(crops.read(frame)) for frame in frames])
            yield frames[0], lbp.lbp_top(volume, motion.paces(crops.times[window], self.view.stride))


class IdaFeatures(CropFeatures):
    """The distortions that recapture leaves, which are reflection, shifted and fewer colours, and blur: 121 values."""

    view: View = REPLAY_ATTACK_BOX

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import ida

        return ida.describe(crop)


class IqaFeatures(CropFeatures):
    """How much a crop loses when it is slightly blurred: 14 values."""

    view: View = REPLAY_ATTACK_BOX

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, iqa

        return iqa.describe(colour.grey(crop))


class MotionFeatures(VideoFeatures):
    """How much whole frames change, inside the face's box and outside it: 10 values a window."""

    OUTLINE_ONLY = True

    stride: int = Field(default=1, ge=1, le=30)
    """Every `stride`-th frame at a nominal 30 fps is compared with the one before."""
    window: int = Field(default=20, ge=3, le=300)
    """About how many such frames one row describes."""
    max_rows: int = Field(default=32, ge=1)
    """The most windows of a video that are described, spread evenly over it."""

    def compute(self, video: Path, track: Track) -> Rows:
        from facepad.features.measures import motion
        from facepad.frames.decoding import decode
        from facepad.frames.sampling import every

        segments = [segment[every(track.times[segment], self.stride)] for segment in track.segments()]
        frames = enumerate(decode(video))
        for window in spread(motion.windows(segments, track.times, self.window * self.stride), self.max_rows):
            images = (next(frame for index, frame in frames if index == wanted).image() for wanted in window.tolist())
            signals = motion.signals(images, track.landmarks[window, -2:], (track.width, track.height))
            times = track.times[window]
            yield int(window[0]), motion.describe(signals * motion.paces(times, self.stride), times[1:], self.window)


class SbiqfFeatures(CropFeatures):
    """Shearlet-based image quality features: scales × directions × blocks² values."""

    view: View = View(size=256, margin=1.0, aligned=True, stride=10)
    """How the face is cut."""
    scales: int = Field(default=4, ge=1, le=8)
    """The octaves that are measured, from the finest."""
    directions: int = Field(default=6, ge=2, le=32)
    """The directions in each octave."""
    blocks: int = Field(default=4, ge=1, le=16)
    """Magnitudes are averaged in this many blocks each way."""

    def describe(self, crop: Image) -> Vector:
        from facepad.features.measures import colour, shearlets

        return shearlets.describe(colour.grey(crop), self.scales, self.directions, self.blocks)

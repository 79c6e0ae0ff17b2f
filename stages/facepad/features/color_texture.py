"""Co-occurring binary patterns and local phase in the channels of HSV and YCbCr."""

from typing import TYPE_CHECKING

from pydantic import Field

from facepad.features.sampled import CropFeatures

if TYPE_CHECKING:
    from facepad.features.measures.histograms import Vector
    from facepad.frames.warping import Image


class ColourTextures(CropFeatures):
    max_rows: int = Field(default=4, ge=1)
    """The most crops of a video that are described. Each takes 80 kB of the store."""

    def describe(self, crop: "Image") -> "Vector":
        """(19968,)"""
        from facepad.features.measures import colour, textures

        return textures.describe(colour.hsv_ycbcr(crop))

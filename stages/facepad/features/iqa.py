"""How much a crop loses when it is slightly blurred."""

from typing import TYPE_CHECKING

from facepad.features.sampled import CropFeatures

if TYPE_CHECKING:
    from facepad.features.measures.histograms import Vector
    from facepad.frames.warping import Image


class Qualities(CropFeatures):
    def describe(self, crop: "Image") -> "Vector":
        """(14,)"""
        from facepad.features.measures import colour, qualities

        return qualities.describe(colour.grey(crop))

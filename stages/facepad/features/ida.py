"""The distortions that recapture leaves: reflection, shifted and fewer colours, and blur."""

from typing import TYPE_CHECKING

from facepad.features.sampled import CropFeatures

if TYPE_CHECKING:
    from facepad.features.measures.histograms import Vector
    from facepad.frames.warping import Image


class Distortions(CropFeatures):
    def describe(self, crop: "Image") -> "Vector":
        """(121,)"""
        from facepad.features.measures import distortions

        return distortions.describe(crop)

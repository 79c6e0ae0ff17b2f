"""Histograms of uniform local binary patterns in single crops."""

from typing import TYPE_CHECKING

from facepad.features.sampled import CropFeatures

if TYPE_CHECKING:
    from facepad.features.measures.histograms import Vector
    from facepad.frames.warping import Image


class GreyPatterns(CropFeatures):
    def describe(self, crop: "Image") -> "Vector":
        """(59,)"""
        from facepad.features.measures import colour, patterns

        return patterns.uniform_histograms(colour.grey(crop)[None])


class MultiScalePatterns(CropFeatures):
    def describe(self, crop: "Image") -> "Vector":
        """(833,)"""
        from facepad.features.measures import colour, patterns

        return patterns.multi_scale(colour.grey(crop))


class ColourPatterns(CropFeatures):
    def describe(self, crop: "Image") -> "Vector":
        """(354,)"""
        from facepad.features.measures import colour, patterns

        return patterns.uniform_histograms(colour.hsv_ycbcr(crop))

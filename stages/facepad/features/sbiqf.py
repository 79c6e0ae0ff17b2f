"""Shearlet-based image quality features."""

from typing import TYPE_CHECKING

from pydantic import Field

from facepad.features.sampled import CropFeatures
from facepad.params.schema import View

if TYPE_CHECKING:
    from facepad.features.measures.histograms import Vector
    from facepad.frames.warping import Image


class Shearlets(CropFeatures):
    view: View = View(size=256, margin=1.0, aligned=True, stride=10)
    """How the face is cut."""
    scales: int = Field(default=4, ge=1, le=8)
    """The octaves that are measured, from the finest."""
    directions: int = Field(default=6, ge=2, le=32)
    """The directions in each octave."""
    blocks: int = Field(default=4, ge=1, le=16)
    """Magnitudes are averaged in this many blocks each way."""

    def describe(self, crop: "Image") -> "Vector":
        """(scales × directions × blocks²,)"""
        from facepad.features.measures import colour, shearlets

        return shearlets.describe(colour.grey(crop), self.scales, self.directions, self.blocks)

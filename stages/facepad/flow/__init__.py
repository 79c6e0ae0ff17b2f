"""Dense optical flow by Liu's coarse-to-fine variational method."""

from facepad.flow.api import liu, liu_sequence

__all__ = ["liu", "liu_sequence"]

"""What an expert can read of a video: `Landmarks()`, a `View`, a `FlowView` or `Features`."""

from pathlib import Path

from facepad.params.schema import TRACK, Landmarks

__all__ = ["TRACK", "Landmarks", "Source"]

Source = tuple[Path, ...]
"""One video's store entries, in the order of the expert's `reads`."""

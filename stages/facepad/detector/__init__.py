"""An exported method, which needs no project, DVC or MLflow."""

from facepad.detector.detector import Detector
from facepad.detector.stream import Stream
from facepad.detector.verdict import Verdict

__all__ = ["Detector", "Stream", "Verdict"]

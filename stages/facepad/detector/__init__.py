"""An exported method, which needs no project, DVC or MLflow."""

from facepad.detector.detector import Detector, Verdict

__all__ = ["Detector", "Verdict"]

"""facepad: a reproducible experiment pipeline for face anti-spoofing."""

import os
from importlib import import_module
from typing import Any

# Nothing phones home. These libraries read the switches when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")


def __getattr__(name: str) -> Any:
    """Gives `facepad.Experiment`, which is imported on first use because pandas takes long to load."""
    if name == "Experiment":
        return import_module("facepad.experiment").Experiment
    raise AttributeError(f"module 'facepad' has no attribute {name!r}")

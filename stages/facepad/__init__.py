"""facepad: a reproducible experiment pipeline for face anti-spoofing."""

import os

# Nothing phones home. These libraries read the switches when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

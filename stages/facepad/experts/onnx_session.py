"""Opens a model in ONNX Runtime."""

import os
from pathlib import Path
from typing import Any

from facepad.errors import FacepadError


def open_session(model: bytes | Path, name: str) -> Any:
    """A session on the CPU, which threads may share. It takes as many cores as `OMP_NUM_THREADS` says, or all."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(
        os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or os.process_cpu_count() or 1
    )
    # Waiting threads would spin on the cores that decode and find faces between two runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise FacepadError(f"{name} is not an ONNX model in one file: {error}") from None

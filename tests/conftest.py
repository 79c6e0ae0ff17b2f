import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings
from lab import Lab, build
from skimage.data import astronaut

# The workers take a core each.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("FACEPAD_TEST_DATA"):
        pytest.skip("FACEPAD_TEST_DATA is not set")
    return Path(os.environ["FACEPAD_TEST_DATA"]).absolute()


@pytest.fixture(scope="session")
def portrait():
    """320×320, with a face about 100 pixels across."""
    return np.ascontiguousarray(astronaut()[:320, 64:384])


@pytest.fixture(scope="session")
def write_video():
    """Writes frames losslessly, unless told another codec."""

    def write(path, frames, fps=30, codec="libx264rgb", pix_fmt="rgb24", **container_options):
        with av.open(str(path), "w", options=container_options) as container:
            stream = container.add_stream(codec, fps, {"qp": "0", "preset": "ultrafast"})
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            stream.codec_context.pix_fmt = pix_fmt
            for frame in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), format="rgb24")))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def shell():
    """Runs a command as a user would, away from the developer's own store and tracking server."""
    environment = {k: v for k, v in os.environ.items() if k not in ("FACEPAD_STORE", "MLFLOW_TRACKING_URI")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"

    def run(*command, cwd=None, fails=False, **variables):
        result = subprocess.run(
            list(map(str, command)), cwd=cwd, env=environment | variables, capture_output=True, text=True
        )
        assert bool(result.returncode) == fails, result.stdout + result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result.stdout + result.stderr if fails else result.stdout

    return run


@pytest.fixture(scope="session")
def built(tmp_path_factory, shell, write_video):
    """The shared project, up to date. It is built once for all workers, and no test may change it."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "lab"
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            home.mkdir()
            build(home, shell, write_video)
    return Lab(home / "my project", shell)


@pytest.fixture(scope="module")
def lab(built, tmp_path_factory):
    """A module's own copy of it."""
    return built.copy(tmp_path_factory.mktemp("copy"))

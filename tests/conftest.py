import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from defaults import GPUS, PREPROCESSING
from hypothesis import settings
from skimage.data import astronaut

from facepad.experts.expert import Labelled
from facepad.faces.tracks import Track
from facepad.frames.warping import Window
from facepad.pipeline.preprocess import prepare
from facepad.store import weights

# The workers take a core each.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
FACE = np.random.default_rng(0).uniform(12, 52, (468, 2))


def pytest_collection_modifyitems(items):
    for item in items:
        if "end_to_end" in item.path.parts:
            item.add_marker(pytest.mark.slow)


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
def splits_for(tmp_path_factory, write_video):
    """Made-up train, dev and test videos in two domains. Bona fide ones are rougher, in pixels and landmarks."""
    rng, targets, folders = np.random.default_rng(0), [index % 3 == 0 for index in range(12)], []
    for target in targets * 3:
        folders.append(folder := tmp_path_factory.mktemp("video"))
        roughness = rng.uniform(0.8, 1) if target else rng.uniform(0.1, 0.2)
        noise = rng.uniform(-99, 99, (8, 32, 32, 3)).repeat(2, axis=1).repeat(2, axis=2)
        ramp = np.linspace(-20, 20, 64)[:, None]
        write_video(folder / "video.mkv", (128 + ramp + roughness * noise).astype(np.uint8), fps=15)
        landmarks = FACE + 0.4 * roughness * rng.standard_normal((8, 468, 2))
        Track(np.arange(8) / 15, landmarks.astype(np.float32), 64, 64).save(folder / "track")
        boxes = {frame: Window(32 + 32j, 24) for frame in (0, 4)}
        Track(np.arange(8) / 15, np.full((8, 468, 2), np.nan, np.float32), 64, 64, boxes=boxes).save(folder / "boxes")

    def splits(method):
        for folder in folders:
            prepare(folder / "video.mkv", method.reads, PREPROCESSING, folder)
        sources = [tuple(folder / wanted.name for wanted in method.reads) for folder in folders]
        return [Labelled(sources[start : start + 12], targets, [0] * 6 + [1] * 6) for start in (0, 12, 24)]

    return splits


@pytest.fixture
def machine(tmp_path):
    """The variables of a machine with three GPUs, which a mock nvidia-smi lists."""
    mock = tmp_path / "bin/nvidia-smi"
    mock.parent.mkdir()
    mock.write_text("#!/bin/sh\n" + "".join(f"echo '{index}, {uuid}'\n" for index, uuid in enumerate(GPUS)))
    mock.chmod(0o755)
    path = os.pathsep.join([str(mock.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"PATH": path, "XDG_CACHE_HOME": str(tmp_path), "FACEPAD_WEIGHTS": str(weights.folder())}

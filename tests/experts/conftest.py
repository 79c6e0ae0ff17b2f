import numpy as np
import pytest

from facepad.detector.preparing import prepare
from facepad.experts.expert import Labelled
from facepad.faces.tracks import Track
from facepad.params.schema import Align, Flow

FACE = np.random.default_rng(0).uniform(12, 52, (468, 2))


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

    def splits(method):
        for folder in folders:
            missing = [wanted for wanted in method.reads if not (folder / wanted.name).exists()]
            prepare(folder / "video.mkv", missing, Align(), Flow(), folder)
        sources = [tuple(folder / wanted.name for wanted in method.reads) for folder in folders]
        return [Labelled(sources[start : start + 12], targets, [0] * 6 + [1] * 6) for start in (0, 12, 24)]

    return splits

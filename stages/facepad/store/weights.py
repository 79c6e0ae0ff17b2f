"""The weights folder, which is filled on first use and checked by sha256, and the face models in it."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from facepad.errors import SetupError
from facepad.store.files import write_bytes
from facepad.store.hashes import sha256

# The last release whose wheel holds the models. It is read as data: installed, it would force NumPy 1.
MEDIAPIPE = "mediapipe==0.10.21"
MEDIAPIPE_FILES = {
    "face_detection_short_range.tflite": "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    "face_detection_full_range_sparse.tflite": ("2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1"),
    "face_landmark.tflite": "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    "face_mesh_connections.py": "cc7171e44d0612db38720cb2fd2516c395992cdd7457efe341543be6f3c22d87",
}
# Only the simulator needs it, so no export carries it.
SEGMENTER = "selfie_segmentation.tflite"
WHEEL_FILES = MEDIAPIPE_FILES | {SEGMENTER: "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c"}


_bundles: list[Path] = []


def also_look_in(*bundles: Path) -> None:
    """Takes weights from these folders first. An export carries its own, so that it runs without a network."""
    _bundles.extend(bundle.absolute() for bundle in bundles)


def folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("FACEPAD_WEIGHTS") or user_cache_path("facepad") / "weights").expanduser()


@cache
def mediapipe_file(name: str) -> Path:
    return fetch(name, WHEEL_FILES[name], _download_mediapipe)


def bundled(name: str) -> Path | None:
    return next((bundle / name for bundle in _bundles if (bundle / name).exists()), None)


def fetch(name: str, expected: str | None, download: Callable[[Path], None]) -> Path:
    """A file of an export or of the weights folder. If neither has it, `download` is given a scratch folder."""
    from filelock import FileLock

    path = bundled(name) or folder() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder() / ".lock"), tempfile.TemporaryDirectory() as scratch:
            if not path.exists():
                download(Path(scratch))
    if expected and sha256(path) != expected:
        raise SetupError(f"the weights {path} are not the expected file: delete it to have it downloaded again")
    return path


def keep(name: str, content: bytes, expected: str | None) -> None:
    if expected and hashlib.sha256(content).hexdigest() != expected:
        raise SetupError(f"the download of {name} does not have the expected sha256")
    write_bytes(folder() / name, content)


def unreachable(what: str, cause: str) -> SetupError:
    return SetupError(
        f"could not download {what}: {cause}\n"
        "Without a network, set FACEPAD_WEIGHTS to a copy of another machine's weights folder."
    )


def _download_mediapipe(scratch: Path) -> None:
    from facepad.store.wheels import unpack_wheel

    try:
        unpack_wheel(MEDIAPIPE, scratch)
    except SetupError as error:
        raise unreachable(f"the face models ({MEDIAPIPE})", str(error)) from None
    for name, expected in WHEEL_FILES.items():
        keep(name, next(scratch.rglob(name)).read_bytes(), expected)

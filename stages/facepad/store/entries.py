"""A store entry: an uncompressed zip of arrays and files, each checked against its CRC when read."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.store.files import atomically


class Entry:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add_file(self, name: str, content: bytes) -> None:
        # A bare ZipInfo has a fixed date, so equal results are equal files.
        self._archive.writestr(zipfile.ZipInfo(name), content)

    def add_arrays(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            self.add_file(f"{name}.npy", buffer.getvalue())

    def file(self, name: str) -> bytes:
        return self._archive.read(name)

    def array(self, name: str) -> NDArray[Any]:
        return np.load(io.BytesIO(self.file(f"{name}.npy")))

    def unpack(self, folder: Path) -> None:
        self._archive.extractall(folder)


@contextmanager
def write_entry(path: Path) -> Iterator[Entry]:
    with atomically(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        yield Entry(archive)


@contextmanager
def read_entry(path: Path) -> Iterator[Entry]:
    """Removes an entry that turns out to be damaged, so that the next run rebuilds it."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield Entry(archive)
    except zipfile.BadZipFile:
        path.unlink(missing_ok=True)
        raise FacepadError(f"{path} was damaged and is now removed: run `dvc repro` again") from None
    except FileNotFoundError as error:
        if path.exists():
            raise
        raise FacepadError(f"{path} is gone from the store: run `dvc repro` again") from error

"""A store entry: an uncompressed zip of arrays and files, each checked against its CRC when read."""

import io
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from facepad.errors import FacepadError
from facepad.store.files import atomically

ROWS_AT_ONCE = 256
ZIP64_EXTRA = 28


class Entry:
    """An open entry, for reading or for writing."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    @property
    def names(self) -> list[str]:
        return self._archive.namelist()

    def add_file(self, name: str, content: bytes) -> None:
        # A bare ZipInfo has a fixed date, so equal results are equal files.
        self._archive.writestr(zipfile.ZipInfo(name), content)

    def add_arrays(self, **arrays: NDArray[Any]) -> None:
        """Writes arrays in NumPy's format, a few rows at a time, so that no second copy is made."""
        for name, array in arrays.items():
            with self._archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(np.ascontiguousarray(array)))
                for start in range(0, len(array), ROWS_AT_ONCE):
                    member.write(array[start : start + ROWS_AT_ONCE].tobytes())

    def file(self, name: str) -> bytes:
        return self._archive.read(name)

    def array(self, name: str, select: Callable[[NDArray[Any]], NDArray[Any]] | None = None) -> NDArray[Any]:
        """Reads an array. `select` is applied to a few rows at a time, so that the whole is never in memory."""
        if select is None:
            return np.load(io.BytesIO(self.file(f"{name}.npy")))
        with self._archive.open(f"{name}.npy") as member:
            try:
                npy.read_magic(member)
                shape, _, dtype = npy.read_array_header_1_0(member)
                pieces = iter(lambda: member.read(ROWS_AT_ONCE * math.prod(shape[1:]) * dtype.itemsize), b"")
                return np.concatenate([select(np.frombuffer(piece, dtype).reshape(-1, *shape[1:])) for piece in pieces])
            finally:
                member.read()  # The CRC is checked at the end, and damage is the likeliest cause of an error.

    def verify(self) -> None:
        """Reads every member, and raises BadZipFile if any is damaged."""
        try:
            whole = self._archive.testzip() is None
        # A damaged index can claim a password, another compression, or a place outside the file.
        except RuntimeError, ValueError, OSError, zlib.error:
            whole = False
        # A wrong length there can also swallow the members that follow.
        if not whole or any(each.comment or len(each.extra) > ZIP64_EXTRA for each in self._archive.infolist()):
            raise zipfile.BadZipFile


class MemoryEntry(Entry):
    """An entry of a sample that is scored once and not kept. It is its own path, and nothing in it is encoded."""

    def __init__(self) -> None:
        self.members: dict[str, Any] = {}

    def exists(self) -> bool:
        return bool(self.members)

    @property
    def names(self) -> list[str]:
        return list(self.members)

    def add_file(self, name: str, content: Any) -> None:
        self.members[name] = content

    def add_arrays(self, **arrays: NDArray[Any]) -> None:
        self.members |= {f"{name}.npy": array for name, array in arrays.items()}

    def file(self, name: str) -> Any:
        return self.members[name]

    def array(self, name: str, select: Callable[[NDArray[Any]], NDArray[Any]] | None = None) -> NDArray[Any]:
        array = self.members[f"{name}.npy"]
        return select(array) if select else array


class MemoryFolder:
    """Stands in for a folder of entries: `folder / name` is the entry of that name."""

    def __init__(self) -> None:
        self._entries: dict[str, MemoryEntry] = {}

    def __truediv__(self, name: str) -> MemoryEntry:
        return self._entries.setdefault(name, MemoryEntry())


@contextmanager
def write_entry(path: Path | MemoryEntry) -> Iterator[Entry]:
    if isinstance(path, MemoryEntry):
        yield path
        return
    with atomically(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        yield Entry(archive)


def _open(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (NotImplementedError, UnicodeDecodeError) as error:  # What a damaged version or name looks like.
        raise zipfile.BadZipFile from error


@contextmanager
def read_entry(path: Path | MemoryEntry, keep_damaged: bool = False) -> Iterator[Entry]:
    """Opens an entry. One that turns out to be damaged is removed, so that the next run rebuilds it."""
    if isinstance(path, MemoryEntry):
        yield path
        return
    try:
        with _open(path) as archive:
            yield Entry(archive)
    except zipfile.BadZipFile, EOFError:
        if not keep_damaged:
            path.unlink(missing_ok=True)
        raise FacepadError(f"{path} was damaged and is now removed: run `dvc repro` again") from None
    except FileNotFoundError as error:
        if path.exists():
            raise
        raise FacepadError(f"{path} is gone from the store: run `dvc repro` again") from error


def write_files(path: Path, files: dict[str, bytes]) -> None:
    """Writes an entry that holds named files, such as a model's."""
    with write_entry(path) as entry:
        for name, content in files.items():
            entry.add_file(name, content)


def read_files(path: Path, keep_damaged: bool = False) -> dict[str, bytes]:
    with read_entry(path, keep_damaged) as entry:
        entry.verify()
        return {name: entry.file(name) for name in entry.names}

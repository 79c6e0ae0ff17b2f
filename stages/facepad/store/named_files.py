"""The files that settings name. Their content is part of a key, as the settings themselves are."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from facepad.errors import FacepadError
from facepad.params.section import Section
from facepad.store.hashes import Memos
from facepad.store.keys import digest


def named_files(settings: Section, memos: Memos) -> dict[str, str]:
    """The sha256 of each file that the settings name, and a digest of each folder that a `Path` among them does."""
    found = {}
    for path in _paths(settings.model_dump()):
        if path.is_dir():
            files = sorted(each for each in path.rglob("*") if each.is_file())
            names = [each.relative_to(path).as_posix() for each in files]
            found[str(path)] = digest(names, memos.cached_by_stat("named-files", files))
        else:
            found[str(path)] = memos.cached_by_stat("named-files", [require_file(path)])[0]
    return found


def require_file(path: Path) -> Path:
    if not path.is_file():
        raise FacepadError(
            f"params.yaml names {path}, which is not there. A relative path starts from the project, and an "
            "experiment of `dvc exp run --queue` has only the files that Git tracks"
        )
    return path


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths(each)
    elif isinstance(value, Path):
        yield value.expanduser()
    # A bare word, such as a method's name, is not taken for a file that happens to be called so.
    elif isinstance(value, str) and ("." in value or "/" in value):
        with suppress(RuntimeError):  # It starts with a tilde, and names nobody's home.
            if (path := Path(value).expanduser()).is_file():
                yield path

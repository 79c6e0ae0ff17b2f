"""Content hashes, remembered so that an untouched file is read only once."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from facepad.store.files import read_json, write_text

# A file changed this recently could change again within the same tick of the file system's clock.
SETTLING_NS = 2_000_000_000
MANY_FILES = 2000
MAX_PROCESSES = 8


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def each_of(paths: Sequence[Path], compute: Callable[[Path], Any]) -> Iterator[Any]:
    """In order. Threads suit a few large files; over many small ones they only queue for the interpreter."""
    if len(paths) < MANY_FILES:
        with ThreadPoolExecutor() as pool:
            yield from pool.map(compute, paths)
    else:
        from joblib import Parallel, cpu_count, delayed

        yield from Parallel(min(cpu_count(), MAX_PROCESSES), return_as="generator")(map(delayed(compute), paths))


def untouched_state(folder: Path, names: Sequence[str]) -> str | None:
    """A digest that changes when any of the files is touched. None if one is missing, or too fresh to tell."""
    start, settled = f"{folder}{os.sep}", time.time_ns() - SETTLING_NS
    try:
        # Plain strings, because building a Path takes longer than the system call.
        states = [(s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, (start + n for n in names))]
    except FileNotFoundError:
        return None
    return None if any(state[3] >= settled for state in states) else hashlib.sha256(repr(states).encode()).hexdigest()


def remembered(memo: Path, paths: Sequence[Path], compute: Callable[[Path], Any] = sha256) -> list[Any]:
    """`compute` of each path, taken from the file `memo` where the path has not been touched since.

    The signature includes ctime, which no copy or `touch` can set back.
    """
    try:
        known = read_json(memo)
    except (FileNotFoundError, ValueError):
        known = {}
    now = time.time_ns()
    signatures = {}
    for path in paths:
        stat = path.stat()
        signatures[str(path)] = [stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns]
    stale = [name for name, signature in signatures.items() if known.get(name, [None])[0] != signature]
    if stale:
        from rich.console import Console
        from rich.progress import track

        heavy = sum(signatures[name][0] for name in stale) > 2**30
        values = each_of(list(map(Path, stale)), compute)
        shown = track(values, "hashing", len(stale), console=Console(stderr=True), disable=not heavy)
        for name, value in zip(stale, shown, strict=True):
            settled = now - signatures[name][3] > SETTLING_NS
            known[name] = [signatures[name] if settled else None, value]
        write_text(memo, json.dumps(known))
    return [known[str(path)][1] for path in paths]

"""The tables of keys and hashes that stand for the store's files among DVC's outputs."""

from dataclasses import dataclass
from pathlib import Path

from facepad.experts.inputs import Landmarks
from facepad.pipeline.project import Project
from facepad.store.hashes import remembered, sha256
from facepad.store.tables import read_table, write_table

TRACK = Landmarks().name


@dataclass(frozen=True)
class Stored:
    video: str
    """The video's sha256."""
    name: str
    """`track`, or the name of a view, of flow or of features."""
    entry: str
    size: int
    sha256: str
    frames: int
    """How many frames with a face, or pairs of them, it holds."""


Places = dict[tuple[str, str], str]
"""For each video and name, the store's entry."""


def _describe(path: Path) -> tuple[str, int]:
    from facepad.store.entries import read_entry

    if path.suffix != ".npz":
        return sha256(path), 0
    with read_entry(path) as entry:
        return sha256(path), len(entry.array("frames"))


def write_stored(project: Project, table: str, places: Places) -> None:
    paths = [project.store / entry for entry in places.values()]
    described = remembered(project.memo(table), paths, _describe)
    records = [
        Stored(video, name, entry, path.stat().st_size, *description)
        for ((video, name), entry), path, description in zip(places.items(), paths, described, strict=True)
    ]
    write_table(project.results / table, Stored, sorted(records, key=lambda record: (record.name, record.video)))


def read_stored(project: Project, *tables: str) -> dict[tuple[str, str], Stored]:
    records = (record for table in tables for record in read_table(project.results / table, Stored))
    return {(record.video, record.name): record for record in records}


def is_in_store(project: Project, table: str) -> bool:
    """Whether every file of the table exists at its size. One that has another size is removed."""
    if not (project.results / table).exists():
        return False
    whole = True
    for record in read_table(project.results / table, Stored):
        path = project.store / record.entry
        try:
            if path.stat().st_size == record.size:
                continue
            path.unlink()
        except FileNotFoundError:
            pass
        whole = False
    return whole

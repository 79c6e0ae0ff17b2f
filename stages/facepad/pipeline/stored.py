"""The tables of keys and hashes that stand for the store's files among DVC's outputs."""

from dataclasses import dataclass
from pathlib import Path

from facepad.errors import FacepadError, refuse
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


def _describe(path: Path) -> tuple[str, int] | None:
    from facepad.store.entries import read_entry

    if path.suffix != ".npz":
        return sha256(path), 0
    try:
        with read_entry(path) as entry:
            entry.verify()
            return sha256(path), len(entry.array("frames")) if "frames.npy" in entry.names else 0
    except FacepadError:
        return None


def describe(project: Project, memo: str, paths: list[Path]) -> dict[Path, tuple[str, int]]:
    """The sha256 and the frames of each file that is there and whole. A damaged one is removed."""
    present = [path for path in paths if path.exists()]
    described = zip(present, remembered(project.memo(memo), present, _describe), strict=True)
    return {path: description for path, description in described if description}


def write_stored(project: Project, table: str, places: Places) -> None:
    paths = [project.store / entry for entry in places.values()]
    described = describe(project, table, paths)
    refuse("Gone from the store; run `dvc repro` again:", [str(path) for path in paths if path not in described], 5)
    records = [
        Stored(video, name, entry, path.stat().st_size, *described[path])
        for ((video, name), entry), path in zip(places.items(), paths, strict=True)
    ]
    write_table(project.results / table, Stored, sorted(records, key=lambda record: (record.name, record.video)))


def read_stored(project: Project, *tables: str) -> dict[tuple[str, str], Stored]:
    records = (record for table in tables for record in read_table(project.results / table, Stored))
    return {(record.video, record.name): record for record in records}

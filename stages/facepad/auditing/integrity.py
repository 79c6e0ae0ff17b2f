"""Whether the results are current, and every file behind them is as it was."""

from collections.abc import Callable, Iterator
from pathlib import Path

from facepad.datasets.hashing import sample_sha256
from facepad.datasets.videos import Video
from facepad.lineage.versions import outdated
from facepad.pipeline import stages, train
from facepad.pipeline.index import VIDEOS, files_of
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import LEVELS, read_runs
from facepad.pipeline.stored import Stored
from facepad.store.hashes import each_of, sha256
from facepad.store.tables import read_table


def currency(project: Project) -> Iterator[str]:
    now = Project(project.root, "params.yaml")
    for name in stages.STAGES:
        if not stages.is_as_checked(now, name):
            yield f"the {name} stage's parameters, data, code or libraries have changed since it ran"
    yield from outdated(project.root)


def _differing(expected: dict[Path, str], hashing: Callable[[Path], str] = sha256) -> Iterator[str]:
    """Every file is read anew: no remembered hash is trusted."""
    present = {path: wanted for path, wanted in expected.items() if path.exists()}
    yield from (f"{path} is missing" for path in expected if path not in present)
    for (path, wanted), found in zip(present.items(), each_of(list(present), hashing), strict=True):
        if found != wanted:
            yield f"{path} does not have its recorded sha256"


def videos(project: Project) -> Iterator[str]:
    listed = read_table(project.results / VIDEOS, Video)
    return _differing(dict(zip(files_of(project, listed), (v.sha256 for v in listed), strict=True)), sample_sha256)


def store(project: Project) -> Iterator[str]:
    records = [record for table in train.INPUTS for record in read_table(project.results / table, Stored)]
    return _differing({project.store / record.entry: record.sha256 for record in records})


def models(project: Project) -> Iterator[str]:
    folders = [folder for run, folder in read_runs(project, *LEVELS).items() if run.model and run == run.fitted]
    return _differing({folder / name: each for folder in folders for name, each in Record.load(folder).files.items()})

"""The index stage: lists and hashes the videos, and assigns every protocol's splits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facepad.datasets.hashing import with_hashes
from facepad.datasets.manifest import manifest_of, read_manifest
from facepad.datasets.splits import assign_splits
from facepad.datasets.videos import SPLITS, Video
from facepad.errors import refuse
from facepad.pipeline import simulate
from facepad.pipeline.project import Project
from facepad.store.keys import digest
from facepad.store.tables import read_table, write_table

VIDEOS = "index/videos.csv"
EXCLUDED = "index/excluded.csv"
PLACEMENTS = "index/splits.csv"

Splits = dict[str, list[Video]]


@dataclass(frozen=True)
class Placement:
    protocol: str
    split: str
    video: str


def _locate(project: Project, name: str) -> tuple[Path, Path]:
    """A dataset's manifest, and the folder that its paths start from."""
    path = project.params.datasets[name].path
    if path is None:
        return project.results / simulate.MANIFEST, project.store.root
    manifest = manifest_of(project.root / Path(path).expanduser())
    return manifest, manifest.parent


def _list(project: Project, names: list[str]) -> tuple[list[Video], list[Video]]:
    """The videos, hashed, and those that `exclude:` drops."""
    exclude = {entry.replace("\\", "/") for entry in project.params.exclude}
    videos: list[Video] = []
    dropped: list[Video] = []
    for name in names:
        manifest, folder = _locate(project, name)
        kept: list[Video] = []
        for video in sorted(read_manifest(name, manifest), key=lambda video: video.path):
            (dropped if {video.name, video.path} & exclude else kept).append(video)
        videos += with_hashes(kept, folder, project.memo(f"videos-{name}"))
    return videos, dropped


def settings(project: Project) -> dict[str, Any]:
    """The users' videos are in here, because DVC cannot know where params.yaml puts them."""
    params = project.params
    own = [name for name, dataset in params.used_datasets.items() if dataset.kind != "demo"]
    return {
        "protocols": params.protocols,
        "splits": params.splits,
        "exclude": params.exclude,
        "videos": digest([[list(vars(video).values()) for video in part] for part in _list(project, own)]),
    }


def finish(project: Project) -> None:
    params = project.params
    videos, dropped = _list(project, list(params.used_datasets))
    matched = {name for video in dropped for name in (video.name, video.path)}
    strays = [entry for entry in params.exclude if entry.replace("\\", "/") not in matched]
    refuse("params.yaml: exclude: write DATASET/PATH, with the path as in its manifest. No video is", strays)
    placements = [
        Placement(name, split, video.name)
        for name, protocol in params.protocols.items()
        for video, split in assign_splits(name, protocol, videos, params.splits).items()
    ]
    write_table(project.results / VIDEOS, Video, videos)
    write_table(project.results / EXCLUDED, Video, dropped)
    write_table(project.results / PLACEMENTS, Placement, placements)


def read_splits(project: Project) -> dict[str, Splits]:
    """Each protocol's videos, in the order of their hashes, so that renaming a file changes no result."""
    videos = {video.name: video for video in read_table(project.results / VIDEOS, Video)}
    protocols: dict[str, Splits] = {name: {split: [] for split in SPLITS} for name in project.params.protocols}
    placements = read_table(project.results / PLACEMENTS, Placement)
    for placement in sorted(placements, key=lambda placement: videos[placement.video].sha256):
        protocols[placement.protocol][placement.split].append(videos[placement.video])
    return protocols


def read_files(project: Project) -> dict[str, tuple[Video, Path]]:
    """Each distinct video that a protocol uses, with its file, by sha256."""
    folders = {name: _locate(project, name)[1] for name in project.params.used_datasets}
    videos = (video for splits in read_splits(project).values() for split in splits.values() for video in split)
    return {video.sha256: (video, folders[video.dataset] / video.path) for video in videos}

"""The index stage: lists and hashes the videos, and assigns every protocol's splits, and films what is mixed in."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facepad.datasets.hashing import with_hashes
from facepad.datasets.kinds import list_dataset
from facepad.datasets.manifest import manifest_of, read_manifest
from facepad.datasets.protocols import folds_of, official_folds
from facepad.datasets.splits import assign_splits
from facepad.datasets.videos import SPLITS, Listing, Splits, Video
from facepad.errors import FacepadError, refuse
from facepad.params.protocols import Protocol
from facepad.pipeline import mixing, simulate
from facepad.pipeline.project import Project
from facepad.pipeline.work import Work
from facepad.store.files import read_json, write_json
from facepad.store.keys import digest
from facepad.store.tables import read_table, write_table

VIDEOS = "index/videos.csv"
EXCLUDED = "index/excluded.csv"
INCOMPLETE = "index/incomplete.json"
PARENTS = "index/folds.json"
PLACEMENTS = "index/splits.csv"
TABLE = mixing.TABLE


@dataclass(frozen=True)
class Placement:
    protocol: str
    split: str
    video: str


def folder_of(project: Project, name: str) -> Path:
    """Where a dataset's paths start from."""
    dataset = project.params.datasets[name]
    if dataset.path is None:
        return project.store.root
    path = project.home / Path(dataset.path).expanduser()
    return manifest_of(path).parent if dataset.kind == "manifest" else path


def _folders(project: Project) -> dict[str, Path]:
    return {name: folder_of(project, name) for name in project.params.used_datasets}


def files_of(project: Project, videos: Iterable[Video]) -> list[Path]:
    folders = _folders(project)
    return [(project.store.root if video.mixed else folders[video.dataset]) / video.path for video in videos]


def _list(project: Project, name: str) -> tuple[Listing, list[Video], list[Video]]:
    """A dataset, its videos with their hashes, and those that `exclude:` drops."""
    dataset, exclude = project.params.datasets[name], _exclusions(project)
    if dataset.path is None:
        listing = Listing(project.store.root, read_manifest(name, project.results / simulate.MANIFEST))
    else:
        listing = list_dataset(name, dataset.kind, project.home / Path(dataset.path).expanduser())
    kept: list[Video] = []
    dropped: list[Video] = []
    for video in sorted(listing.videos, key=lambda video: video.path):
        (dropped if {video.name, video.path} & exclude else kept).append(video)
    return listing, with_hashes(kept, listing.folder, project.memo(f"videos-{name}")), dropped


def _exclusions(project: Project) -> set[str]:
    return {entry.replace("\\", "/") for entry in project.params.exclude}


def settings(project: Project) -> dict[str, Any]:
    """The users' videos are in here, because DVC cannot know where params.yaml puts them."""
    params = project.params
    for protocol in params.protocols.values():
        if protocol.official:
            official_folds(params.datasets[protocol.test[0]].kind, protocol.official)
    contents = {}
    for name, dataset in params.used_datasets.items():
        if dataset.kind != "demo":
            listing, *parts = _list(project, name)
            contents[name] = digest(listing.strays, [[list(vars(video).values()) for video in p] for p in parts])
    protocols = list(params.protocols.items())
    found = {"protocols": protocols, "splits": params.splits, "exclude": params.exclude, "videos": contents}
    return found | ({"mixed": mixing.settings(project)} if mixing.is_wanted(project) else {})


def _place(project: Project, videos: list[Video]) -> tuple[dict[str, tuple[Protocol, mixing.Placed]], dict[str, str]]:
    """Each fold's rules and splits, and its protocol."""
    params, folds, parents = project.params, {}, {}
    kinds = {name: str(dataset.kind) for name, dataset in params.datasets.items()}
    for name, protocol in params.protocols.items():
        for fold, (rules, its_videos) in folds_of(name, protocol, kinds, videos).items():
            if fold != name and fold in params.protocols:
                raise FacepadError(f"params.yaml: protocols: {fold} is already a fold of {name}")
            folds[fold], parents[fold] = (rules, assign_splits(fold, rules, its_videos, params.splits)), name
    return folds, parents


def plan(project: Project) -> list[Work]:
    if not mixing.is_wanted(project):
        return []
    videos = [video for name in project.params.used_datasets for video in _list(project, name)[1]]
    return mixing.Mixer(project, _place(project, videos)[0]).plan(_folders(project))


def finish(project: Project) -> None:
    params, videos, dropped, known = project.params, [], [], set()
    incomplete: dict[str, str] = {}
    for name in params.used_datasets:
        listing, kept, excluded = _list(project, name)
        videos += kept
        dropped += excluded
        incomplete |= {name: listing.shortfall} if listing.shortfall else {}
        paths = [*listing.strays, *(video.path for video in excluded)]
        known |= {*paths, *(f"{name}/{path}" for path in paths)}
        for warning in listing.warnings():
            print(warning)
    heading = "params.yaml: exclude: write DATASET/PATH, with the path that `facepad scan` shows. No video is"
    refuse(heading, sorted(_exclusions(project) - known))

    folds, parents = _place(project, videos)
    mixed = mixing.Mixer(project, folds).finish()
    videos += sorted({clip for clips in mixed.values() for clip in clips}, key=lambda clip: clip.name)
    placements = [
        Placement(fold, split, video.name)
        for fold, (_, placed) in folds.items()
        for video, split in (placed | dict.fromkeys(mixed.get(fold, []), "train")).items()
    ]
    write_table(project.results / VIDEOS, Video, videos)
    write_table(project.results / EXCLUDED, Video, dropped)
    write_table(project.results / PLACEMENTS, Placement, placements)
    write_json(project.results / PARENTS, parents)
    write_json(project.results / INCOMPLETE, incomplete)


def read_parents(project: Project) -> dict[str, str]:
    """For each fold, its protocol in params.yaml. Most protocols are their own only fold."""
    return read_json(project.results / PARENTS)


def read_splits(project: Project) -> dict[str, Splits]:
    """Each fold's videos, in the order of their hashes, so that renaming a file changes no result."""
    videos = {video.name: video for video in read_table(project.results / VIDEOS, Video)}
    protocols: dict[str, Splits] = {name: {split: [] for split in SPLITS} for name in read_parents(project)}
    placements = read_table(project.results / PLACEMENTS, Placement)
    for placement in sorted(placements, key=lambda placement: videos[placement.video].sha256):
        protocols[placement.protocol][placement.split].append(videos[placement.video])
    return protocols


def read_files(project: Project) -> dict[str, tuple[str, Path]]:
    """Each distinct video that a protocol uses, by sha256: the names of all its copies, and the file of one."""
    used = {placement.video for placement in read_table(project.results / PLACEMENTS, Placement)}
    copies: dict[str, list[Video]] = {}
    for video in read_table(project.results / VIDEOS, Video):
        if video.name in used:
            copies.setdefault(video.sha256, []).append(video)
    files = files_of(project, (same[0] for same in copies.values()))
    names = (", ".join(video.name for video in same) for same in copies.values())
    return dict(zip(copies, zip(names, files, strict=True), strict=True))

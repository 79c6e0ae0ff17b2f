"""Simulated clips that join a protocol's train split. They are filmed from that split's own bona fide videos."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from facepad.datasets.videos import BONA_FIDE, Video
from facepad.params.protocols import Protocol
from facepad.params.schema import Filming
from facepad.pipeline.project import Project
from facepad.pipeline.stored import describe, write_stored
from facepad.pipeline.work import Call, Work
from facepad.simulation.domains import clips_of
from facepad.store.keys import digest
from facepad.store.weights import WHEEL_FILES

MODULE = "facepad.simulation.takes"
TABLE = "index/mixed.csv"
Placed = dict[Video, str]


def is_wanted(project: Project) -> bool:
    return any(protocol.mix for protocol in project.params.protocols.values())


def settings(project: Project) -> dict[str, Any]:
    return {"mix": project.params.mix, "made_by": project.code.behind(MODULE), "weights": WHEEL_FILES}


class Mixer:
    def __init__(self, project: Project, folds: dict[str, tuple[Protocol, Placed]]) -> None:
        self._project, self._folds = project, {name: fold for name, fold in folds.items() if fold[0].mix}
        mix = project.params.mix
        self._filming = Filming(**mix.model_dump(exclude={"videos"}))
        self._key = digest(settings(project) | {"mix": self._filming}) if self._folds else ""
        self._sources = {name: _sources(placed, mix.videos) for name, (_, placed) in self._folds.items()}

    def _folder(self, source: Video) -> str:
        return f"clips/{digest(self._key, source.sha256)}"

    def _marker(self, source: Video) -> str:
        """Stands in for the clips of a source that has no face."""
        return f"{self._folder(source)}/mixed_no_face.txt"

    def _takes(self, source: Video) -> dict[str, dict[str, Video]]:
        return clips_of(source, int(source.sha256, 16), self._filming, f"{self._folder(source)}/mixed")

    def _entries(self, source: Video) -> list[str]:
        if (self._project.store / self._marker(source)).exists():
            return [self._marker(source)]
        return [clip.path for take in self._takes(source).values() for clip in take.values()]

    def _distinct(self) -> list[Video]:
        return list({source.sha256: source for sources in self._sources.values() for source in sources}.values())

    def plan(self, folders: dict[str, Path]) -> list[Work]:
        store, works = self._project.store, []
        for source in self._distinct():
            file = folders[source.dataset] / source.path
            takes = {name: {k: store / c.path for k, c in take.items()} for name, take in self._takes(source).items()}
            arguments = (file, source.sha256, takes, self._filming, store / self._marker(source))
            call = Call(MODULE, "film_or_mark", arguments, [store / entry for entry in self._entries(source)])
            works.append(Work(source.name, [call], (file, source.sha256)))
        return works

    def finish(self) -> dict[str, list[Video]]:
        """Writes the table, and gives each fold's clips."""
        store = self._project.store
        places = {(s.sha256, entry.rpartition("/")[2]): entry for s in self._distinct() for entry in self._entries(s)}
        write_stored(self._project, TABLE, places)
        described = describe(self._project, TABLE, [store / entry for entry in places.values()])
        found: dict[str, list[Video]] = {}
        for name, (protocol, placed) in self._folds.items():
            # Where the datasets are simulated too, a camera that is held out must stay unseen.
            cameras = {video.domain for video, split in placed.items() if split == "test"}
            cameras -= {video.domain for video, split in placed.items() if split == "train"}
            found[name] = [
                replace(clip, domain=s.domain, mixed=camera, simulated_from=s.sha256, sha256=described[file][0])
                for s in self._sources[name]
                for camera, take in self._takes(s).items()
                for clip in take.values()
                if (file := store / clip.path) in described
                and camera not in cameras
                and clip.attack != protocol.unseen_attack
            ]
        return found


def _sources(placed: Placed, most: int) -> list[Video]:
    """So many of each training subject's bona fide videos, chosen by content so that no name decides."""
    theirs: dict[tuple[str, str], dict[str, Video]] = defaultdict(dict)
    for video in sorted(placed, key=lambda video: video.sha256):
        if placed[video] == "train" and video.label == BONA_FIDE:
            theirs[video.dataset, video.subject].setdefault(video.sha256, video)
    return [video for videos in theirs.values() for video in list(videos.values())[:most]]

"""A run is one method on one protocol with one seed. The train and stack stages both leave runs."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from facepad.datasets.videos import SPLITS, Splits, Task, Video, is_positive
from facepad.params.types import MOVEMENT_SUFFIX
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.store.hashes import sha256
from facepad.store.keys import digest
from facepad.store.tables import read_table, write_table

EXPERTS = "experts"
STACKS = "stacks"
# No protocol's own name has this sign.
INNER = "@"
FOLDS = f"{EXPERTS}/{INNER}folds"
LEVELS = (EXPERTS, FOLDS, STACKS)
TABLE = "runs.csv"
OUTPUTS = "outputs.npz"
SCORED = SPLITS[1:]


@dataclass(frozen=True)
class Run:
    protocol: str
    method: str
    seed: int
    model: str = ""
    """The store's entries of the model and of its outputs. Empty where the method cannot apply."""
    outputs: str = ""
    note: str = ""

    @property
    def name(self) -> str:
        return f"{self.protocol}/{self.method}/seed{self.seed}"

    @property
    def task(self) -> Task:
        return "movement" if self.protocol.endswith(MOVEMENT_SUFFIX) else "spoofing"

    @property
    def base_protocol(self) -> str:
        return self.protocol.removesuffix(MOVEMENT_SUFFIX)

    @property
    def outer(self) -> str:
        """For an inner fold's run, the protocol that it serves."""
        return self.base_protocol.partition(INNER)[0]

    @property
    def fitted(self) -> "Run":
        """The run whose folder holds the model: a movement protocol shares its own protocol's."""
        return replace(self, protocol=self.base_protocol)


Planned = dict[Run, Record | None]
"""Each run, with a record if its folder holds a model."""


def classes_of(project: Project, run: Run, videos: list[Video]) -> list[tuple[Video, bool]]:
    """The videos of the run's task by name, and whether each is in the class that scores high."""
    ordered = sorted(videos, key=lambda video: video.name)
    return [(v, kind) for v in ordered if (kind := is_positive(v, run.task, project.params.movement)) is not None]


def write_score_files(project: Project, run: Run, splits: Splits, outputs: Path, folder: Path) -> None:
    """Joins a model's outputs with the labels."""
    from facepad.evaluation.scores import write_scores
    from facepad.experts.outputs import Outputs

    scores = Outputs.load(outputs).by_video()
    for split in SCORED:
        classes = classes_of(project, run, splits[split])
        write_scores(folder / f"{split}.csv", ((video, kind, scores.get(video.sha256)) for video, kind in classes))


def write_runs(project: Project, level: str, runs: Planned) -> None:
    """Copies each model out of the store, and writes its record and its score files."""
    from facepad.store.entries import read_entry

    protocols = read_splits(project)
    for run, record in runs.items():
        folder, outputs = project.results / level / run.name, project.store / run.outputs
        if run.model and level != FOLDS:
            write_score_files(project, run, protocols[run.base_protocol], outputs, folder)
        if record:
            with read_entry(project.store / run.model) as model:
                model.unpack(folder)
                names = [*model.names, OUTPUTS]
            shutil.copyfile(outputs, folder / OUTPUTS)
            replace(record, files={name: sha256(folder / name) for name in names}).save(folder)
    write_table(project.results / level / TABLE, Run, runs)


def read_runs(project: Project, *levels: str) -> dict[Run, Path]:
    """Each run, and its folder."""
    return {
        run: project.results / level / run.name
        for level in levels
        for run in read_table(project.results / level / TABLE, Run)
    }


def videos_digest(splits: Splits) -> str:
    """Identifies a list of videos by content, with their labels and splits."""
    return digest({split: [(v.sha256, v.label, v.attack) for v in videos] for split, videos in splits.items()})

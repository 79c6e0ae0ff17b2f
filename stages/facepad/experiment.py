"""A project's finished results from Python: tables as DataFrames, and what experts read as arrays."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from facepad.datasets.videos import BONA_FIDE, SCORED, SPLITS, Video
from facepad.errors import FacepadError, unknown
from facepad.experts.deep_stack.config import BinaryCnn
from facepad.experts.gain.config import Flow3dCnn
from facepad.experts.inputs import Landmarks
from facepad.faces.crops import read_crop
from facepad.faces.tracks import Track
from facepad.methods import reads_of
from facepad.params.schema import FlowView, Input, View
from facepad.pipeline.preprocess import SAMPLE_STAGES, inputs_behind, stage_of
from facepad.pipeline.project import Project
from facepad.reporting.leaderboard import COLUMNS, cells_of
from facepad.results.records import Stored
from facepad.store.entries import read_entry

if TYPE_CHECKING:
    from facepad.training.frames import FrameDataset

ViewLike = str | View | Mapping[str, Any] | None
"""A method, for the first view that it reads; a `View`; or the settings in which one differs from `binary_cnn`'s."""
SAMPLE_COLUMNS = ["sample", "dataset", "path", "subject", "label", "attack", "domain", "sha256"]


class Experiment:
    """The results of the last `dvc repro` in a project's folder. A sample is named `DATASET/PATH`, or by its path."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self._project = Project(Path(folder).expanduser(), read_only=True)
        self._results = self._project.results

    def leaderboard(self) -> pd.DataFrame:
        """The rows and columns of `leaderboard.csv`. Rates are fractions."""
        table = pd.DataFrame(map(cells_of, self._results.rows.values()), columns=COLUMNS)
        return table.astype({name: float for name in COLUMNS if table[name].isna().all()})

    def samples(self) -> pd.DataFrame:
        """Each sample with its subject, label, attack type, domain, sha256 and `file`."""
        videos = self._results.index.videos
        return _table(videos).assign(file=list(map(str, self._project.files_of(videos))))

    def splits(self, protocol: str | None = None) -> pd.DataFrame:
        """The samples of one protocol, or of all, each with its `protocol` and `split`."""
        names = [protocol] if protocol else list(self._results.index.splits)
        parts = (_table(self._videos(n, split)).assign(protocol=n, split=split) for n in names for split in SPLITS)
        return pd.concat([part for part in parts if len(part)], ignore_index=True)

    def scores(self, protocol: str, method: str, split: str = "test", seed: int | None = None) -> pd.DataFrame:
        """A split's samples with one run's `score`, and whether it is `accepted`. By default it has the first seed.

        A score of NaN is a failure to acquire. `is_bonafide` is the class that should score high.
        """
        if split not in SCORED:
            raise FacepadError(unknown("scored split", split, SCORED))
        run = self._results.choose_run(protocol, method, seed)
        classes, scores = self._results.classes(run.protocol, split), self._results.outputs(run).by_video()
        values = np.array([scores.get(video.sha256, np.nan) for video, _ in classes])
        return _table([video for video, _ in classes]).assign(
            is_bonafide=[high for _, high in classes],
            score=values,
            accepted=values >= self._results.metrics(run)["threshold"],
        )

    def crops(self, sample: str, view: ViewLike = None) -> NDArray[np.uint8]:
        """A sample's (frames, size, size, 3) RGB crops. Without a face there are none."""
        wanted = self._view(view)
        with read_entry(self._entry(self._video(sample), wanted)) as entry:
            crops = [read_crop(entry, frame) for frame in entry.array("frames")]
        return np.array(crops, np.uint8).reshape(-1, wanted.size, wanted.size, 3)

    def landmarks(self, sample: str) -> NDArray[np.float32]:
        """The (frames, 468, 2) landmarks of all a sample's frames, in pixels. They are NaN where there is no face."""
        return Track.load(self._entry(self._video(sample), Landmarks())).landmarks

    def flow(self, sample: str, view: ViewLike = None) -> NDArray[np.float32]:
        """The (pairs, size, size, 2) flow between neighbouring crops of a view, in the view's pixels."""
        wanted = self._flow(view)
        with read_entry(self._entry(self._video(sample), wanted)) as entry:
            fields = [entry.array(str(frame)) for frame in entry.array("frames")]
        return np.array(fields, np.float32).reshape(-1, wanted.size, wanted.size, 2)

    def dataset(
        self,
        protocol: str,
        split: str = "train",
        view: ViewLike = None,
        of: Literal["crops", "flow", "landmarks"] = "crops",
    ) -> FrameDataset:
        """A split's frames for PyTorch, as (tensor, label). The label of bona fide is 1."""
        from facepad.training.frames import FrameDataset

        if of not in (kinds := ("crops", "flow", "landmarks")):
            raise FacepadError(unknown("input", of, kinds))
        wanted = self._view(view) if of == "crops" else self._flow(view) if of == "flow" else Landmarks()
        videos = sorted(self._videos(protocol, split), key=lambda video: video.name)
        samples = [(video.name, self._entry(video, wanted), video.label == BONA_FIDE) for video in videos]
        return FrameDataset(wanted, samples)

    def _videos(self, protocol: str, split: str) -> list[Video]:
        if protocol not in (protocols := self._results.index.splits):
            raise FacepadError(unknown("protocol", protocol, protocols))
        if split not in SPLITS:
            raise FacepadError(unknown("split", split, SPLITS))
        return protocols[protocol][split]

    @cached_property
    def _named(self) -> dict[str, list[Video]]:
        found: dict[str, list[Video]] = {}
        for video in self._results.index.videos:
            found.setdefault(video.path, []).append(video)
        return found | {video.name: [video] for video in self._results.index.videos}

    def _video(self, sample: str) -> Video:
        if sample not in self._named:
            raise FacepadError(f"there is no sample {sample!r}: `samples()` lists them")
        if len(found := self._named[sample]) > 1:
            raise FacepadError(f"several datasets have {sample}: give {' or '.join(video.name for video in found)}")
        return found[0]

    def _read_by[Kind: Input](self, method: str | None, kind: type[Kind]) -> list[Kind]:
        """The inputs of this kind behind one method, or behind any. Those that it reads itself come first."""
        methods = self._results.methods
        if method is not None and method not in methods:
            raise FacepadError(unknown("method", method, methods))
        reads = [each for name in ([method] if method else methods) for each in reads_of(methods, name)]
        behind = (each for read in reads for each in inputs_behind([read]))
        found = [each for each in (*reads, *behind) if isinstance(each, kind)]
        if method and not found:
            raise FacepadError(f"{method} reads no {'crops' if kind is View else 'flow'}")
        return found

    def _view(self, view: ViewLike) -> View:
        if isinstance(view, Mapping):
            return View.parse(BinaryCnn().view.model_dump() | dict(view), source="view")
        return view if isinstance(view, View) else [*self._read_by(view, View), BinaryCnn().view][0]

    def _flow(self, view: ViewLike) -> FlowView:
        if view is None or isinstance(view, str):
            return [*self._read_by(view, FlowView), *Flow3dCnn().reads][0]
        return FlowView(view=(own := self._view(view)), size=own.size)

    @cached_property
    def _stored(self) -> dict[tuple[str, str], Stored]:
        return self._results.stored(*(stage.table for stage in SAMPLE_STAGES if self._results.settings(stage.name)))

    def _entry(self, video: Video, wanted: Input) -> Path:
        """Where the store has an input of a sample. One that it lacks is made now."""
        try:
            return self._project.store / stage_of(wanted).ensure(self._project, self._stored, video, wanted).entry
        except FacepadError as error:
            raise type(error)(f"{video.name}: {error}") from None


def _table(videos: list[Video]) -> pd.DataFrame:
    return pd.DataFrame([vars(video) | {"sample": video.name} for video in videos], columns=SAMPLE_COLUMNS)

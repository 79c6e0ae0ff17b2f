"""The audit's check that a model's outputs are what its weights give."""

import json
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from facepad.datasets.identities import RunId
from facepad.errors import FacepadError
from facepad.experts.expert import Expert, Model
from facepad.experts.outputs import Outputs
from facepad.experts.outside.config import TABLE, OutsideScores
from facepad.methods import resolve
from facepad.params.schema import Train
from facepad.pipeline.applicability import can_read
from facepad.pipeline.preprocess import SAMPLE_STAGES
from facepad.pipeline.project import Project
from facepad.results.reader import Results
from facepad.results.records import Stored
from facepad.stacking.fitting import MODEL
from facepad.stacking.stackers import Stacker
from facepad.store.hashes import sha256

# Another processor, or a GPU, changes the last digits.
TOLERANCE = 1e-3
STACKED_PER_SAMPLE = 250
"""A stacker's score costs so little that it is checked this many times as often."""


class Rescorer(NamedTuple):
    """A model, ready to score videos by their sha256."""

    able: set[str]
    """The videos that it can score."""
    score: Callable[[list[str]], dict[str, float]]
    per_sample: int = 1


def weights(project: Project, sample: int) -> Iterator[str]:
    """Scores `sample` videos again with each model. They are drawn anew each time, so no edit can avoid them."""
    results = project.results
    stored = results.stored(*(stage.table for stage in SAMPLE_STAGES))
    for run in (run.id for run in results.runs.values() if run.holds_model):
        try:
            yield from _check(results, run, _rescorer(project, run, stored), sample)
        except Exception as error:  # Weights that do not fit fail in their library's own way.
            yield f"{run} cannot be scored again: {error}".splitlines()[0]


def _check(results: Results, run: RunId, rescorer: Rescorer, sample: int) -> Iterator[str]:
    kept, splits = results.outputs(run).by_video(), results.index.splits[run.protocol.name]
    names = {video.sha256: video.name for videos in splits.values() for video in videos}
    # Dev and test make the figures. A numbered inner fold scores its own people instead.
    numbered = run.protocol.inner and run.protocol.inner.number
    due = rescorer.able & (set(kept) if numbered else {video.sha256 for video in splits["dev"] + splits["test"]})
    for video in sorted(due - set(kept)):
        yield f"{run} has no score of {names[video]}, which it can score"
    for video in sorted(set(kept) - rescorer.able):
        yield f"{run} has a score of {names.get(video, video)}, which it cannot score"
    pool = sorted(due & set(kept))
    if chosen := random.sample(pool, min(sample * rescorer.per_sample, len(pool))):
        for video, score in rescorer.score(chosen).items():
            if not abs(score - kept[video]) <= TOLERANCE:
                yield f"{run} has {kept[video]:.4f} for {names[video]}, but its weights give {score:.4f}"


def _rescorer(project: Project, run: RunId, stored: dict[tuple[str, str], Stored]) -> Rescorer:
    results = project.results
    model = {name: (results.folder_of(run) / name).read_bytes() for name in results.record(run).model_files}
    method = resolve(results.method_settings(run), "paper")[run.method]
    if isinstance(method, Stacker):
        return _of_stacker(results, run, method, model)
    assert isinstance(method, Expert)
    if isinstance(method, OutsideScores):
        table = json.loads(model[TABLE])
        return Rescorer(set(table), lambda videos: {video: table[video] for video in videos}, STACKED_PER_SAMPLE)
    return _of_expert(project, run, method, model, stored)


def _of_stacker(results: Results, run: RunId, stacker: Stacker, model: Model) -> Rescorer:
    fitted, branches = json.loads(model[MODEL]), results.branches(run)
    scores = {
        name: Outputs.joined([results.outputs(each) for each in branches if each.method == name]).by_video()
        for name in results.record(run).builds_on
    }
    used = {
        video: stacker.used(fitted, [name for name, its in scores.items() if video in its])
        for video in set[str]().union(*scores.values())
    }

    def score(video: str) -> float:
        return stacker.combine(fitted, {name: np.array([scores[name][video]]) for name in used[video]}).item()

    able = {video for video, experts in used.items() if experts}
    return Rescorer(able, lambda videos: {video: score(video) for video in videos}, STACKED_PER_SAMPLE)


def _of_expert(
    project: Project, run: RunId, expert: Expert, model: Model, stored: dict[tuple[str, str], Stored]
) -> Rescorer:
    reads, inputs = project.results.record(run).reads, {}
    for videos in project.results.index.splits[run.protocol.name].values():
        for video in (video.sha256 for video in videos if can_read(expert, video)):
            its = [stored[video, name] for name in reads if (video, name) in stored]
            if len(its) == len(reads) and expert.can_score([each.frames for each in its]):
                inputs[video] = its

    def score(videos: list[str]) -> dict[str, float]:
        # Reading a damaged entry would remove it, and the audit changes nothing.
        for each in (each for video in videos for each in inputs[video]):
            if not (path := project.store / each.entry).exists() or sha256(path) != each.sha256:
                raise FacepadError(f"its input {each.name} is missing from the store, or damaged")
        sources = {video: tuple(project.store / each.entry for each in inputs[video]) for video in videos}
        return expert.scorer(model, Train(accelerator="cpu"))(sources).by_video()

    return Rescorer(set(inputs), score)

"""Fills in the rows of one protocol from its methods' scores."""

from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facepad.datasets.videos import Video
from facepad.evaluation.comparison import compare_shares, holm, shares
from facepad.evaluation.intervals import Floats, bootstrap, intervals
from facepad.evaluation.metrics import measure
from facepad.evaluation.rows import COUNTS, FRAME_RATES, Row, mean_and_spread, mean_by_attack
from facepad.evaluation.scores import Scores, read_scores
from facepad.experts.outputs import Outputs
from facepad.params.schema import Evaluate

Classes = list[tuple[Video, bool]]
"""A split's videos, and whether each is in the class that scores high."""


class Scored(NamedTuple):
    folder: Path
    """It holds dev.csv and test.csv."""
    outputs: Path


class Measured(NamedTuple):
    row: Row
    shares: Floats
    draws: Floats


class Judge:
    def __init__(self, params: Evaluate, dev: Classes, test: Classes) -> None:
        self._params, self._classes = params, (dev, test)
        self.people = {(video.dataset, video.subject, positive) for video, positive in test}
        self.measured: dict[str, Measured] = {}

    def measure(self, row: Row, seeds: dict[int, Scored]) -> None:
        criterion, tests = (self._params.criterion, self._params.apcer), []
        for seed, (folder, path) in seeds.items():
            test, outputs = read_scores(folder / "test.csv"), Outputs.load(path)
            metrics = row.seeds[str(seed)] = asdict(measure(read_scores(folder / "dev.csv"), test, *criterion))
            tests.append((test, metrics["threshold"]))
            if (outputs.frames >= 0).all():
                dev_frames, test_frames = (_by_frame(outputs, classes) for classes in self._classes)
                frames = measure(dev_frames, test_frames, *criterion)
                metrics |= {rate: getattr(frames, rate.removeprefix("frame_")) for rate in FRAME_RATES}
        draws = bootstrap(tests, self._params.resamples)
        row.metrics = mean_and_spread(list(row.seeds.values())) | intervals(draws)
        row.apcer_by_attack = mean_by_attack([each["apcer_by_attack"] for each in row.seeds.values()])
        row.counts = {name: metrics[name] for name in COUNTS}
        self.measured[row.method] = Measured(row, shares(tests), draws)


def compare_all(measured: list[Measured]) -> None:
    """Every pair of one protocol's methods."""
    pairs = list(combinations(measured, 2))
    results = [compare_shares(first.shares - second.shares, first.draws - second.draws) for first, second in pairs]
    adjusted = holm([result["p"] for result in results]) if results else []
    for ((first, *_), (second, *_)), result, p_holm in zip(pairs, results, adjusted, strict=True):
        first.versus[second.method] = result = result | {"p_holm": p_holm}
        mirrored = {"difference": 0 - result["difference"], "low": 0 - result["high"], "high": 0 - result["low"]}
        second.versus[first.method] = result | mirrored


def judge_means(means: list[Row], folds: list[Judge]) -> None:
    """Folds that test the same people were all resampled alike, so their mean has intervals and comparisons too."""
    if any(fold.people != folds[0].people for fold in folds):
        return
    measured = []
    for row in means:
        if row.metrics:
            _, all_shares, all_draws = zip(*(fold.measured[row.method] for fold in folds), strict=True)
            measured.append(Measured(row, np.mean(all_shares, axis=0), np.mean(all_draws, axis=0)))
            row.metrics |= intervals(measured[-1].draws)
    compare_all(measured)


def _by_frame(outputs: Outputs, classes: Classes) -> Scores:
    """A row for each scored frame, and one rejected row for a video that has none."""
    groups = np.split(outputs.scores, np.flatnonzero(np.diff(outputs.videos)) + 1)
    by_video = dict(zip(outputs.sha256.tolist(), groups, strict=True))
    values = [by_video.get(video.sha256, np.array([np.nan])) for video, _ in classes]
    columns = zip(*((positive, "" if positive else video.attack, "", "") for video, positive in classes), strict=True)
    positive, attacks, subjects, names = (np.repeat(column, list(map(len, values))) for column in columns)
    return Scores(positive, attacks, np.concatenate(values), subjects, names)

"""Fills in the rows of one protocol from its methods' scores."""

from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facepad.datasets.videos import Video
from facepad.evaluation.comparison import compare, holm
from facepad.evaluation.intervals import Floats, Seeds, bootstrap, intervals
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


class Judge:
    def __init__(self, params: Evaluate, dev: Classes, test: Classes) -> None:
        self._params, self._classes = params, (dev, test)
        self._measured: list[tuple[Row, Seeds, Floats]] = []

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
        self._measured.append((row, tests, draws))

    def compare(self) -> None:
        """Every pair of the methods measured so far."""
        pairs = list(combinations(self._measured, 2))
        results = [compare(first[1], second[1], first[2], second[2]) for first, second in pairs]
        adjusted = holm([result["p"] for result in results]) if results else []
        for ((first, *_), (second, *_)), result, p_holm in zip(pairs, results, adjusted, strict=True):
            first.versus[second.method] = result = result | {"p_holm": p_holm}
            mirrored = {"difference": 0 - result["difference"], "low": 0 - result["high"], "high": 0 - result["low"]}
            second.versus[first.method] = result | mirrored


def _by_frame(outputs: Outputs, classes: Classes) -> Scores:
    """A row for each scored frame, and one rejected row for a video that has none."""
    groups = np.split(outputs.scores, np.flatnonzero(np.diff(outputs.videos)) + 1)
    by_video = dict(zip(outputs.sha256.tolist(), groups, strict=True))
    values = [by_video.get(video.sha256, np.array([np.nan])) for video, _ in classes]
    columns = zip(*((positive, "" if positive else video.attack, "", "") for video, positive in classes), strict=True)
    positive, attacks, subjects, names = (np.repeat(column, list(map(len, values))) for column in columns)
    return Scores(positive, attacks, np.concatenate(values), subjects, names)

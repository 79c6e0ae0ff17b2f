"""Computes the leaderboard's rows from the score files: thresholds, metrics, intervals and comparisons."""

from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import Video, noun_of, videos_digest
from facepad.evaluation import caveats, notes
from facepad.evaluation.comparison import compare_errors, holm, subject_errors
from facepad.evaluation.intervals import bootstrap, intervals
from facepad.evaluation.metrics import Floats, choose_threshold, measure, rates_at
from facepad.evaluation.rows import COUNTS, FRAME_RATES, Row, joined, mean_and_spread, mean_by_attack, over_folds
from facepad.evaluation.scores import Scores
from facepad.experts.outputs import Outputs
from facepad.results.reader import Results
from facepad.results.records import Run

Classes = list[tuple[Video, bool]]
"""A split's videos, and whether each is in the class that scores high."""


class Measured(NamedTuple):
    row: Row
    subject_errors: Floats
    draws: Floats


class Evaluator:
    """Measures the methods of one protocol, and keeps what their paired comparisons need."""

    def __init__(self, results: Results, protocol: ProtocolId) -> None:
        self._results, self._params = results, results.params.evaluate
        self._classes = [results.classes(protocol, split) for split in ("dev", "test")]
        self.people = {(video.dataset, video.subject, positive) for video, positive in self._classes[1]}
        self.measured: dict[str, Measured] = {}
        self.caveats: dict[str, str] = {}
        """What its controls found."""

    def measure(self, row: Row, runs: list[RunId], own_threshold: float | None = None) -> None:
        """Fills in the row from its runs, one for each seed. A method's own threshold stands in for dev's EER point."""
        criterion, tests = (self._params.criterion, self._params.apcer), []
        fixed = own_threshold if self._params.criterion == "eer" else None
        remarks = [f"its threshold is {fixed:g}, not dev's"] if fixed else []
        for run in runs:
            dev, test = (self._results.scores(run, split) for split in ("dev", "test"))
            metrics = row.seeds[str(run.seed)] = measure(dev, test, *criterion, fixed)
            tests.append((test, metrics["threshold"]))
            remarks += notes.about_scores(dev, test, metrics, self._params)
            if row.control:
                found, remark = notes.shortcut(row, dev, test)
                self.caveats |= found
                remarks.append(remark)
            if ((outputs := self._results.outputs(run)).frames >= 0).all():
                dev_frames, test_frames = (_by_frame(outputs, classes) for classes in self._classes)
                frames = rates_at(test_frames, fixed or choose_threshold(dev_frames, *criterion))
                metrics |= {rate: frames[rate.removeprefix("frame_")] for rate in FRAME_RATES}
        draws = bootstrap(tests, self._params.resamples)
        row.metrics = mean_and_spread(list(row.seeds.values())) | intervals(draws)
        row.apcer_by_attack = mean_by_attack([each["apcer_by_attack"] for each in row.seeds.values()])
        row.counts = {name: metrics[name] for name in COUNTS}
        row.unranked = notes.CONTROL if row.control else notes.resting_on_failures(row.metrics | row.counts)
        row.note = joined([row.unranked, row.note, *remarks])
        self.measured[row.method] = Measured(row, subject_errors(tests), draws)


def compare_all(measured: list[Measured]) -> None:
    """Compares every pair of one protocol's methods."""
    pairs = list(combinations(measured, 2))
    results = [
        compare_errors(first.subject_errors - second.subject_errors, first.draws, second.draws)
        for first, second in pairs
    ]
    adjusted = (holm([result[name] for result in results]) if results else [] for name in ("p", "p_least"))
    for ((first, *_), (second, *_)), result, p_holm, least in zip(pairs, results, *adjusted, strict=True):
        first.versus[second.method] = result = result | {"p_holm": p_holm, "p_holm_least": least}
        mirrored = {"difference": 0 - result["difference"], "low": 0 - result["high"], "high": 0 - result["low"]}
        second.versus[first.method] = result | mirrored


def evaluate_means(means: list[Row], folds: list[Evaluator]) -> None:
    """Counts the folds' subjects once each, and adds intervals and comparisons if all test the same people."""
    subjects = len({(dataset, subject) for fold in folds for dataset, subject, _ in fold.people})
    for row in means:
        row.counts |= {"subjects": subjects} if row.counts else {}
    if any(fold.people != folds[0].people for fold in folds):
        return
    measured = []
    for row in means:
        if row.metrics:
            _, all_errors, all_draws = zip(*(fold.measured[row.method] for fold in folds), strict=True)
            measured.append(Measured(row, np.mean(all_errors, axis=0), np.mean(all_draws, axis=0)))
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


def evaluate(results: Results) -> list[Row]:
    """Every row of the leaderboard. A protocol with folds comes first as their mean."""
    runs: dict[ProtocolId, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in results.runs.values():
        if not run.id.protocol.inner:
            runs[run.id.protocol][run.id.method].append(run)
    families: dict[ProtocolId, dict[ProtocolId, tuple[Evaluator, list[Row]]]] = defaultdict(dict)
    for protocol, by_method in runs.items():
        families[results.index.parent(protocol)][protocol] = _evaluate_protocol(results, protocol, by_method)
    rows = []
    for parent, folds in families.items():
        evaluators, boards = zip(*folds.values(), strict=True)
        if parent not in folds:
            means = [over_folds(str(parent), list(same_method)) for same_method in zip(*boards, strict=True)]
            evaluate_means(means, list(evaluators))
            rows += means
        rows += [row for board in boards for row in board]
    return rows


def _evaluate_protocol(
    results: Results, protocol: ProtocolId, runs: dict[str, list[Run]]
) -> tuple[Evaluator, list[Row]]:
    params, index, methods = results.params, results.index, results.methods
    splits, rules = index.splits[protocol.name], params.protocols[index.parents[protocol.name]]
    datasets = {*rules.train, *rules.test}
    shared: dict[str, Any] = {
        "data": caveats.origin(params, splits),
        "videos": {split: len(videos) for split, videos in splits.items()},
        "samples": noun_of(video for videos in splits.values() for video in videos if not video.mixed) + "s",
        "videos_digest": videos_digest(splits),
        "excluded": sum(video.dataset in datasets for video in index.excluded),
        "incomplete": "; ".join(text for dataset, text in index.incomplete.items() if dataset in datasets),
    }
    evaluator, rows = Evaluator(results, protocol), []
    for name, method in methods.items():
        note = runs[name][0].note if runs[name] else "does not learn the movement task"
        departures, control = caveats.departures(params, methods, name), caveats.is_control(method)
        rows.append(row := Row(str(protocol), name, departures=departures, note=note, control=control, **shared))
        if runs[name] and runs[name][0].model:
            row.note = joined(
                [
                    caveats.out_of_reach(methods, name).removeprefix("is "),
                    note,
                    caveats.unlearned(params, methods, name, splits),
                ]
            )
            evaluator.measure(row, [run.id for run in runs[name]], method.fixed_threshold)
    compare_all(list(evaluator.measured.values()))
    found = caveats.of_subjects(index, protocol.name) | evaluator.caveats
    for row in rows:
        row.caveats = found
    return evaluator, rows

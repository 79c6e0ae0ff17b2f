"""Compares the experiments of a sweep: what differs, how each did, and whether it beats the baseline."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from facepad.errors import FacepadError, unknown
from facepad.evaluation.comparison import compare, holm
from facepad.evaluation.intervals import bootstrap, intervals
from facepad.evaluation.metrics import Floats
from facepad.evaluation.rows import RATES, Row, joined, mean_and_spread
from facepad.evaluation.scores import Scores
from facepad.params.section import flatten
from facepad.results.reader import Results

# The others decide no score, or are told apart as protocols, methods and seeds.
SECTIONS = {"datasets", "recipe", "exclude", "simulate", "mix", "splits", "movement", "extract", "align", "flow"}
SECTIONS |= {"train", "evaluate"}
RESAMPLES = 1000


class Trial(NamedTuple):
    """One method's row on one protocol, in one experiment."""

    name: str
    results: Results
    row: Row

    def settings(self) -> dict[str, Any]:
        """All that decided it, besides the seeds: the method's settings, the shared ones, its code and its data."""
        params, method = self.results.params, self.row.method
        found = flatten(params.model_dump(mode="json", include=SECTIONS))
        first = next(iter(self.results.folds_of(self.row)), self.row).runs[0]
        found |= flatten(params.protocols[self.results.index.parents[first.protocol.name]].model_dump(), "protocol.")
        waiting = [first]
        for run in waiting:
            spec, prefix = self.results.record(run).spec, f"{run.method}." * (run.method != method)
            own = spec["settings"] | {"code": spec["made_by"]["code"][:8]}
            own |= {"file " + name: content[:8] for name, content in spec.get("files", {}).items()}
            found |= flatten(own, prefix)
            waiting += self.results.branches(run)
        return found | {"data": self.row.videos_digest[:8]}


@dataclass
class Line:
    """The experiments that differ only in their seeds, pooled."""

    experiments: list[str]
    differs: dict[str, Any]
    seeds: list[int] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    """Means over the seeds, with their spreads and intervals."""
    baseline: bool = False
    versus: dict[str, float] = field(default_factory=dict)
    """The paired test of its HTER against the baseline's. Empty if the two tests have other samples."""
    note: str = ""


class Table(NamedTuple):
    protocol: str
    method: str
    lines: list[Line]
    """The best on dev comes first."""


class _Pooled(NamedTuple):
    line: Line
    tests: list[tuple[Scores, float]]
    draws: Floats | None


def tables(experiments: dict[str, Results], baseline: str | None) -> Iterator[Table]:
    """A table for each protocol and method. Where the baseline has no such row, the best on dev stands in."""
    trials: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for name, results in experiments.items():
        for key, row in results.rows.items():
            if row.metrics and not row.control:
                trials[key].append(Trial(name, results, row))
    for (protocol, method), its in trials.items():
        pools = sorted(_pools(its), key=lambda pool: pool.line.metrics["dev_eer"])
        reference = next((pool for pool in pools if baseline in pool.line.experiments), pools[0])
        reference.line.baseline = True
        _compare_with(reference, [pool for pool in pools if pool is not reference])
        yield Table(protocol, method, [pool.line for pool in pools])


def chosen(found: list[Table], protocol: str | None, method: str | None) -> list[Table]:
    """The tables that the user names. Without a method, those in which something differs, if there are any."""
    for kind, name in {"protocol": protocol, "method": method}.items():
        if name and name not in (known := dict.fromkeys(getattr(table, kind) for table in found)):
            raise FacepadError(unknown(kind, name, known))
        found = [table for table in found if name in (None, getattr(table, kind))]
    return [table for table in found if len(table.lines) > 1] or found


def _pools(trials: list[Trial]) -> Iterator[_Pooled]:
    settings = [trial.settings() for trial in trials]
    keys = dict.fromkeys(key for each in settings for key in each)
    varied = [key for key in keys if len({repr(each.get(key)) for each in settings}) > 1]
    alike: dict[str, list[Trial]] = defaultdict(list)
    differs = {}
    for trial, its in zip(trials, settings, strict=True):
        own = {key: its.get(key) for key in varied}
        differs[repr(own)] = own
        alike[repr(own)].append(trial)
    return (_pool(group, differs[key]) for key, group in alike.items())


def _pool(trials: list[Trial], differs: dict[str, Any]) -> _Pooled:
    """A seed that several of the experiments ran counts once."""
    remarks = (text for trial in trials for text in (trial.row.caveat, trial.row.unranked))
    line = Line([trial.name for trial in trials], differs, note=joined(remarks))
    by_seed = {seed: trial for trial in reversed(trials) for seed in trial.results.params.seeds}
    line.seeds = sorted(by_seed)
    line.metrics = mean_and_spread([_of_seed(by_seed[seed], seed) for seed in line.seeds])
    if trials[0].row.folds:
        return _Pooled(line, [], None)
    tests = []
    for seed in line.seeds:
        results, run = by_seed[seed].results, next(run for run in by_seed[seed].row.runs if run.seed == seed)
        tests.append((results.scores(run, "test"), results.metrics(run)["threshold"]))
    line.metrics |= intervals(draws := bootstrap(tests, RESAMPLES))
    return _Pooled(line, tests, draws)


def _of_seed(trial: Trial, seed: int) -> dict[str, float]:
    """One seed's rates; for a protocol with folds, their means."""
    folds = [row.seeds[str(seed)] for row in trial.results.folds_of(trial.row) or [trial.row]]
    return {rate: fmean(fold[rate] for fold in folds) for rate in RATES}


def _compare_with(reference: _Pooled, others: list[_Pooled]) -> None:
    def samples(pool: _Pooled) -> list[list[Any]]:
        return [getattr(pool.tests[0][0], column).tolist() for column in ("names", "bona_fide", "subjects")]

    paired = []
    for pool in others:
        if pool.draws is not None and reference.draws is not None and samples(pool) == samples(reference):
            pool.line.versus = compare(pool.tests, reference.tests, pool.draws, reference.draws)
            paired.append(pool.line.versus)
    for name, adjusted in (("p", "p_holm"), ("p_least", "p_holm_least")):
        for result, value in zip(paired, holm([each[name] for each in paired]) if paired else [], strict=True):
            result[adjusted] = value

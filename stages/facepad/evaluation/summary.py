"""Measures and compares any score files, as text or JSON, for `facepad score` and `facepad compare`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from facepad.datasets.videos import UNKNOWN_SUBJECT
from facepad.errors import FacepadError
from facepad.evaluation.comparison import compare
from facepad.evaluation.intervals import bootstrap, intervals
from facepad.evaluation.metrics import fewest_attacks, measure
from facepad.evaluation.notes import about_scores, resting_on_failures
from facepad.evaluation.rows import (
    ACQUIRED_RATES,
    CLASS_COUNTS,
    COUNTS,
    DEV_POINT_RATES,
    DEV_POINTS,
    FIXED_APCER,
    RATES,
    SIGNIFICANT,
    TEST_RATES,
)
from facepad.evaluation.scores import Scores, read_scores
from facepad.params.schema import Evaluate


def score_files(
    dev: Path, test: Path, params: Evaluate, threshold: float | None, by_video: bool, bounded: bool, as_json: bool
) -> str:
    """Measures one method, at dev's threshold if none is given. In JSON, a rate that the scores cannot give is null."""
    if threshold is not None and not np.isfinite(threshold):
        raise FacepadError("--threshold must be a finite number")
    tuned, tested = read_scores(dev, by_video), read_scores(test, by_video)
    found = measure(tuned, tested, params.criterion, params.apcer, threshold)
    if bounded:
        found |= intervals(bootstrap([(tested, found["threshold"])], params.resamples))
    remarks = [resting_on_failures(found), *about_scores(tuned, tested, found, params), *_about_subjects(tuned, tested)]
    found["notes"] = list(filter(None, remarks))
    if as_json:
        missing = [rate for rate in (*FIXED_APCER, *DEV_POINT_RATES, *ACQUIRED_RATES) if rate not in found]
        return json.dumps(found | dict.fromkeys(missing))
    return "\n".join(_lines(found, fewest_attacks(tested), "from dev" if threshold is None else "as given"))


def measure_alone(test: Scores, threshold: float, extra: dict[str, Any], remarks: list[str], as_json: bool) -> str:
    """Measures scores at a threshold that came from elsewhere. What only dev could give is null."""
    found = measure(test, test, threshold=threshold) | intervals(bootstrap([(test, threshold)], Evaluate().resamples))
    found["notes"] = list(filter(None, [resting_on_failures(found), *remarks]))
    found = {name: value for name, value in found.items() if "dev" not in name}
    if as_json:
        absent = (
            "dev_eer",
            *(name for name in COUNTS if "dev" in name),
            *FIXED_APCER,
            *DEV_POINT_RATES,
            *ACQUIRED_RATES,
        )
        return json.dumps(dict.fromkeys(absent) | found | extra)
    return "\n".join(_lines(found, fewest_attacks(test), "of the export"))


def _about_subjects(dev: Scores, test: Scores) -> Iterator[str]:
    named = set(test.subjects.tolist())
    if "" in named:
        yield "a row without a claimed_id counts as a subject, so intervals and p are too sure if people recur"
    if shared := len(named.intersection(dev.subjects.tolist()) - {""}):
        yield f"dev and test share {shared} of test's subjects"
    if any(name.partition("/")[2].startswith(UNKNOWN_SUBJECT) for name in named):
        yield "people unknown: a subject here is a group of near-duplicates"


def _lines(found: dict[str, Any], rarest: int, origin: str) -> Iterator[str]:
    yield "{bona_fide} bona fide, {attacks} attacks, {failures_to_acquire} failures to acquire".format(**found)
    yield f"Test subjects: {found['subjects']}"
    yield f"Threshold {origin}: {found['threshold']:.6g}"
    for rate in (rate for rate in RATES if rate in found):
        bounds = f" [{found[f'{rate}_low']:.2%}, {found[f'{rate}_high']:.2%}]" if f"{rate}_low" in found else ""
        yield f"{found[rate]:8.2%}  {rate.upper().replace('DEV_', 'Dev ')}{bounds}"
    yield from (f"{rate:8.2%}  APCER of {attack}" for attack, rate in found["apcer_by_attack"].items())
    for rate, apcer in FIXED_APCER.items():
        if rate in found:
            yield f"{found[rate]:8.2%}  BPCER at APCER {apcer:.0%}, on test's own curve"
        else:
            yield f"     n/a  BPCER at APCER {apcer:.0%}: needs {1 / apcer:.0f} attacks of each type; one has {rarest}"
    for rate, (apcer_name, bpcer_name) in DEV_POINTS.items():
        if apcer_name in found:
            reached = f"APCER {found[apcer_name]:.2%} and BPCER {found[bpcer_name]:.2%}"
            yield f"At dev's threshold for APCER {FIXED_APCER[rate]:.0%}, test has {reached}"
    if any(found.get(f"failed_{name}") for name in CLASS_COUNTS):
        for split, prefix in [("test", ""), ("dev", "dev_")][: 1 + ("dev_eer" in found)]:
            live, spoof = (f"{found[f'failed_{prefix}{n}']} of {found[prefix + n]}" for n in ("bona_fide", "attacks"))
            yield f"Failures to acquire in {split}: {live} bona fide, {spoof} attacks"
    if found["failures_to_acquire"] and "acquired_hter" in found:
        yield "Without them: " + ", ".join(f"{rate.upper()} {found[f'acquired_{rate}']:.2%}" for rate in TEST_RATES)
    yield from (f"Note: {note}" for note in found["notes"])


def compare_files(first: tuple[Path, Path], second: tuple[Path, Path], params: Evaluate, as_json: bool) -> str:
    """Compares two methods, each given by its dev and test file."""
    seeds, remarks = [], []
    for which, (dev, test) in (("the first", first), ("the second", second)):
        tuned, tested = read_scores(dev), read_scores(test)
        metrics = measure(tuned, tested, params.criterion, params.apcer)
        seeds.append((tested.take(tested.names.argsort(kind="stable")), metrics["threshold"]))
        own = [resting_on_failures(metrics), *about_scores(tuned, tested, metrics, params)]
        remarks += [*(f"{which}: {remark}" for remark in own if remark), *_about_subjects(tuned, tested)]
    a, b = seeds
    if not all(np.array_equal(getattr(a[0], name), getattr(b[0], name)) for name in ("names", "bona_fide", "subjects")):
        raise FacepadError(f"{first[1]} and {second[1]} must have the same videos, by test_label, to be compared")
    found: dict[str, Any] = compare([a], [b], bootstrap([a], params.resamples), bootstrap([b], params.resamples))
    if (least := found["p_least"]) > SIGNIFICANT:
        remarks.append(f"the test could not have separated them: too few subjects differ for a p under {least:.2g}")
    found |= {"subjects": metrics["subjects"], "notes": list(dict.fromkeys(remarks))}
    if as_json:
        return json.dumps(found)
    text = "The first's HTER less the second's: {difference:.2%} [{low:.2%}, {high:.2%}], p = {p:.2g}".format(**found)
    return "\n".join([text, f"Test subjects: {found['subjects']}", *(f"Note: {note}" for note in found["notes"])])

"""The evaluate stage: thresholds from dev, metrics on test, intervals, comparisons and means over folds."""

from collections import defaultdict
from typing import Any

from facepad.datasets.videos import Video
from facepad.evaluation.rows import RATES, Row, over_folds, save_rows
from facepad.methods import resolve_methods
from facepad.pipeline import caveats
from facepad.pipeline.index import EXCLUDED, INCOMPLETE, read_parents, read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, OUTPUTS, STACKS, Run, classes_of, read_runs, videos_digest
from facepad.store.files import read_json, write_json
from facepad.store.tables import read_table

ROWS = "evaluation.json"


def settings(project: Project) -> dict[str, Any]:
    params = project.params
    departures = [(name, caveats.departures(params, method)) for name, method in resolve_methods(params).items()]
    simulated = [name for name, dataset in params.used_datasets.items() if dataset.simulated]
    return {"evaluate": params.evaluate, "departures": departures, "simulated": simulated}


def measure(project: Project) -> list[Row]:
    """A protocol with folds comes first as their mean."""
    from facepad.evaluation.judging import Judge, Scored, compare_all, judge_means

    params, methods = project.params, resolve_methods(project.params)
    protocols, parents = read_splits(project), read_parents(project)
    excluded, incomplete = read_table(project.results / EXCLUDED, Video), read_json(project.results / INCOMPLETE)
    folders = read_runs(project, EXPERTS, STACKS)
    runs: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in folders:
        runs[run.protocol][run.method].append(run)

    families: dict[str, dict[str, list[Row]]] = defaultdict(dict)
    judges = {}
    for protocol, by_method in runs.items():
        blank = Run(protocol, "", 0, note="does not learn the movement task")
        splits, parent = protocols[blank.base_protocol], parents[blank.base_protocol]
        datasets = {*params.protocols[parent].train, *params.protocols[parent].test}
        shared: dict[str, Any] = {
            "data": caveats.origin(params, splits),
            "videos": {split: len(videos) for split, videos in splits.items()},
            "videos_digest": videos_digest(splits),
            "excluded": sum(video.dataset in datasets for video in excluded),
            "incomplete": "; ".join(text for dataset, text in incomplete.items() if dataset in datasets),
        }
        classes = (classes_of(project, blank, splits[split]) for split in ("dev", "test"))
        judge, rows = Judge(params.evaluate, *classes), []
        for name, method in methods.items():
            first = next(iter(by_method[name]), blank)
            row = Row(protocol, name, departures=caveats.departures(params, method), note=first.note, **shared)
            if first.model:
                row.note = "; ".join(filter(None, [row.note, caveats.unlearned(params, methods, name, splits)]))
                judge.measure(row, {r.seed: Scored(folders[r], folders[r.fitted] / OUTPUTS) for r in by_method[name]})
            rows.append(row)
        compare_all(list(judge.measured.values()))
        judges[protocol] = judge
        families[parent + protocol.removeprefix(blank.base_protocol)][protocol] = rows

    rows = []
    for parent, folds in families.items():
        if parent not in folds:
            means = [over_folds(parent, list(same_method)) for same_method in zip(*folds.values(), strict=True)]
            judge_means(means, [judges[fold] for fold in folds])
            rows += means
        rows += [row for fold in folds.values() for row in fold]
    return rows


def finish(project: Project) -> None:
    rows, metrics = measure(project), project.reports / "metrics"
    metrics.mkdir(parents=True, exist_ok=True)
    for row in rows:
        if row.metrics:
            write_json(metrics / row.protocol / f"{row.method}.json", {rate: row.metrics[rate] for rate in RATES})
    save_rows(project.results / ROWS, rows)

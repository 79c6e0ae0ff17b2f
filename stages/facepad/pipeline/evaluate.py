"""The evaluate stage: thresholds from dev, metrics on test, and what must be said beside them."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from facepad.datasets.videos import ATTACK, Video
from facepad.evaluation.rows import RATES, Row, save_rows
from facepad.experts.expert import Expert
from facepad.experts.method import Method
from facepad.methods import resolve_methods
from facepad.params.schema import Flow, FlowView
from facepad.pipeline.index import EXCLUDED, Splits, read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, STACKS, Run, read_runs, videos_digest
from facepad.stacking.stackers import Stacker
from facepad.store.files import write_json
from facepad.store.tables import read_table

ROWS = "evaluation.json"


def settings(project: Project) -> dict[str, Any]:
    params = project.params
    return {
        "evaluate": params.evaluate,
        "departures": [(name, _departures(project, m)) for name, m in resolve_methods(params).items()],
        "protocols": list(params.protocols),
    }


def _departures(project: Project, method: Method) -> str:
    changes = method.departures()
    if isinstance(method, Stacker):
        return "; ".join([*_listed(changes), f"those of {', '.join(method.experts)}"])
    if isinstance(method, Expert) and isinstance(method.reads, FlowView):
        changes |= {f"flow.{name}": value for name, value in project.params.flow if value != getattr(Flow(), name)}
    return "; ".join(["detector=BlazeFace", *_listed(changes)])


def _listed(changes: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in changes.items()]


def _data(project: Project, splits: Splits) -> str:
    def describe(videos: list[Video]) -> str:
        kinds = {
            "simulated from two faces"
            if project.params.datasets[video.dataset].kind == "demo"
            else "simulated"
            if video.simulated_from
            else "real"
            for video in videos
        }
        return " and ".join(sorted(kinds))

    fitted, tested = describe(splits["train"] + splits["holdout"] + splits["dev"]), describe(splits["test"])
    return tested if fitted == tested else f"train: {fitted}; test: {tested}"


def _unlearned(project: Project, name: str, splits: Splits) -> str:
    """Attack types in train that none of a stack's experts has in its family."""
    methods = resolve_methods(project.params)
    method = methods[name]
    if not isinstance(method, Stacker):
        return ""
    experts = [expert for e in method.experts if isinstance(expert := methods[e], Expert)]
    attacks = {video.attack: video for video in splits["train"] if video.label == ATTACK}
    left = [
        a for a, v in sorted(attacks.items()) if all(e.target(v, project.params.movement) is not False for e in experts)
    ]
    return f"no expert learns to reject {', '.join(left)}" if left else ""


def _measure(project: Project, row: Row, runs: dict[Run, Path]) -> None:
    import numpy as np

    from facepad.evaluation.intervals import intervals
    from facepad.evaluation.metrics import measure
    from facepad.evaluation.scores import read_scores

    params = project.params.evaluate
    tests = []
    for run, folder in runs.items():
        test = read_scores(folder / "test.csv")
        metrics = measure(read_scores(folder / "dev.csv"), test, params.criterion, params.apcer)
        row.seeds[str(run.seed)] = asdict(metrics)
        tests.append((test, metrics.threshold))
    row.metrics = {rate: float(np.mean([seed[rate] for seed in row.seeds.values()])) for rate in RATES}
    row.metrics |= intervals(tests, params.resamples)
    if len(runs) > 1:
        spreads = {rate: np.std([seed[rate] for seed in row.seeds.values()], ddof=1) for rate in ("hter", "auc")}
        row.metrics |= {f"{rate}_std": float(spread) for rate, spread in spreads.items()}


def finish(project: Project) -> None:
    protocols, methods = read_splits(project), resolve_methods(project.params)
    excluded = read_table(project.results / EXCLUDED, Video)
    groups: dict[str, dict[str, dict[Run, Path]]] = defaultdict(lambda: defaultdict(dict))
    for run, folder in read_runs(project, EXPERTS, STACKS).items():
        groups[run.protocol][run.method][run] = folder

    rows = []
    for protocol, by_method in groups.items():
        base = Run(protocol, "", 0).base_protocol
        splits, sides = protocols[base], project.params.protocols[base]
        shared: dict[str, Any] = {
            "data": _data(project, splits),
            "videos": {split: len(videos) for split, videos in splits.items()},
            "videos_digest": videos_digest(splits),
            "excluded": sum(video.dataset in sides.train + sides.test for video in excluded),
        }
        for name, method in methods.items():
            runs = by_method[name]
            run = next(iter(runs), Run(protocol, name, 0, note="does not learn the movement task"))
            row = Row(protocol, name, departures=_departures(project, method), note=run.note, **shared)
            if run.model:
                row.note = "; ".join(filter(None, [run.note, _unlearned(project, name, splits)]))
                _measure(project, row, runs)
                shown = {rate: row.metrics[rate] for rate in RATES}
                write_json(project.reports / "metrics" / protocol / f"{name}.json", shown)
            rows.append(row)
    (project.reports / "metrics").mkdir(parents=True, exist_ok=True)
    save_rows(project.results / ROWS, rows)

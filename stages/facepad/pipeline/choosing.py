"""Finds the row, or the one run, that a user names on the command line."""

from facepad.errors import FacepadError, unknown
from facepad.evaluation.rows import Row, load_rows
from facepad.pipeline import evaluate
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, STACKS, Run, read_runs

Rows = dict[tuple[str, str], Row]


def read_rows(project: Project) -> Rows:
    """By protocol and method."""
    return {(row.protocol, row.method): row for row in load_rows(project.results / evaluate.ROWS)}


def choose_row(rows: Rows, protocol: str, method: str) -> Row:
    if (protocol, method) not in rows:
        protocols, methods = (dict.fromkeys(names) for names in zip(*rows, strict=True))
        wrong = ("method", method, methods) if protocol in protocols else ("protocol", protocol, protocols)
        raise FacepadError(unknown(*wrong))
    return rows[protocol, method]


def choose_run(project: Project, protocol: str, method: str, seed: int | None) -> tuple[Row, Run]:
    """The first seed unless told: the best on test would be chosen by test."""
    row = choose_row(read_rows(project), protocol, method)
    runs = [run for run in read_runs(project, EXPERTS, STACKS) if run.method == method]
    if row.folds:
        mean = Run(protocol, method, 0)
        folds = (r.protocol for r in runs if r.task == mean.task and r.protocol.startswith(f"{mean.base_protocol}."))
        raise FacepadError(f"{protocol} is a mean over folds: choose one of {', '.join(dict.fromkeys(folds))}")
    if not row.metrics:
        raise FacepadError(f"{method} has no result on {protocol}: {row.note}")
    for run in runs:
        if run.protocol == protocol and seed in (None, run.seed):
            return row, run
    raise FacepadError(f"there is no seed {seed}, only {', '.join(row.seeds)}")

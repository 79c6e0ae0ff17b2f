"""Whether every published figure follows from the models' outputs and the labels."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from facepad.evaluation.rows import load_rows
from facepad.params.section import flatten
from facepad.pipeline import evaluate
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, OUTPUTS, STACKS, read_runs, write_score_files
from facepad.reporting.leaderboard import write_tables


def _mismatches(made: Path, folder: Path) -> list[Path]:
    pairs = ((path, folder / path.name) for path in sorted(made.iterdir()))
    return [kept for path, kept in pairs if not kept.exists() or kept.read_bytes() != path.read_bytes()]


def score_files(project: Project) -> Iterator[str]:
    protocols, folders = read_splits(project), read_runs(project, EXPERTS, STACKS)
    with TemporaryDirectory() as scratch:
        for run, folder in folders.items():
            if run.model:
                outputs = folders[run.fitted] / OUTPUTS
                write_score_files(project, run, protocols[run.base_protocol], outputs, Path(scratch))
                for path in _mismatches(Path(scratch), folder):
                    yield f"{path} is not the model's scores of that split's videos and labels"


def metrics(project: Project) -> Iterator[str]:
    rows = evaluate.measure(project)
    kept = {(row.protocol, row.method): flatten(asdict(row)) for row in load_rows(project.results / evaluate.ROWS)}
    for row in rows:
        name, ours, theirs = (
            f"{row.protocol}/{row.method}",
            flatten(asdict(row)),
            kept.get((row.protocol, row.method), {}),
        )
        wrong = [key for key in ours if ours[key] != theirs.get(key)]
        for key in [key for key in wrong if key.endswith(".threshold")]:
            yield f"{name}: its threshold is {theirs.get(key)}, but dev's scores give {ours[key]}"
        if wrong:
            yield f"{name}: {wrong[0]} is {theirs.get(wrong[0])}, but the score files give {ours[wrong[0]]}"
    with TemporaryDirectory() as scratch:
        write_tables(Path(scratch), rows)
        for path in _mismatches(Path(scratch), project.reports):
            yield f"{path} does not have the figures that the score files give"

"""What DVC and Snakemake call."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from facepad.cli.cards import Card, using

app = Typer()


@app.command(hidden=True)
def check() -> None:
    """The first DVC stage."""
    from facepad.cli import template
    from facepad.pipeline import stages

    template.require_current(Path.cwd())
    stages.check(Path.cwd())


@app.command(hidden=True)
def job(stage: str, file: Path, receipt: Path, threads: int = 1, card: Card = "leave") -> None:
    """Run one shard of a stage."""
    from facepad.cli.jobs import run_job, use_threads
    from facepad.pipeline import stages
    from facepad.pipeline.project import Project

    use_threads(threads)
    with using(card):
        # After the wait for a card, in which the code may have changed.
        stages.require_checked(Project(), stage)
        run_job(file, receipt)


@app.command(hidden=True)
def finish(stage: str, receipts: Annotated[list[Path] | None, Argument()] = None) -> None:
    """Write a stage's outputs, once its jobs have succeeded."""
    from facepad.cli.jobs import require_success
    from facepad.pipeline import stages
    from facepad.pipeline.project import Project

    require_success(stage, receipts or [])
    project = Project()
    stages.require_checked(project, stage)
    stages.STAGES[stage].finish(project)
    stages.note_presence(project, stage)

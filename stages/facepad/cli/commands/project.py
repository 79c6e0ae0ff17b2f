"""Making a project, and keeping it up to date."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from facepad.errors import listed

app = Typer()


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME=KIND:PATH", help="Repeat for several. Without one: the demo.")
    ] = None,
    test: Annotated[str | None, Option(metavar="NAME", help="Test only on this one of several datasets.")] = None,
    protocol: Annotated[
        list[str] | None,
        Option(metavar="P", help="Such as NAME.1, NAME.leave_one_attack_out, leave_one_out or MI_to_C. Repeatable."),
    ] = None,
    recipe: Annotated[
        Literal["quick", "paper"] | None, Option(help="By default paper with a dataset, quick for the demo.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="M", help="Repeat for several. By default the papers' 22; for the demo, ten.")
    ] = None,
    mix: Annotated[bool, Option("--mix", help="Add clips simulated from the training subjects to train.")] = False,
) -> None:
    """Make a Git and DVC project that is ready for `dvc repro`."""
    from facepad.cli.init import init_project

    init_project(folder, dataset or [], test, protocol or [], recipe, method or [], mix)
    print(f"Made {folder}. With facepad's environment active, run `dvc repro` in it.")


@app.command()
def refresh() -> None:
    """After an upgrade, bring this project's Snakefile, dvc.yaml and workflows up to date."""
    from facepad.cli import template

    changed = template.refresh(Path.cwd())
    print(listed("Replaced; `git diff` shows how:", changed, len(changed)) if changed else "Already up to date.")

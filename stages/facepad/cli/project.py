"""Making a project, keeping it up to date, and seeing what its next run would do."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from facepad.cli import AsJson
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
        list[str] | None,
        Option(metavar="M", help="A name, module:Class or NAME=KIND. Repeatable. By default all that suit the data."),
    ] = None,
    mix: Annotated[bool, Option("--mix", help="Add clips simulated from the training subjects to train.")] = False,
) -> None:
    """Make a Git and DVC project that is ready for `dvc repro`."""
    from facepad.pipeline.scaffold import init_project

    init_project(folder, dataset or [], test, protocol or [], recipe, method or [], mix)
    print(f"Made a project in {folder.absolute()}\nWith facepad's environment active, run `dvc repro` there.")


@app.command()
def refresh() -> None:
    """After an upgrade, bring this project's Snakefile, dvc.yaml and workflows up to date."""
    from facepad.pipeline import template

    changed = template.refresh(Path.cwd())
    print(listed("Replaced; `git diff` shows how:", changed, len(changed)) if changed else "Already up to date.")


@app.command()
def plan(as_json: AsJson = False) -> None:
    """Say what the next `dvc repro` would compute, and why. It changes nothing."""
    from facepad.pipeline.plan import plan

    items = plan()
    if as_json:
        print(json.dumps(list(map(asdict, items)), ensure_ascii=False))
        return
    for item in items:
        which = ", ".join(item.items) if len(item.items) <= 2 else f"{item.items[0]} and {len(item.items) - 1} more"
        heading = f"{item.stage}: {'will' if item.certain else 'may'} {item.action} {item.what}"
        print(listed(heading + (which and f" for {which}"), item.reasons, 12))
    print("DVC then reruns any later stage whose inputs changed." if items else "Nothing to compute.")

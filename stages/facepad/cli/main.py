"""The `facepad` command."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from facepad.cli import commands
from facepad.errors import FacepadError

app = typer.Typer(
    help="Reproducible face anti-spoofing experiments. In a project, `dvc repro` rebuilds what is out of date.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app()
    except (FacepadError, OSError) as error:
        sys.exit(f"error: {error}")

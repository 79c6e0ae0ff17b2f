"""Each module's `app` adds commands to `facepad`. They import what they need when run, so `--help` answers at once."""

from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

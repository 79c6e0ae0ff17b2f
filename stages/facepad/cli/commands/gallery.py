"""Looking at a method's mistakes."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

app = Typer()


@app.command()
def gallery(
    protocol: str,
    method: str,
    count: Annotated[int, Option(min=1, help="How many of each kind of error.")] = 8,
    seed: Annotated[int | None, Option(help="By default the first.")] = None,
    out: Annotated[
        Path | None, Option(metavar="OUT.html", help="By default under .facepad/, which Git ignores.")
    ] = None,
) -> None:
    """Draw a method's worst errors on test, with crop, dense landmarks and flow. The page holds faces."""
    from facepad.pipeline.gallery import make_gallery
    from facepad.pipeline.project import Project

    print(make_gallery(Project(), protocol, method, seed, count, out))

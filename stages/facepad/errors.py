"""The error for a fault in the user's input or set-up."""

from collections.abc import Iterable
from difflib import get_close_matches


class FacepadError(Exception):
    """Shown as its message alone, without a traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """A message that names the nearest of the known names."""
    names = list(known)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.2)
    hint = f"; did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {kind} {name!r}{hint} (known: {', '.join(names)})"


def refuse(heading: str, problems: list[str]) -> None:
    """Raises one error that lists every problem, if there is any."""
    if problems:
        raise FacepadError("\n  ".join([heading, *problems]))

"""How long each fit took. It is kept beside the store's entries, whose bytes must not depend on a clock."""

import time
from collections.abc import Callable
from pathlib import Path

from facepad.store.files import write_text
from facepad.store.keys import MEMOS, Store


def _note_of(store: Store, model: str) -> Path:
    return store / MEMOS / "seconds" / Path(model).stem


def timed(fit: Callable[[], None], store: Store, model: str) -> None:
    """Fits the model of this entry, and notes the seconds."""
    start = time.monotonic()
    fit()
    write_text(_note_of(store, model), f"{time.monotonic() - start:.3f}")


def seconds_of(store: Store, model: str) -> float | None:
    """None if the model was fitted in another store. Of a resumed fit, only the last part counts."""
    try:
        return float(_note_of(store, model).read_text())
    except OSError, ValueError:
        return None

"""What made a model: the record that lies beside it in `results/`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_json

from facepad.store.files import read_json, write_text

RECORD = "record.json"


@dataclass(frozen=True)
class Record:
    recipe: dict[str, Any]
    """Its class, settings, pretrained weights, code and libraries."""
    reads: list[str]
    builds_on: list[str]
    learned: dict[str, list[str]]
    """For each split that fitting was handed, its videos' sha256."""
    files: dict[str, str] = field(default_factory=dict)
    """The sha256 of the model's files, in their order, and last of its outputs."""
    parts: list[str] = field(default_factory=list)
    """For an out-of-fold stacker, the inner protocols of its experts. The first is that of those it scores with."""

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, to_json(self, indent=1).decode() + "\n")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_json(folder / RECORD))

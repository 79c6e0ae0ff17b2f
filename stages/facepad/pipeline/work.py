"""The unit that Snakemake fans out: calls that fill the store."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Call:
    module: str
    """By name, so that planning does not import what computes."""
    function: str
    arguments: tuple[Any, ...]
    outputs: list[Path]

    @property
    def done(self) -> bool:
        return all(output.exists() for output in self.outputs)


@dataclass(frozen=True)
class Work:
    name: str
    """The video or the training, as messages name it."""
    calls: list[Call]

    @property
    def done(self) -> bool:
        return all(call.done for call in self.calls)

    def run(self) -> None:
        for call in self.calls:
            if not call.done:
                getattr(import_module(call.module), call.function)(*call.arguments)

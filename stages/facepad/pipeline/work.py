"""The unit that Snakemake fans out: calls that fill the store."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from facepad.datasets.hashing import sample_sha256
from facepad.errors import FacepadError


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
    video: tuple[Path, str] | None = None
    """The file that the calls decode, and the sha256 that their keys assume of it."""
    needs: tuple[Path, ...] = ()
    """What it reads that earlier work of the same stage writes."""
    gpu: bool = False
    """Whether it runs on a GPU where there is one."""

    @property
    def done(self) -> bool:
        return all(call.done for call in self.calls)

    def run(self) -> None:
        if self.video and sample_sha256(self.video[0]) != self.video[1]:
            raise FacepadError("has changed since it was indexed: run `dvc repro` again")
        for call in self.calls:
            if not call.done:
                getattr(import_module(call.module), call.function)(*call.arguments)

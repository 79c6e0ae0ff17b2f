"""What an expert can read of a video."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from facepad.features.features import Features, ViewFeatures
from facepad.params.schema import FlowView, View
from facepad.params.section import Section


class Landmarks(Section):
    """The track itself."""

    @property
    def name(self) -> str:
        return "track"


Input = Landmarks | View | FlowView | Features
Source = tuple[Path, ...]
"""One video's store entries, in the order of the expert's `reads`."""
Kind = TypeVar("Kind", bound=Input)


def needed(inputs: Iterable[Input], kind: type[Kind]) -> list[Kind]:
    """Each input of this kind once, be it read itself or only to compute another."""
    wanted = set(inputs)
    wanted |= {each.view for each in wanted if isinstance(each, FlowView | ViewFeatures)}
    return sorted((each for each in wanted if isinstance(each, kind)), key=lambda each: each.name)

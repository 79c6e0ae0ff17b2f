"""The inner folds that out-of-fold stackers ask for. Each is named, and trained, as a protocol of its own."""

from typing import NamedTuple

from facepad.datasets.inner_folds import InnerFold, inner_folds, whole
from facepad.datasets.videos import Splits
from facepad.methods import resolve_methods
from facepad.params.schema import Params
from facepad.pipeline.runs import INNER
from facepad.stacking.full_stack import FullStack


class Parts(NamedTuple):
    whole: str
    """The name under which the experts learn from all of train and holdout."""
    folds: dict[str, InnerFold]


def stackers_of(params: Params) -> dict[str, FullStack]:
    return {name: method for name, method in resolve_methods(params).items() if isinstance(method, FullStack)}


def parts_of(params: Params, protocol: str, splits: Splits, stacker: FullStack) -> Parts:
    folds = inner_folds(splits, stacker.folds, stacker.by_source, params.splits.seed)
    name = f"{protocol}{INNER}{'source' if folds[0].left_out else 'fold'}"
    return Parts(f"{protocol}{INNER}all", {f"{name}{n}of{len(folds)}": fold for n, fold in enumerate(folds, 1)})


class Inner(NamedTuple):
    splits: Splits
    scored: tuple[str, ...]
    experts: list[str]


def inner_protocols(params: Params, protocols: dict[str, Splits]) -> dict[str, Inner]:
    """Stackers that divide the people alike share them."""
    found: dict[str, Inner] = {}
    for stacker in stackers_of(params).values():
        for protocol, splits in protocols.items():
            parts = parts_of(params, protocol, splits, stacker)
            wanted = {parts.whole: Inner(whole(splits), ("dev", "test"), [])}
            wanted |= {name: Inner(fold.splits, ("holdout",), []) for name, fold in parts.folds.items()}
            for name, inner in wanted.items():
                experts = found.setdefault(name, inner).experts
                experts += [expert for expert in stacker.experts if expert not in experts]
    return found

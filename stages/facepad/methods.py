"""The registry: every method under its public name."""

import sys
from collections.abc import Mapping
from importlib import import_module
from inspect import isabstract, signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from facepad.errors import FacepadError, unknown
from facepad.experts.baselines.config import BASELINES
from facepad.experts.baselines.shortcut import Shortcut
from facepad.experts.compact.config import Compact
from facepad.experts.custom.config import EXPORTED_MODULE, ExportedModule, ModuleExpert
from facepad.experts.custom.source import is_evidently_module
from facepad.experts.deep_stack.config import BinaryCnn, PhotoExpert, VideoExpert
from facepad.experts.dinov2_reg.config import Dinov2Reg
from facepad.experts.expert import Expert
from facepad.experts.foundation.config import Foundation, FoundationLora
from facepad.experts.gain.config import Flow3dCnn, Gain, Gcn, Rgb3dCnn
from facepad.experts.lstm_cnn.config import LstmCnn
from facepad.experts.maddg.config import Maddg
from facepad.experts.method import Method
from facepad.experts.outside.config import OnnxModel, OutsideScores
from facepad.experts.sa_fas.config import SaFas
from facepad.experts.ssdg.config import SsdgM, SsdgR
from facepad.params.schema import Input, Params, Recipe
from facepad.stacking.full_stack import FullStack
from facepad.stacking.stackers import AndRule, Stack, Stacker

PAPER_METHODS: dict[str, type[Method]] = {
    "photo_expert": PhotoExpert,
    "video_expert": VideoExpert,
    "binary_cnn": BinaryCnn,
    "stack": Stack,
    "and_rule": AndRule,
    "gcn": Gcn,
    "gain": Gain,
    "rgb_3dcnn": Rgb3dCnn,
    "flow_3dcnn": Flow3dCnn,
    "ssdg_r": SsdgR,
    "ssdg_m": SsdgM,
    "maddg": Maddg,
    **BASELINES,
    "lstm_cnn": LstmCnn,
}
METHODS: dict[str, type[Method]] = {
    **PAPER_METHODS,
    "sa_fas": SaFas,
    "dinov2_reg": Dinov2Reg,
    "foundation": Foundation,
    "foundation_lora": FoundationLora,
    "full_stack": FullStack,
    "compact": Compact,
    "shortcut": Shortcut,
}
KINDS: dict[str, type[Method]] = METHODS | {"scores": OutsideScores, "onnx": OnnxModel}
"""The last two need a file, and so are no methods by themselves."""
EXPERTS = [name for name, kind in METHODS.items() if issubclass(kind, Expert)]
DEFAULT_METHODS = ["photo_expert", "video_expert", "binary_cnn", "stack", "and_rule", "gcn", "gain", "flow_3dcnn"]
DEFAULT_METHODS += ["ssdg_r", "color_lbp"]


def kind_of(method: Method) -> str:
    """The `kind` that names the method's class."""
    if isinstance(method, ModuleExpert):
        return method.module
    names = {kind: name for name, kind in KINDS.items()}
    return names.get(type(method), f"{type(method).__module__}:{type(method).__name__}")


def reads_of(methods: dict[str, Method], name: str) -> list[Input]:
    """What a method reads, and then what those that it builds on do."""
    method = methods[name]
    own = method.reads if isinstance(method, Expert) else ()
    return [*own, *(wanted for other in method.builds_on for wanted in reads_of(methods, other))]


def look_in(project: Path) -> None:
    """Lets Python find the modules in a project's folder, after all others, so that they hide no library."""
    if str(project) not in sys.path:
        sys.path.append(str(project))


def class_of(kind: object) -> type[Method]:
    """A name in the registry, or a user's own class as `package.module:Class`."""
    module, own, name = str(kind).partition(":")
    if kind == EXPORTED_MODULE:
        return ExportedModule
    if not own:
        if module not in KINDS:
            raise ValueError(unknown("method", kind, KINDS))
        return KINDS[module]
    if module not in sys.modules and is_evidently_module(module, name):
        return ModuleExpert
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError) as error:
        missing = isinstance(error, ModuleNotFoundError) and error.name == module.partition(".")[0]
        hint = ". Put it in the project's folder and, for `dvc exp run --queue`, `git add` it" * missing
        raise ValueError(f"kind: {error}{hint}") from None
    if isinstance(found, type) and "torch" in sys.modules and issubclass(found, sys.modules["torch"].nn.Module):
        return ModuleExpert
    if not (isinstance(found, type) and issubclass(found, Expert | Stacker)):
        raise ValueError(f"kind: {kind} is neither a torch.nn.Module nor a subclass of facepad's Expert or Stacker")
    if isabstract(found):
        raise ValueError(f"kind: {kind} does not define {', '.join(sorted(found.__abstractmethods__))}")
    return found


def required_settings(kind: str) -> list[str]:
    """The settings of a kind of method that have no default."""
    found = class_of(kind)
    if found is ModuleExpert:
        parameters = signature(resolve_name(kind)).parameters.values()
        named = (each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
        return [f"args.{each.name}" for each in named if each.default is each.empty]
    return [name for name, field in found.model_fields.items() if field.is_required()]


def resolve(asked: Mapping[str, dict[str, Any] | None], recipe: Recipe) -> dict[str, Method]:
    """The methods asked for, then the experts that they build on, with all their settings."""
    methods: dict[str, Method] = {}

    def one(name: str, askers: list[str]) -> Method:
        if name in methods:
            return methods[name]
        given = dict(asked.get(name) or {})
        try:
            found = class_of(kind := given.pop("kind", name))
            method = found.resolve(name, recipe, given | ({"module": kind} if found is ModuleExpert else {}))
            experts = {}
            for other in method.builds_on:
                if other in (*askers, name):
                    raise ValueError(f"it cannot build on {other}, which needs {name} itself")
                known = other in asked or other in METHODS
                experts[other] = one(other, [*askers, name]) if known else method
                if not known or not isinstance(experts[other], Expert):
                    raise ValueError(unknown("expert", other, EXPERTS))
            methods[name] = method.joined(experts)
            methods[name].check()
        except ValueError as error:
            raise FacepadError(f"params.yaml: methods.{name}: {error}") from None
        return methods[name]

    return {name: one(name, []) for name in asked} | methods


def check_modules(methods: Mapping[str, Method]) -> None:
    """Imports each of a user's own networks, and checks its settings against its class."""
    for name, method in methods.items():
        try:
            if isinstance(method, ModuleExpert):
                method.check_class()
        except (ImportError, ValueError) as error:
            raise FacepadError(f"params.yaml: methods.{name}: {error}") from None


def resolve_methods(params: Params) -> dict[str, Method]:
    """An experiment's methods. The control `shortcut` is among them whether it is listed or not."""
    methods = resolve(params.methods, params.recipe)
    return methods | resolve({} if "shortcut" in methods else {"shortcut": None}, params.recipe)

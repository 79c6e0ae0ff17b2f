"""The registry: every method under its public name."""

from facepad.errors import FacepadError, unknown
from facepad.experts.cnn import BinaryCnn, PhotoExpert, VideoExpert
from facepad.experts.expert import Expert
from facepad.experts.flow_3dcnn import Flow3dCnn
from facepad.experts.gcn import Gcn
from facepad.experts.method import Method
from facepad.params.schema import Params
from facepad.stacking.stackers import AndRule, Stack, Stacker

METHODS: dict[str, type[Method]] = {
    "photo_expert": PhotoExpert,
    "video_expert": VideoExpert,
    "binary_cnn": BinaryCnn,
    "gcn": Gcn,
    "flow_3dcnn": Flow3dCnn,
    "stack": Stack,
    "and_rule": AndRule,
}
EXPERTS = [name for name, kind in METHODS.items() if issubclass(kind, Expert)]


def resolve_methods(params: Params) -> dict[str, Method]:
    """The methods asked for, and the experts that they need, with all their settings."""
    methods: dict[str, Method] = {}
    names = list(params.methods)
    for name in names:
        if name not in METHODS:
            raise FacepadError(f"params.yaml: methods: {unknown('method', name, METHODS)}")
        method = methods[name] = METHODS[name].resolve(name, params.recipe, params.methods.get(name))
        for expert in method.experts if isinstance(method, Stacker) else []:
            if expert not in EXPERTS:
                raise FacepadError(f"params.yaml: methods.{name}.experts: {unknown('expert', expert, EXPERTS)}")
            if expert not in names:
                names.append(expert)
    return methods


def resolve_experts(params: Params) -> dict[str, Expert]:
    return {name: method for name, method in resolve_methods(params).items() if isinstance(method, Expert)}

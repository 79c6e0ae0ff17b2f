"""The settings of a method whose `kind` names a `torch.nn.Module` or a `LightningModule`."""

import inspect
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from facepad.errors import FacepadError
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import FitContext
from facepad.params.schema import View

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader

EXPORTED_MODULE = "exported_module"
OPTIMISER = ("optimizer", "learning_rate", "momentum", "weight_decay", "schedule", "step_after")


class ModuleExpert(DeepExpert):
    """Trains a user's module on single crops."""

    QUICK: ClassVar[dict[str, Any]] = {
        "view": {"size": 112, "stride": 10},
        "epochs": 6,
        "epoch_size": 384,
        "dev_frames": 1,
    }

    module: str
    """The class, as `kind` names it."""
    args: dict[str, Any] = Field(default={})
    """The keyword arguments of its constructor."""
    view: View = View(size=224, margin=1.5, aligned=False, stride=3)
    flip: bool = True
    """Mirror half of the training examples."""

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    @property
    def further_code(self) -> list[str]:
        return [self.module.replace(":", "."), *super().further_code]

    def check_class(self) -> None:
        """Imports the class. Raises ValueError if the settings do not suit it."""
        kind = resolve_name(self.module)
        if not hasattr(kind, "state_dict"):
            raise ValueError(f"kind: {self.module} is not a torch.nn.Module")
        try:
            inspect.signature(kind).bind(**self.args)
        except TypeError as error:
            raise ValueError(f"args: {self.module}{inspect.signature(kind)}: {error}") from None
        changed = [name for name in OPTIMISER if getattr(self, name) != type(self).model_fields[name].default]
        if changed and hasattr(kind, "configure_optimizers"):
            raise ValueError(f"{changed[0]}: a LightningModule has its own optimiser, so pass its settings in `args`")

    def departures(self) -> dict[str, Any]:
        return {name: value for name, value in super().departures().items() if name != "module"}

    def reader(self) -> Reader:
        from facepad.experts.readers import FrameReader

        return FrameReader(flip=self.flip)

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.custom.model import ModuleNet

        return ModuleNet(resolve_name(self.module)(**self.args))


class ExportedModule(ModuleExpert):
    """The same in an ONNX export, where its graph is all that is left of it. The module is never imported."""

    def network(self, context: FitContext | None = None) -> Network:
        raise FacepadError(f"the kind {EXPORTED_MODULE} runs only from its ONNX graph")

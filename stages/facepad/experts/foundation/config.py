"""`foundation` and `foundation_lora`: a self-supervised backbone on the face and on its context.

Neither is from a paper. The frozen defaults were chosen by leaving out simulated styles, and real sources.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import Field

from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import RowsExpert
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import Expert, FitContext, Model, Scorer
from facepad.features.features import Rows, ViewFeatures
from facepad.features.sampled import spread
from facepad.params.schema import Train, View
from facepad.params.types import BackboneName, Fraction
from facepad.training.config import Optimizer, Schedule

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader
    from facepad.faces.crops import Crops
    from facepad.frames.warping import Image


class FrozenFeatures(ViewFeatures):
    """What a pretrained backbone makes of single crops."""

    backbone: str
    depths: tuple[float, ...]
    every: int
    max_rows: int
    _describe: Any = None

    @property
    def pretrained(self) -> str:
        return self.backbone

    def described_by(self, describe: Callable[[Image], Any]) -> Self:
        """A copy that runs this, such as an ONNX graph, in place of the backbone."""
        copy = self.model_copy()
        copy._describe = describe
        return copy

    def compute(self, crops: Crops) -> Rows:
        describe, frames = self._describe or self._with_pytorch(), crops.frames.tolist()
        for frame in spread(frames, min(max(len(frames) // self.every, 1), self.max_rows)):
            yield frame, describe(self.prepared(crops.read(frame)))

    def _with_pytorch(self) -> Callable[[Image], Any]:
        from facepad.experts.foundation.model import frozen_extractor

        return frozen_extractor(self.backbone, self.view.size, self.depths).describe

    def prepared(self, crop: Image) -> Image:
        return crop


class TightFeatures(FrozenFeatures):
    """The same, of the face as if its picture had been cropped tight."""

    def prepared(self, crop: Image) -> Image:
        from facepad.experts.foundation.model import cropped_tight

        return cropped_tight(crop, self.view.margin)


class PaddingFeatures(ViewFeatures):
    """The fraction of each crop that lies outside the picture."""

    def compute(self, crops: Crops) -> Rows:
        return zip(crops.frames.tolist(), crops.padding[:, None], strict=True)


class FoundationExpert(Expert):
    """The settings that both share."""

    backbone: BackboneName = "vit_small_patch14_dinov2.lvd142m"
    """[Any backbone](research.md#backbones)."""
    depths: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.75, 1.0], min_length=1)
    """Where the backbone is read, as fractions of its blocks. Earlier ones take a poor camera for a screen."""
    view: View = View(size=224, margin=1.15, aligned=False, stride=15)
    """How the face is cut."""
    context_margin: float | None = Field(default=2.5, ge=0.5, le=5)
    """The margin of a second, wider view of the same frames; none if null."""

    @property
    def pretrained(self) -> str:
        return self.backbone

    def views(self, context_size: int) -> list[View]:
        wider = {"size": context_size, "margin": self.context_margin}
        return [self.view, self.view.model_copy(update=wider)] if self.context_margin else [self.view]


class Foundation(FoundationExpert, RowsExpert):
    """A linear SVM on the frozen backbone, whose features of a video serve every protocol, fold and seed."""

    QUICK: ClassVar[dict[str, Any]] = {"view": {"size": 140}, "context_size": 168, "every": 3}

    context_size: int = Field(default=224, ge=32, le=1024)
    """The wider view's pixels a side."""
    every: int = Field(default=1, ge=1)
    """One of so many frames of the views is described."""
    max_rows: int = Field(default=8, ge=1)
    """The most frames of a video that are described."""
    classifier: Svm = Svm(kernel="linear", costs=[0.3, 1.0, 3.0, 10.0])
    """A linear SVM."""
    dev_offset: bool = False
    threshold: Fraction | None = 0.5
    """The least score that is accepted, in place of dev's EER point; that point if null."""
    tight_beyond: Fraction | None = 0.72
    """With more of its context outside the picture, a sample goes to a classifier of tight crops; none if null."""

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold

    @property
    def _has_tight_head(self) -> bool:
        return bool(self.tight_beyond and self.context_margin)

    @property
    def reads(self) -> tuple[ViewFeatures, ...]:
        views = self.views(self.context_size)
        shared = self.model_dump(include={"backbone", "every", "max_rows"})
        shared["depths"] = tuple(self.depths)
        tight = [TightFeatures(view=views[0], **shared), PaddingFeatures(view=views[-1])]
        return (*(FrozenFeatures(view=view, **shared) for view in views), *(tight if self._has_tight_head else []))

    @property
    def reads_to_fit(self) -> tuple[ViewFeatures, ...]:
        return tuple(each for each in self.reads if isinstance(each, TightFeatures))

    def fit(self, context: FitContext) -> Model:
        from facepad.experts.foundation.heads import fit_heads

        return fit_heads(super().fit, context) if self._has_tight_head else super().fit(context)

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.foundation.heads import Heads

        return Heads(model, self.tight_beyond or 0) if self._has_tight_head else super().scorer(model, params)


class FoundationLora(FoundationExpert, DeepExpert):
    """The backbone fine-tuned with LoRA (Hu et al., 2021): a low-rank change to each linear layer."""

    QUICK: ClassVar[dict[str, Any]] = {
        "view": {"size": 84, "stride": 30},
        "epochs": 3,
        "epoch_size": 256,
        "batch_size": 16,
        "dev_frames": 1,
        "learning_rate": 1e-3,
    }

    rank: int = Field(default=8, ge=1)
    """Of the change to each layer."""
    flip: bool = True
    epochs: int = Field(default=10, ge=1)
    epoch_size: int | None = Field(default=8000, ge=2)
    batch_size: int = Field(default=32, ge=2)
    dev_frames: int | None = Field(default=2, ge=1)
    scored_frames: int | None = Field(default=8, ge=1)
    optimizer: Optimizer = "adamw"
    learning_rate: float = Field(default=3e-4, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    schedule: Schedule = "cosine"

    @property
    def reads(self) -> tuple[View, ...]:
        return tuple(self.views(self.view.size))

    def reader(self) -> Reader:
        from facepad.experts.readers import ViewsReader

        return ViewsReader(flip=self.flip)

    def network(self, context: FitContext | None = None) -> Network:
        from facepad.experts.foundation.model import FeatureExtractor, LoraNet

        extractor = FeatureExtractor(self.backbone, self.view.size, self.depths, pretrained=context is not None)
        return LoraNet(extractor, len(self.reads), self.rank)

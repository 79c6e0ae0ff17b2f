"""`compact`: two frozen MobileNets on the face's box alone, under a linear head that a larger expert teaches.

It is from no paper. Its defaults were chosen by leaving out real sources.
"""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from facepad.experts.expert import Expert, FitContext, Model, Scorer
from facepad.experts.foundation.config import FrozenFeatures, PaddingFeatures, TightFeatures
from facepad.experts.method import Method
from facepad.params.schema import BoxView, Input, Train
from facepad.params.types import BackboneName, Fraction


class Compact(Expert):
    """Like `foundation`, it has one head for a face with its surroundings, and one for a tight crop."""

    USES_TRAIN_PARAMS: ClassVar[bool] = False

    face_backbone: BackboneName = "mobilenetv3_small_100.lamb_in1k"
    context_backbone: BackboneName = "mobilenetv4_conv_small.e2400_r224_in1k"
    """Two unlike backbones erred less than one on both views."""
    depths: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.6, 0.8, 1.0], min_length=1)
    """Where each is read, as fractions of its stages."""
    face_size: int = Field(default=128, ge=32, le=1024)
    """Pixels a side."""
    context_size: int = Field(default=160, ge=32, le=1024)
    """The same of the wider view."""
    max_rows: int = Field(default=8, ge=1)
    """The most frames of a video that are described."""
    teacher: str = "foundation"
    """Any expert that scores stills. An export does not contain it."""
    teacher_weight: float = Field(default=0.5, ge=0, le=1)
    """The teacher's share of each training target. The label has the rest."""
    penalty: float = Field(default=0.1, gt=0)
    """Of the ridge regression, for features of unit length."""
    tight_beyond: Fraction = 0.72
    """With more of its context outside the picture, a sample goes to the head of tight crops."""
    threshold: Fraction | None = 0.5
    """The least score that is accepted, in place of dev's EER point; that point if null."""
    _teacher: Expert

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold

    @property
    def builds_on(self) -> list[str]:
        return [self.teacher]

    def joined(self, experts: dict[str, Method]) -> Self:
        teacher = experts[self.teacher]
        if not isinstance(teacher, Expert) or teacher.NEEDS_MOTION or not teacher.reads:
            raise ValueError(f"teacher: {self.teacher} cannot score the stills and frames that it would teach")
        joined = self.model_copy()
        joined._teacher = teacher
        return joined

    @property
    def reads(self) -> tuple[Input, ...]:
        """In `foundation`'s order, and then its teacher's."""
        face = BoxView(size=self.face_size, margin=1.15, aligned=False, stride=1)
        context = BoxView(size=self.context_size, margin=2.5, aligned=False, stride=1)
        shared: dict[str, Any] = {"depths": tuple(self.depths), "every": 1, "max_rows": self.max_rows}
        return (
            FrozenFeatures(view=face, backbone=self.face_backbone, **shared),
            FrozenFeatures(view=context, backbone=self.context_backbone, **shared),
            TightFeatures(view=face, backbone=self.face_backbone, **shared),
            PaddingFeatures(view=context),
            *self._teacher.reads,
        )

    @property
    def reads_to_fit(self) -> tuple[Input, ...]:
        _, _, tight, _, *taught = self.reads
        return (tight, *taught)

    def can_score(self, frames: list[int]) -> bool:
        return frames[0] > 0

    def fit(self, context: FitContext) -> Model:
        from facepad.experts.compact.model import fit_student

        scorer = self._teacher.scorer(context.branches[self.teacher], Train(accelerator="cpu"))
        return fit_student(context.train, scorer, self.teacher_weight, self.penalty, context.seed)

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.foundation.heads import Heads

        return Heads(model, self.tight_beyond)

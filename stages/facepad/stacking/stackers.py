"""`stack` and `and_rule`: level 1 of deep stack generalization (Ning et al., 2018, section 3.1.2)."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from pydantic import Field

from facepad.experts.method import Method
from facepad.params.types import Names

if TYPE_CHECKING:
    import numpy as np

    from facepad.experts.outputs import Outputs

    Floats = np.typing.NDArray[np.float64]

Model = dict[str, Any]


class Stacker(Method):
    experts: Names = Field(default=["photo_expert", "video_expert"])
    """Any level-0 methods."""

    @property
    def builds_on(self) -> list[str]:
        return self.experts

    @abstractmethod
    def fit(self, outputs: dict[str, "Outputs"], holdout: dict[str, bool]) -> Model:
        """`holdout` says, by sha256, which of its videos are bona fide. No other label is given."""

    @abstractmethod
    def combine(self, model: Model, scores: dict[str, "Floats"]) -> "Floats":
        """The scores of videos, or of frames, from each expert's."""


class Stack(Stacker):
    """One least-squares regression a class on the experts' softmax outputs, without an intercept."""

    non_negative: bool = False
    """Keep the coefficients at 0 or above."""

    def fit(self, outputs: dict[str, "Outputs"], holdout: dict[str, bool]) -> Model:
        from facepad.stacking.regression import fit_regressions

        return fit_regressions(outputs, holdout, self.non_negative)

    def combine(self, model: Model, scores: dict[str, "Floats"]) -> "Floats":
        """LR(bona fide) − LR(attack). It is linear, so this is also the mean over the video's frames."""

        def regression(target: str) -> Any:
            weights = model["coefficients"][target]
            return sum(weights[e]["attack"] * (1 - p) + weights[e]["bona_fide"] * p for e, p in scores.items())

        return regression("bona_fide") - regression("attack")


class AndRule(Stacker):
    """Accepts only what every expert accepts, which leaves nothing to fit."""

    def fit(self, outputs: dict[str, "Outputs"], holdout: dict[str, bool]) -> Model:
        return {}

    def combine(self, model: Model, scores: dict[str, "Floats"]) -> "Floats":
        import numpy as np

        return np.min(list(scores.values()), axis=0)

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

    def used(self, model: Model, experts: list[str]) -> list[str]:
        """Those that it combines when only these could score a video. None if it cannot score it."""
        return experts if set(experts) == set(model["experts"]) else []

    @abstractmethod
    def shares(self, model: Model, scores: dict[str, "Floats"]) -> dict[str, "Floats"]:
        """What each expert adds to the scores of videos, or of frames."""

    def combine(self, model: Model, scores: dict[str, "Floats"]) -> "Floats":
        first, *others = self.shares(model, scores).values()
        return sum(others, first)


class Stack(Stacker):
    """One least-squares regression a class on the experts' softmax outputs, without an intercept."""

    non_negative: bool = False
    """Keep the coefficients at 0 or above."""

    def fit(self, outputs: dict[str, "Outputs"], holdout: dict[str, bool]) -> Model:
        from facepad.stacking.regression import fit_regressions

        return fit_regressions(outputs, holdout, self.non_negative)

    def shares(self, model: Model, scores: dict[str, "Floats"]) -> dict[str, "Floats"]:
        """Of LR(bona fide) − LR(attack). That is linear, so a video's is also the mean over its frames."""

        def term(target: str, expert: str) -> "Floats":
            weights = model["coefficients"][target][expert]
            return weights["attack"] * (1 - scores[expert]) + weights["bona_fide"] * scores[expert]

        return {expert: term("bona_fide", expert) - term("attack", expert) for expert in scores}


class AndRule(Stacker):
    """Accepts only what every expert accepts, which leaves nothing to fit."""

    def fit(self, outputs: dict[str, "Outputs"], holdout: dict[str, bool]) -> Model:
        return {}

    def shares(self, model: Model, scores: dict[str, "Floats"]) -> dict[str, "Floats"]:
        """The lowest score is the whole."""
        import numpy as np

        lowest = np.argmin(list(scores.values()), axis=0)
        return {expert: each * (lowest == index) for index, (expert, each) in enumerate(scores.items())}

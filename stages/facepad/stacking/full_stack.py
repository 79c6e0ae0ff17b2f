"""`full_stack`: level 1 over any experts, fitted on out-of-fold scores."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from facepad.datasets.videos import Splits
from facepad.params.types import Fraction, Names
from facepad.stacking.folds import InnerFold, inner_folds
from facepad.stacking.stackers import Model, Stacker, Weights

if TYPE_CHECKING:
    from facepad.experts.outputs import Outputs
    from facepad.stacking.stackers import Floats

# There is a regression for every subset of them.
MAX_EXPERTS = 8


class FullStack(Stacker):
    """A logistic regression on each expert's evidence for and against, with no weight below 0."""

    NEEDS_HOLDOUT = False

    experts: Names = Field(default=["foundation"])
    """No other has been shown to help `foundation` on real cameras left out of training."""
    folds: int = Field(default=4, ge=2, le=20)
    """Each expert is fitted once without each fold, and once on all of train and holdout."""
    by_source: bool = True
    """Whether a fold also leaves out a source: a dataset if there are several, else a domain."""
    penalty: float = Field(default=2.0, gt=0)
    """How strongly the weights are drawn towards a plain mean of the experts, in videos' worth."""
    doubt: float = Field(default=0.01, gt=0, lt=0.5)
    """No expert is believed beyond this probability of being wrong, so that a sure one can be outvoted."""
    intercept: bool = False
    """Whether the folds may shift the score. Without it, experts that are all undecided give a half."""
    threshold: Fraction | None = 0.5
    """The least score that is accepted, in place of dev's EER point; that point if null."""

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold

    @model_validator(mode="after")
    def _few_experts(self) -> Self:
        if len(self.experts) > MAX_EXPERTS:
            raise ValueError(f"it takes at most {MAX_EXPERTS} experts")
        return self

    def inner_folds(self, splits: Splits, seed: int) -> list[InnerFold]:
        return inner_folds(splits, self.folds, self.by_source, seed)

    def fit(self, outputs: dict[str, Outputs], holdout: dict[str, bool]) -> Model:
        from facepad.stacking.regression import fit_subsets

        scores = {name: each.by_video() for name, each in outputs.items()}
        return {"regressions": fit_subsets(scores, holdout, self.penalty, self.doubt, self.intercept)}

    def _regression(self, model: Model, experts: list[str]) -> dict[str, Any] | None:
        return next((each for each in model["regressions"] if set(each["weights"]) <= set(experts)), None)

    def used(self, model: Model, experts: list[str]) -> list[str]:
        regression = self._regression(model, experts)
        return list(regression["weights"]) if regression else []

    def shares(self, model: Model, scores: dict[str, Floats]) -> dict[str, Floats]:
        """What each expert adds to the log-odds, with an equal part of the intercept."""
        from facepad.stacking.regression import evidence

        regression = self._regression(model, list(scores))
        assert regression
        weights, offset = regression["weights"], regression["intercept"] / len(regression["weights"])
        return {name: evidence(scores[name], self.doubt) @ pair + offset for name, pair in weights.items()}

    def combine(self, model: Model, scores: dict[str, Floats]) -> Floats:
        """The probability of bona fide, were both classes equally common."""
        import numpy as np

        return 1 / (1 + np.exp(-super().combine(model, scores)))

    def describe_weights(self, models: list[Model], needing_motion: set[str]) -> Weights:
        video = models[0]["regressions"][0]["weights"]
        still = self._regression(models[0], [name for name in video if name not in needing_motion]) or {"weights": {}}
        rows = {
            name: ["{:.2f}, {:.2f}".format(*its[name]) if name in its else "n/a" for its in (video, still["weights"])]
            for name in video
        }
        note = (
            "An expert's log-odds are multiplied by about the first weight when it says attack, "
            "and by the second when it says bona fide."
        )
        return Weights("Out-of-fold weights", note, {"For a video": "", "For a still": ""}, rows, {})

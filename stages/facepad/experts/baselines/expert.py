"""An expert made of stored features and a small classifier."""

from typing import Any

from pydantic import Field

from facepad.experts.baselines.classifiers import Classifier
from facepad.experts.expert import Expert, Lesson, Model, Scorer
from facepad.features.features import Features
from facepad.params.schema import Train

FEW_ROWS: dict[str, Any] = {"features": {"max_rows": 8}, "rows_per_video": 4, "rows_per_fit": 2000}
"""A quick recipe for an expert on `CropFeatures`."""


class RowsExpert(Expert):
    """Classifies the rows of all the features that it reads, side by side. They must be of the same frames.

    If its `group` tells attacks apart, each group gets its own classifier and the lowest decision counts.
    """

    classifier: Classifier
    """What learns from the measurements."""
    rows_per_video: int = Field(default=8, ge=1)
    """The most rows of one video that fitting uses. Scoring uses all."""
    rows_per_fit: int = Field(default=6000, ge=4)
    """The most rows of train, and of dev, that fitting uses. An SVM's memory grows with the square."""

    def fit(self, lesson: Lesson) -> Model:
        from facepad.experts.baselines.fitting import fit

        return fit(self.classifier, lesson, self.rows_per_video, self.rows_per_fit).save()

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.baselines.fitted import Fitted

        return Fitted.load(model).score


class FeatureExpert(RowsExpert):
    """A subclass gives `features` and `classifier` a type and a default, and needs nothing else."""

    features: Features
    """What is measured of each video."""

    @property
    def reads(self) -> tuple[Features]:
        return (self.features,)

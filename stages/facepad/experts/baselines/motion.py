"""`motion`: whether the face moves with its background (Anjos and Marcel, 2011)."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Mlp
from facepad.experts.baselines.expert import FeatureExpert
from facepad.features.motion import FrameDifferences


class Motion(FeatureExpert):
    NEEDS_MOTION: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {"features": {"max_rows": 8}, "rows_per_fit": 2000}

    features: FrameDifferences = FrameDifferences()
    """Statistics of the change between whole frames, inside and outside the face's box."""
    classifier: Mlp = Mlp()
    """A perceptron with one small hidden layer."""

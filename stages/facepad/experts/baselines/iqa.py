"""`iqa`: general image quality assessment (Galbally and Marcel, 2014). The measures are reconstructed."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Lda
from facepad.experts.baselines.expert import FEW_ROWS, FeatureExpert
from facepad.features.iqa import Qualities


class Iqa(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = FEW_ROWS

    features: Qualities = Qualities()
    """Fourteen measures of the grey face against its own blur."""
    classifier: Lda = Lda()
    """Linear discriminant analysis."""

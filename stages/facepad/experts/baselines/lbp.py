"""`lbp` (Chingovska et al., 2012), `ms_lbp` (Määttä et al., 2011) and `color_lbp` (Boulkenafet et al., 2015)."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FeatureExpert
from facepad.features.lbp import ColourPatterns, GreyPatterns, MultiScalePatterns


class PatternExpert(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = {"features": {"max_rows": 8}, "rows_per_video": 4, "rows_per_fit": 2000}

    classifier: Svm = Svm()
    """An SVM with an RBF kernel."""


class Lbp(PatternExpert):
    features: GreyPatterns = GreyPatterns()
    """Uniform patterns of the grey face."""


class MsLbp(PatternExpert):
    features: MultiScalePatterns = MultiScalePatterns()
    """Uniform patterns of the grey face at three scales, the finest in nine blocks."""


class ColorLbp(PatternExpert):
    features: ColourPatterns = ColourPatterns()
    """Uniform patterns of each channel of HSV and YCbCr."""

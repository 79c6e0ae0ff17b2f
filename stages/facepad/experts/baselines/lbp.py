"""`lbp` (Chingovska et al., 2012), `ms_lbp` (Määttä et al., 2011) and `color_lbp` (Boulkenafet et al., 2015)."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FEW_ROWS, FeatureExpert
from facepad.features.lbp import ColourPatterns, GreyPatterns, MultiScalePatterns


class PatternExpert(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = FEW_ROWS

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

"""`lbp_top`: dynamic texture (de Freitas Pereira et al., 2012). The window's length is reconstructed."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FeatureExpert
from facepad.features.lbp_top import VolumePatterns


class LbpTop(FeatureExpert):
    NEEDS_MOTION: ClassVar[bool] = True
    QUICK: ClassVar[dict[str, Any]] = {"features": {"view": {"stride": 3}, "max_rows": 4}, "rows_per_fit": 2000}

    features: VolumePatterns = VolumePatterns()
    """Uniform patterns on the XY, XT and YT planes of the grey face."""
    classifier: Svm = Svm()
    """An SVM with an RBF kernel."""

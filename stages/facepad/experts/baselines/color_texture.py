"""`color_texture`: colour texture analysis (Boulkenafet et al., 2016), the "CT" of GAIN's table."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FeatureExpert
from facepad.features.color_texture import ColourTextures


class ColorTexture(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = {"features": {"max_rows": 2}, "rows_per_fit": 2000}

    features: ColourTextures = ColourTextures()
    """CoALBP and LPQ of each channel of HSV and YCbCr."""
    classifier: Svm = Svm(kernel="linear")
    """A linear SVM."""

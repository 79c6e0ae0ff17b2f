"""`sbiqf`: shearlet-based image quality (Feng et al., 2016). The pooling and the network are reconstructed."""

from typing import Any, ClassVar

from facepad.experts.baselines.classifiers import Autoencoder
from facepad.experts.baselines.expert import FEW_ROWS, FeatureExpert
from facepad.features.sbiqf import Shearlets


class Sbiqf(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = FEW_ROWS | {
        "features": {"view": {"size": 128}, "max_rows": 4},
        "classifier": {"iterations": 100},
    }

    features: Shearlets = Shearlets()
    """Pooled shearlet magnitudes of the grey face."""
    classifier: Autoencoder = Autoencoder()
    """An autoencoder under a softmax."""

"""`ida`: image distortion analysis (Wen et al., 2015). The specular part and the fusion are reconstructed."""

from typing import Any, ClassVar

from pydantic import Field

from facepad.datasets.videos import Video
from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FEW_ROWS, FeatureExpert
from facepad.features.ida import Distortions
from facepad.params.types import AttackTypes


class Ida(FeatureExpert):
    QUICK: ClassVar[dict[str, Any]] = FEW_ROWS

    features: Distortions = Distortions()
    """Specular reflection, colour moments, colour diversity and blur."""
    classifier: Svm = Svm()
    """One SVM for each family of attacks; the lowest decision counts."""
    photo_family: AttackTypes = Field(default=["print", "cut_print", "screen_photo"])
    """The attack types that share one SVM. Every other type has its own."""

    def group(self, video: Video, domain: str) -> str:
        return self.photo_family[0] if video.attack in self.photo_family else video.attack

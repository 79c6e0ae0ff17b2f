"""`shortcut`: a control that sees no pixel. Where it does well, a dataset gives its labels away."""

from pathlib import Path
from typing import TYPE_CHECKING

from facepad.errors import FacepadError
from facepad.experts.baselines.classifiers import Svm
from facepad.experts.baselines.expert import FeatureExpert
from facepad.features.features import Rows, VideoFeatures

if TYPE_CHECKING:
    from facepad.faces.tracks import Track


class FileFeatures(VideoFeatures):
    """One row for a sample with a face: the properties of its file, and the face's size and place."""

    OUTLINE_ONLY = True

    def compute(self, video: Path, track: Track) -> Rows:
        from facepad.features.measures import files

        if not isinstance(video, Path):
            raise FacepadError("is no file, and `shortcut` sees only a file's properties")
        if frames := track.frames.tolist() or list(track.boxes):
            yield frames[0], files.describe(video, track)


class Shortcut(FeatureExpert):
    """A classifier of file properties alone. Every experiment has its row."""

    features: FileFeatures = FileFeatures()
    """File type, size, resolution, length, frame rate, compression tables, and the face's size and place."""
    classifier: Svm = Svm(kernel="both")
    """An SVM. A linear kernel finds one telling property among many, and an RBF one a telling range of values."""

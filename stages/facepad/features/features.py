"""The two kinds of features: of a view's crops, and of whole frames."""

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facepad.params.schema import View
from facepad.params.section import Section
from facepad.store.keys import digest

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from facepad.faces.crops import Crops
    from facepad.faces.tracks import Track

Rows = Iterable[tuple[int, "NDArray[Any]"]]
"""Arrays of one shape, each under the frame that it describes or starts at. None at all is a failure to acquire."""


class Features(Section):
    """Its fields, and the code of its module, decide the result."""

    @property
    def name(self) -> str:
        return f"{type(self).__name__}-{digest(type(self).__module__, self)[:8]}"

    @property
    def pretrained(self) -> str | None:
        """The timm model that computes them."""
        return None


class ViewFeatures(Features):
    view: View

    @abstractmethod
    def compute(self, crops: "Crops") -> Rows: ...


class VideoFeatures(Features):
    @abstractmethod
    def compute(self, video: Path, track: "Track") -> Rows: ...

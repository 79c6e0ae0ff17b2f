"""The two kinds of features: of a view's crops, and of whole frames."""

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from facepad.params.schema import BoxView, Input, View
from facepad.store.keys import digest

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from facepad.faces.crops import Crops
    from facepad.faces.tracks import Track

Rows = Iterable[tuple[int, "NDArray[Any]"]]
"""Arrays of one shape, each under the frame that it describes or starts at. None at all is a failure to acquire."""


class Features(Input):
    """Rows of numbers for each video. A subclass's fields and code decide them."""

    @property
    def name(self) -> str:
        return f"{type(self).__name__}-{digest(type(self).__module__, self)[:8]}"


class ViewFeatures(Features):
    """Features of a view's crops."""

    view: View

    @property
    def name(self) -> str:
        """A view's settings alone do not tell whether it is cut by boxes."""
        return "boxed-" * isinstance(self.view, BoxView) + super().name

    @abstractmethod
    def compute(self, crops: Crops) -> Rows: ...


class VideoFeatures(Features):
    """Features of whole frames."""

    OUTLINE_ONLY: ClassVar[bool] = False
    """Whether the track has only `faces.alignment.outline`'s 36 points of each frame's 468, to save memory."""

    @abstractmethod
    def compute(self, video: Path, track: Track) -> Rows: ...

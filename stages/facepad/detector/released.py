"""Settings that were added after a release, with the value that was in effect before they existed."""

from typing import Any

from facepad.params.section import Section
from facepad.training.config import Augment

ADDED: dict[str, dict[str, Any]] = {
    "Extract": {"boxes": False},
    "Align": {"padding": "edge"},
    "View": {"eye_distance": None, "eye_height": 0.25},
    "TrainingConfig": {"augment": Augment().model_dump()},
    "RowsExpert": {"standardise": True, "dev_offset": True},
    "Foundation": {"threshold": None, "tight_beyond": None},
    "FullStack": {"intercept": True, "threshold": None},
}
"""By the name of the class that has the field. An export that lacks the setting gets this value, not the default."""


def with_added(section: Section, stored: dict[str, Any]) -> dict[str, Any]:
    """An export's settings of this section and of those inside it, completed from `ADDED`."""
    added = {name: value for kind in type(section).__mro__ for name, value in ADDED.get(kind.__name__, {}).items()}
    inner = {
        name: with_added(value, stored[name])
        for name, value in section
        if isinstance(value, Section) and isinstance(stored.get(name), dict)
    }
    return added | stored | inner

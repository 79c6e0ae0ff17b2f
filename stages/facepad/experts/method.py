"""What every method has: its paper's settings as defaults, and a quick recipe that departs from them."""

from typing import Any, ClassVar, Self

from facepad.params.schema import Recipe
from facepad.params.section import Section, flatten


class Method(Section):
    """A method's settings, as fields, and its behaviour."""

    DEPARTURES: ClassVar[dict[str, str]] = {}
    """Where it differs from its paper whatever its settings, or had to guess."""
    QUICK: ClassVar[dict[str, Any]] = {}
    """What the quick recipe changes."""

    @classmethod
    def resolve(cls, name: str, recipe: Recipe, given: dict[str, Any] | None) -> Self:
        """The paper's settings, under the recipe's, under those given in params.yaml."""
        settings = cls._defaults()
        for layer in (cls.QUICK if recipe == "quick" else {}, given or {}):
            settings = _merged(settings, layer)
        return cls.parse(settings, "methods", name)

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """The settings that have a default."""
        return cls.model_construct().model_dump()

    def check(self) -> None:
        """Raises ValueError if its settings do not go together, now that it has joined what it builds on."""

    @property
    def further_code(self) -> list[str]:
        """The dotted names of code that it runs and its class does not name. That belongs in its keys too."""
        return []

    @property
    def builds_on(self) -> list[str]:
        """The experts that are fitted before it."""
        return []

    @property
    def fixed_threshold(self) -> float | None:
        """Its own threshold, which takes the place of dev's EER point."""
        return None

    def joined(self, experts: dict[str, Method]) -> Self:
        """A copy that knows those experts' settings. Raises ValueError if one does not suit it."""
        return self

    def departures(self) -> dict[str, Any]:
        """Where it is not its paper's: what it declares, then the settings that were changed."""
        paper = flatten(self._defaults())
        changed = {name: value for name, value in flatten(self.model_dump()).items() if value != paper.get(name)}
        return self.DEPARTURES | changed


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {name: _merged(base.get(name), value) for name, value in changes.items()}

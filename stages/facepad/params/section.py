"""The strict base of every params section, and the messages that it gives."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from facepad.errors import FacepadError, unknown


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            strays = [unknown("key", key, cls.model_fields) for key in given if key not in cls.model_fields]
            if strays:
                raise ValueError("; ".join(strays))
            paths = [key for key in given if cls.model_fields[key].annotation in (Path, Path | None)]
            given = given | {key: Path(given[key]).expanduser() for key in paths if isinstance(given[key], str)}
        # YAML reads a heading with nothing under it as null.
        return {} if given is None else given

    @classmethod
    def parse(cls, given: Any, *where: str, source: str = "params.yaml") -> Self:
        """Validates `given`, which `source` holds under the keys `where`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            lines = []
            for fault in error.errors():
                place = ".".join(str(key) for key in (*where, *fault["loc"]) if key != "[key]")
                message = fault["msg"].removeprefix("Value error, ")
                if fault["type"] not in ("value_error", "missing"):
                    message += f", not {fault['input']!r}"
                lines.append(": ".join(filter(None, [source, place, message])))
            raise FacepadError("\n".join(lines)) from None


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted names."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat

"""The kinds of value that several sections share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from facepad.datasets.attacks import attack_type

MOVEMENT_SUFFIX = ".movement"


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,119}", name) or name.endswith(MOVEMENT_SUFFIX):
        raise ValueError(
            f"{name!r} cannot be a name: use up to 120 letters, digits and _ . + -, "
            f"starting with a letter or digit and not ending in '{MOVEMENT_SUFFIX}'"
        )
    return name


def distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError(f"{values} lists something twice")
    return values


_ONE_OR_MANY = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)

Name = Annotated[str, AfterValidator(_plain_name)]
Names = Annotated[list[str], Field(min_length=1), _ONE_OR_MANY, AfterValidator(distinct)]
AttackType = Annotated[str, AfterValidator(attack_type)]
# Two names of one attack type are no mistake.
AttackList = Annotated[list[AttackType], AfterValidator(lambda types: list(dict.fromkeys(types)))]
AttackTypes = Annotated[AttackList, Field(min_length=1), _ONE_OR_MANY]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Seeds = Annotated[list[Seed], Field(min_length=1), _ONE_OR_MANY, AfterValidator(distinct)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
BackboneName = Annotated[str, Field(pattern=r"^((hf-hub:)?\w[\w.-]*/)?\w[\w.-]*(@.+)?$")]

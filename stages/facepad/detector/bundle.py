"""An export's folder, and the description in it. Neither is trusted: no name in them may lead outside the folder."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator

from facepad.datasets.videos import Task
from facepad.detector.released import with_added
from facepad.errors import FacepadError, refuse
from facepad.experts.custom.config import EXPORTED_MODULE
from facepad.experts.expert import Expert, Model
from facepad.experts.method import Method
from facepad.methods import KINDS, resolve
from facepad.params.schema import Align, Extract, Flow
from facepad.params.section import Section
from facepad.params.types import BackboneName, Name
from facepad.store.backbones import file_name, is_repository
from facepad.store.files import read_json, write_json
from facepad.store.hashes import sha256

FORMAT = 1
DESCRIPTION = "detector.json"
LINEAGE = "lineage.json"
REQUIREMENTS = "requirements.txt"
CARD = "README.md"
FACE_MODELS = "face_models"
MODELS = "models"
BACKBONES = "backbones"
PREPROCESSING: dict[str, type[Section]] = {"extract": Extract, "align": Align, "flow": Flow}


class Bundle(Section):
    """What `detector.json` holds."""

    format: int = FORMAT
    method: Name
    task: Task
    threshold: float
    methods: dict[Name, dict[str, Any]]
    """The `kind` and every setting of the method, and of those that it builds on."""
    files: dict[Name, dict[str, str]]
    """For the method and any experts that it stacks, the sha256 of each file."""
    backbones: dict[BackboneName, str] = Field(default={})
    """The sha256 of each pretrained model that computes features."""
    onnx: Literal["fp32", "int8"] | None = None
    """Set if its networks are ONNX graphs."""
    extractors: dict[Name, str] = Field(default={})
    """The sha256 of each graph that then stands in for a backbone."""
    extract: Extract
    align: Align
    flow: Flow

    @field_validator(*PREPROCESSING, mode="before")
    @classmethod
    def _as_exported(cls, given: Any, field: ValidationInfo) -> Any:
        return with_added(PREPROCESSING[str(field.field_name)](), given) if isinstance(given, dict) else given

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = inside(folder, DESCRIPTION)
        if not path.is_file():
            raise FacepadError(f"{folder} has no {DESCRIPTION}: give a folder that `facepad export` wrote")
        try:
            given = read_json(path)
            newer = given["format"] > FORMAT
        except ValueError, LookupError, TypeError:
            raise FacepadError(f"{path} is damaged: copy or export it again") from None
        if newer:
            raise FacepadError(f"{folder} has format {given['format']}, and this facepad reads {FORMAT}: upgrade it")
        return cls.parse(given, source=str(path))

    @property
    def foreign_kinds(self) -> list[str]:
        """The classes that it names and that are not facepad's."""
        kinds = {str(settings.get("kind", name)) for name, settings in self.methods.items()}
        return sorted(kinds - {*KINDS, EXPORTED_MODULE})

    def resolve_methods(self, folder: Path, allow: Collection[str] = ()) -> dict[str, Method]:
        """Its methods, with the settings that they were exported with. Only the kinds in `allow` are imported."""
        refuse(
            f"{folder} needs code that is not facepad's, and nothing was imported. If you trust these, install them "
            "and name each with `--allow KIND`, or `allow=[KIND]` in Python:",
            [kind for kind in self.foreign_kinds if kind not in allow],
        )
        for kind in self.foreign_kinds:
            _require_installed_elsewhere(kind, folder)
        try:
            methods = resolve(self.methods, "paper")
            methods = resolve({name: with_added(methods[name], its) for name, its in self.methods.items()}, "paper")
        except FacepadError as error:
            raise FacepadError(str(error).replace("params.yaml", str(folder / DESCRIPTION))) from None
        refuse(f"{folder / DESCRIPTION} lacks the settings of:", sorted({*methods, *self.files} - set(self.methods)))
        return methods

    def save(self, folder: Path) -> None:
        """Writes `detector.json`. Without ONNX it has only the keys that every version knows."""
        write_json(folder / DESCRIPTION, self.model_dump(exclude=None if self.onnx else {"onnx", "extractors"}))

    def model(self, folder: Path, name: str) -> Model:
        paths = {file: inside(folder, MODELS, name, file) for file in self.files[name]}
        for file, path in paths.items():
            require_content(path, self.files[name][file])
        return {file: path.read_bytes() for file, path in paths.items()}

    def check_weights(self, folder: Path) -> None:
        """Checks the backbones, and that no pretrained file is a link to the outside, or a pipe or a device."""
        for part in (FACE_MODELS, BACKBONES):
            files = [inside(folder, part, path.name) for path in inside(folder, part).glob("*")]
            refuse("These are not ordinary files:", [str(path) for path in files if not path.is_file()])
        for name, expected in self.backbones.items():
            require_content(folder / BACKBONES / file_name(name), expected)

    def copy_files(self, folder: Path, to: Path) -> None:
        """Copies its models and pretrained weights into another export, and nothing else that lies in the folder."""
        places: list[tuple[str, ...]] = [(MODELS, name, file) for name, files in self.files.items() for file in files]
        places += [(part, path.name) for part in (FACE_MODELS, BACKBONES) for path in inside(folder, part).glob("*")]
        places += [(REQUIREMENTS,)] if inside(folder, REQUIREMENTS).is_file() else []
        for place in places:
            inside(to, *place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(inside(folder, *place), inside(to, *place))


def repositories_of(methods: Iterable[Method]) -> list[str]:
    """The backbones from Hugging Face, which cannot be built without their `config.json`."""
    names = (method.pretrained for method in methods if isinstance(method, Expert))
    return [name for name in names if name and is_repository(name)]


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` only once it is whole."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise FacepadError(f"{out} exists, and nothing was changed: choose a new folder")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent) as scratch:
        (folder := Path(scratch, "export")).mkdir()
        yield folder
        folder.replace(out)


def inside(folder: Path, *names: str) -> Path:
    """The path that these names give in the folder. One that leaves it, by `..`, from the root or by a link, fails."""
    path = folder.joinpath(*names)
    try:
        contained = path.resolve().is_relative_to(folder.resolve())
    except RuntimeError, ValueError:  # A loop of links, or a null byte.
        contained = False
    if not contained:
        raise FacepadError(f"{'/'.join(names)!r} leads outside {folder}: an export may only use its own files")
    return path


def require_content(path: Path, expected: str) -> None:
    if not path.is_file() or sha256(path) != expected:
        raise FacepadError(f"{path} is missing or damaged: copy or export it again")


def _require_installed_elsewhere(kind: str, folder: Path) -> None:
    """Refuses a module that Python would take from the export, as it does when that is the working directory."""
    module = kind.partition(":")[0]
    package = module.partition(".")[0]
    if spec := package and find_spec(package):
        places = [Path(each).resolve() for each in spec.submodule_search_locations or filter(None, [spec.origin])]
        # A package may keep the export among its own data, but `export.module` would still come from inside it.
        places += [place.joinpath(*module.split(".")[1:]) for place in places]
        if any(place.is_relative_to(folder.resolve()) for place in places):
            raise FacepadError(f"{kind} would be imported from inside {folder}: install it, and run from elsewhere")

"""Every section of params.yaml with its defaults. Each method's own settings are in its module."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from facepad.errors import FacepadError, unknown
from facepad.params.protocols import Protocol, by_name
from facepad.params.section import Section
from facepad.params.types import AttackType, AttackTypes, Name, Seed, Seeds, Share, distinct

Kind = Literal[
    "manifest", "casia_fasd", "replay_attack", "msu_mfsd", "oulu_npu", "replay_mobile", "siw", "rose_youtu", "demo"
]
Recipe = Literal["quick", "paper"]
Criterion = Literal["eer", "min_hter", "pooled_apcer", "apcer"]


class Dataset(Section):
    kind: Kind = "manifest"
    path: str | None = None
    simulated: bool = False
    """Marks simulated videos that carry no mark of their own."""

    @model_validator(mode="after")
    def _path_suits_kind(self) -> Self:
        if self.kind == "demo" and self.path is not None:
            raise ValueError("the demo makes its own videos and takes no path")
        if self.kind != "demo" and not self.path:
            raise ValueError("give the dataset's path")
        return self


class Filming(Section):
    """How simulated clips are filmed."""

    seconds: float = Field(default=2.0, ge=0.5, le=20)
    fps: int = Field(default=15, ge=5, le=60)
    domains: int = Field(default=4, ge=1, le=4)
    seed: Seed = 0


class Demo(Filming):
    subjects: int = Field(default=32, ge=4, le=1000)
    domains: int = Field(default=1, ge=1, le=4)


class Splits(Section):
    """Shares of a dataset's subjects, for the splits that it does not define itself."""

    seed: Seed = 0
    holdout: Share = 0.15
    dev: Share = 0.15
    test: Share = 0.25

    @model_validator(mode="after")
    def _leaves_train(self) -> Self:
        if self.holdout + self.dev + self.test >= 1:
            raise ValueError("holdout, dev and test leave nothing for train: they must add up to under 1")
        return self


class Movement(Section):
    """The movement task: attack types that move like a bona fide face, and those that do not."""

    normal: list[AttackType] = Field(default=["replay"])
    abnormal: AttackTypes = Field(default=["print", "screen_photo", "mask"])

    @model_validator(mode="after")
    def _disjoint(self) -> Self:
        distinct(self.normal + self.abnormal)
        return self


class Extract(Section):
    """A track starts where detector and mesh both reach their `min_`, and one of them its `sure_`.

    Presence is the mesh's logit that it sees a face: about 20 or more for a clear, upright one.
    """

    detector: Literal["blazeface", "mtcnn", "viola_jones"] = "blazeface"
    min_detection: Share = 0.5
    sure_detection: Share = 0.8
    min_presence: float = 0.0
    sure_presence: float = 8.0


class Align(Section):
    smoothing: float = Field(default=0.1, ge=0, le=10)


class View(Section):
    """A way to cut a face: `size` pixels square, every `stride`-th frame at a nominal 30 fps."""

    size: int = Field(ge=32, le=1024)
    margin: float = Field(ge=0.5, le=5)
    aligned: bool
    stride: int = Field(ge=1, le=300)

    @property
    def name(self) -> str:
        return f"{'aligned' if self.aligned else 'box'}-{self.size}px-x{self.margin}-every{self.stride}"


class FlowView(Section):
    """Flow between the frames of a view, resized to `size` pixels square."""

    view: View
    size: int

    @property
    def name(self) -> str:
        return f"flow-{self.size}px-{self.view.name}"


class Flow(Section):
    alpha: float = Field(default=0.012, gt=0)
    ratio: float = Field(default=0.75, ge=0.4, le=0.98)
    min_width: int = Field(default=20, ge=1)
    n_outer: int = Field(default=7, ge=1)
    n_inner: int = Field(default=1, ge=1)
    n_sor: int = Field(default=30, ge=1)


class Train(Section):
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"


class Evaluate(Section):
    criterion: Criterion = "eer"
    apcer: Share = 0.01
    resamples: int = Field(default=1000, ge=100, le=100_000)


class Gate(Section):
    """What fails `facepad gate`."""

    metric: Literal["hter", "acer", "eer", "auc"] = "hter"
    margin: float = Field(default=0.02, ge=0, lt=1)
    """By how much a row may get worse, as a fraction."""


class Publish(Section):
    experiment: str = Field(default="facepad", min_length=1)


class Params(Section):
    datasets: dict[Name, Dataset] = Field(min_length=1)
    protocols: dict[Name, Protocol] = Field(min_length=1)
    recipe: Recipe = "paper"
    methods: dict[Name, dict[str, Any] | None] = Field(min_length=1)
    seeds: Seeds = Field(default=[0])
    exclude: list[str] = Field(default=[])
    simulate: Demo = Field(default_factory=Demo)
    splits: Splits = Field(default_factory=Splits)
    movement: Movement = Field(default_factory=Movement)
    extract: Extract = Field(default_factory=Extract)
    align: Align = Field(default_factory=Align)
    flow: Flow = Field(default_factory=Flow)
    train: Train = Field(default_factory=Train)
    evaluate: Evaluate = Field(default_factory=Evaluate)
    gate: Gate = Field(default_factory=Gate)
    publish: Publish = Field(default_factory=Publish)

    @field_validator("protocols", mode="before")
    @classmethod
    def _written_out(cls, given: Any, checked: ValidationInfo) -> Any:
        if "datasets" not in checked.data:
            raise ValueError("cannot be checked until datasets is right")
        kinds = {name: dataset.kind for name, dataset in checked.data["datasets"].items()}
        protocols: dict[Any, Any] = {}
        for entry in given if isinstance(given, list) else [given]:
            for name, protocol in entry.items() if isinstance(entry, dict) else [(entry, None)]:
                written = {name: protocol} if protocol else by_name(str(name), kinds)
                distinct([*protocols, *written])
                protocols |= written
        return protocols

    @field_validator("methods", mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            return dict.fromkeys(given)
        return given

    @field_validator("exclude", mode="before")
    @classmethod
    def _nothing_listed(cls, given: Any) -> Any:
        return [] if given is None else given

    @model_validator(mode="after")
    def _protocols_name_datasets(self) -> Self:
        for name, protocol in self.protocols.items():
            for dataset in protocol.train + protocol.test:
                if dataset not in self.datasets:
                    raise ValueError(f"protocols.{name}: {unknown('dataset', dataset, self.datasets)}")
        return self

    @property
    def used_datasets(self) -> dict[str, Dataset]:
        used = {name for protocol in self.protocols.values() for name in protocol.train + protocol.test}
        return {name: self.datasets[name] for name in sorted(used)}


def load_params(path: Path) -> Params:
    try:
        return Params.parse(YAML(typ="safe").load(path))
    except FileNotFoundError:
        raise FacepadError(f"there is no {path}: run `dvc repro` in a project, which `facepad init` makes") from None
    except YAMLError as error:
        raise FacepadError(f"{path.name} is not valid YAML: {error}") from None

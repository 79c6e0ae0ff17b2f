"""Every section of params.yaml with its defaults. Each method's own settings are in its config."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from facepad.errors import FacepadError, unknown
from facepad.params.protocols import Protocol, by_name
from facepad.params.section import Section
from facepad.params.types import AttackList, AttackTypes, Fraction, Name, Seed, Seeds, distinct

Kind = Literal[
    "manifest",
    "casia_fasd",
    "replay_attack",
    "msu_mfsd",
    "oulu_npu",
    "replay_mobile",
    "siw",
    "rose_youtu",
    "nuaa",
    "nuaa_clips",
    "celeba_spoof",
    "folders",
    "demo",
]
TRACK = "track"
Recipe = Literal["quick", "paper"]
Style = Literal["varied", "plain"]
Criterion = Literal["eer", "min_hter", "pooled_apcer", "apcer"]


class Dataset(Section):
    kind: Kind = "manifest"
    path: str | None = None
    """Absolute, or from the project. The demo has none."""
    simulated: bool = False
    """Marks simulated videos that carry no mark of their own."""
    compare_frames: bool = True
    """Whether its samples are searched for [near-duplicates](splits.md#leaks). The audit says where they are not."""
    distinct_subjects: bool = False
    """Declares that its subjects are other people than those of the same name in other datasets."""

    @model_validator(mode="after")
    def _path_suits_kind(self) -> Self:
        if self.kind == "demo" and self.path is not None:
            raise ValueError("the demo makes its own videos and takes no path")
        if self.kind != "demo" and not self.path:
            raise ValueError("give the dataset's path")
        return self


class Filming(Section):
    """How simulated clips are filmed."""

    style: Style = "varied"
    """[How much the rooms, media and cameras vary](simulation.md)."""
    seconds: float = Field(default=2.0, ge=0.5, le=20)
    """A clip's length."""
    fps: int = Field(default=15, ge=5, le=60)
    """Frames a second."""
    domains: int = Field(default=4, ge=1, le=4)
    """How many of the four each subject is filmed under."""
    seed: Seed = 0
    """Of all that is drawn at random."""


class Demo(Filming):
    subjects: int = Field(default=32, ge=4, le=1000)
    """The demo's variants of its two faces."""
    style: Style = "plain"
    domains: int = Field(default=1, ge=1, le=4)


class Mix(Filming):
    """The clips that are simulated for protocols with `mix: true`."""

    domains: int = Field(default=1, ge=1, le=4)
    videos: int = Field(default=2, ge=1)
    """The most bona fide videos of a training subject that are filmed."""


class Splits(Section):
    """Fractions of a dataset's subjects, for the splits that it does not define itself."""

    seed: Seed = 0
    """Deals the subjects."""
    holdout: Fraction = 0.15
    """The fraction of subjects that fits level 1, where a stacker needs one and the dataset has no such split."""
    dev: Fraction = 0.15
    """The fraction that picks checkpoints and thresholds."""
    test: Fraction = 0.25
    """The fraction that is only scored."""

    @model_validator(mode="after")
    def _leaves_train(self) -> Self:
        if self.holdout + self.dev + self.test >= 1:
            raise ValueError("holdout, dev and test leave nothing for train: they must add up to under 1")
        return self


class Movement(Section):
    """The movement task: attack types that move like a bona fide face, and those that do not."""

    normal: AttackList = Field(default=["replay"])
    """Attack types that move like a bona fide face."""
    abnormal: AttackTypes = Field(default=["print", "screen_photo", "mask"])
    """Those that do not. Any other is left out of the movement task."""

    @model_validator(mode="after")
    def _disjoint(self) -> Self:
        distinct(self.normal + self.abnormal)
        return self


class Extract(Section):
    """How faces are found and followed.

    A track starts where detector and mesh both reach their `min_`, and one of them its `sure_`.
    Presence is the mesh's logit that it sees a face: about 20 or more for a clear, upright one.
    """

    detector: Literal["blazeface", "mtcnn", "viola_jones"] = "blazeface"
    min_detection: Fraction = 0.5
    """The detector's least score for a track to start."""
    sure_detection: Fraction = 0.8
    """A track needs this score, or `sure_presence`, to start."""
    min_presence: float = 0.0
    """The mesh's least logit for a track to start or go on."""
    sure_presence: float = 8.0
    """The logit that makes up for an unsure detection."""
    boxes: bool = True
    """Whether [the detector's box](faces.md#faces-without-landmarks) will do where the mesh fits in no frame."""


class Align(Section):
    smoothing: float = Field(default=0.1, ge=0, le=10)
    """The standard deviation, in seconds, of the smoothing of windows over time."""
    padding: Literal["flat", "edge"] = "flat"
    """What fills a crop beyond the picture: the mean colour of the rest, or the picture's edge, drawn out."""


class Input(Section):
    """Something that is made of each sample for experts to read. Its fields are its settings."""

    @property
    @abstractmethod
    def name(self) -> str:
        """A file name that tells it from every other input."""

    @property
    def pretrained(self) -> str | None:
        """The timm model that computes it."""
        return None


class Request[Wanted: Input](NamedTuple):
    """One input to make of a sample: from which entry, and into which."""

    wanted: Wanted
    parent: Path
    out: Path


class Landmarks(Input):
    """The track itself."""

    @property
    def name(self) -> str:
        return TRACK


class Boxes(Landmarks):
    """A track of the face's box alone, which needs no mesh."""

    @property
    def name(self) -> str:
        return "boxes"


class View(Input):
    """A way to cut a face: `size` pixels square, every `stride`-th frame at a nominal 30 fps."""

    size: int = Field(ge=32, le=1024)
    """Pixels a side."""
    margin: float = Field(ge=0.5, le=5)
    """The window's side over the face's."""
    aligned: bool
    """Whether the face is turned and held still, or only framed."""
    stride: int = Field(ge=1, le=300)
    """Every so many frames, at a nominal 30 fps."""
    eye_distance: float | None = Field(default=None, ge=0.1, le=1)
    """If set, an aligned face's square has the eyes' centres this fraction of its side apart."""
    eye_height: float = Field(default=0.25, ge=0, le=1)
    """They then lie this far down it."""

    @property
    def name(self) -> str:
        square = f"eyes{self.eye_distance}at{self.eye_height}" if self.eye_distance else "aligned"
        return f"{square if self.aligned else 'box'}-{self.size}px-x{self.margin}-every{self.stride}"


class BoxView(View):
    """A view that is cut by `Boxes`, in each frame that has one."""

    @property
    def name(self) -> str:
        return f"boxed-{super().name}"


class FlowView(Input):
    """Flow between the frames of a view, resized to `size` pixels square."""

    view: View
    size: int

    @property
    def name(self) -> str:
        return f"flow-{self.size}px-{self.view.name}"


class Flow(Section):
    alpha: float = Field(default=0.012, gt=0)
    """The weight of smoothness."""
    ratio: float = Field(default=0.75, ge=0.4, le=0.98)
    """Between the pyramid's levels."""
    min_width: int = Field(default=20, ge=1)
    """Of its coarsest level."""
    n_outer: int = Field(default=7, ge=1)
    """Warps at each level."""
    n_inner: int = Field(default=1, ge=1)
    """Reweightings in each warp."""
    n_sor: int = Field(default=30, ge=1)
    """Sweeps of the solver for each."""


class Train(Section):
    accelerator: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes a GPU where PyTorch sees one."""
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    """`auto` is mixed where the hardware does it natively."""


class Evaluate(Section):
    criterion: Criterion = "eer"
    """How dev chooses the threshold."""
    apcer: Fraction = 0.01
    """The most that the two APCER criteria accept on dev."""
    resamples: int = Field(default=1000, ge=100, le=100_000)
    """Of the bootstrap."""


class Gate(Section):
    """What fails `facepad gate`."""

    metric: Literal["hter", "acer", "eer", "auc"] = "hter"
    """What `facepad gate` compares."""
    margin: float = Field(default=0.02, ge=0, lt=1)
    """By how much a row may get worse, as a fraction."""


class Publish(Section):
    experiment: str = Field(default="facepad", min_length=1)
    """The MLflow experiment's name."""


class Params(Section):
    datasets: dict[Name, Dataset] = Field(min_length=1)
    """By name: letters, digits and `_ . + -`."""
    protocols: dict[Name, Protocol] = Field(min_length=1)
    """[By name, or written out](benchmarks.md#protocols-by-name)."""
    recipe: Recipe = "paper"
    """A method's own settings override it."""
    methods: dict[Name, dict[str, Any] | None] = Field(min_length=1)
    """By name, each with any settings. `kind` names its class, if the name does not: see [extending](extending.md)."""
    seeds: Seeds = Field(default=[0])
    """Each method is fitted once for each."""
    exclude: list[str] = Field(default=[])
    """[Files, folders, globs and subjects](splits.md#leaving-samples-out) to drop."""
    simulate: Demo = Field(default_factory=Demo)
    mix: Mix = Field(default_factory=Mix)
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
    def _as_texts(cls, given: Any) -> Any:
        """YAML reads `- 12` as a number, and `- subject: anna` as a mapping."""

        def text(entry: Any) -> Any:
            if isinstance(entry, dict) and list(entry) == ["subject"]:
                return f"subject:{entry['subject']}"
            return str(entry) if type(entry) is int else entry

        return [text(entry) for entry in given] if isinstance(given, list) else [] if given is None else given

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

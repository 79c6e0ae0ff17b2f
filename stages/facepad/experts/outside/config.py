"""The kinds `scores` and `onnx`. facepad measures and stacks them, but cannot tell what they learned from."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from facepad.datasets.videos import Video
from facepad.experts.expert import Expert, FitContext, Labelled, Model, Scorer
from facepad.params.schema import Train, View

TABLE = "scores.json"
NETWORK = "model.onnx"
Channels = Annotated[list[float], Field(min_length=3, max_length=3)]


class OutsideExpert(Expert):
    """The settings that both share."""

    LEARNS: ClassVar[bool] = False
    USES_TRAIN_PARAMS: ClassVar[bool] = False

    file: Path
    """Absolute, or from the project."""
    threshold: float | None = Field(default=None, gt=0)
    """The least score that is accepted, in place of dev's EER point; that point if null."""

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold

    def departures(self) -> dict[str, Any]:
        return {"from": self.file.name}


class OutsideScores(OutsideExpert):
    """A table with the columns `path` and `score`. An empty score is a failure to acquire."""

    logits: bool = False
    """Whether the scores are log-odds, which are then turned into probabilities."""
    higher: Literal["bona_fide", "attack"] = "bona_fide"
    """The class that scores high. If it is `attack`, each score is taken from 1."""
    _table: dict[str, float]
    _remark: str

    @property
    def reads(self) -> tuple[()]:
        return ()

    @property
    def table(self) -> dict[str, float]:
        """The score of each sample that `for_samples` was given, by sha256."""
        return self._table

    def for_samples(self, wanted: list[Video], known: list[Video], stacked: bool) -> Self:
        """A copy that has looked up the wanted samples. Raises FacepadError if the file lacks one."""
        from facepad.experts.outside.tables import look_up

        found = self.model_copy()
        found._table, found._remark = look_up(self.file, wanted, known, self.logits, self.higher == "attack", stacked)
        return found

    def remark(self, train: Labelled) -> str:
        return self._remark

    def fit(self, context: FitContext) -> Model:
        return {TABLE: json.dumps(self._table, sort_keys=True).encode()}

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.outside.model import looked_up

        return partial(looked_up, json.loads(model[TABLE]))


class OnnxModel(OutsideExpert):
    """A network that takes one float crop, channels first or last, and gives a number for each class."""

    view: View = View(size=224, margin=1.0, aligned=False, stride=5)
    """How the face is cut. Its size must be that of the model's input."""
    mean: Channels
    """Taken from each channel, in the model's order. Pixels go from 0 to 255."""
    std: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=3, max_length=3)]
    """What each is then divided by."""
    channels: Literal["rgb", "bgr"] = "rgb"
    """The order that the model expects."""
    output: Literal["logits", "probabilities"] = "logits"
    """What its first output holds."""
    bona_fide: int = Field(default=1, ge=0)
    """The number of that class. A single output is the score of class 1."""
    scored_frames: int = Field(default=8, ge=1)
    """The most frames of a video that are scored, spread evenly over it."""

    @property
    def reads(self) -> tuple[View]:
        return (self.view,)

    def fit(self, context: FitContext) -> Model:
        """Takes a copy of the file, so that results and exports stand alone."""
        self.scorer(model := {NETWORK: self.file.read_bytes()}, context.params)
        return model

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.experts.outside.model import Layout, OnnxScorer

        layout = Layout(self.view.size, self.mean, self.std, self.channels == "bgr", self.output == "logits")
        return OnnxScorer(model[NETWORK], self.file.name, layout, self.bona_fide, self.scored_frames)

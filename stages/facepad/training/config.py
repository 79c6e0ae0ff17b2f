"""The settings of the training loop."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from facepad.params.section import Section

Optimizer = Literal["sgd", "adamw"]
Schedule = Literal["constant", "step", "halving", "cosine"]
Chance = Annotated[float, Field(ge=0, le=1)]
PIXEL_EFFECTS = ("colour", "blur", "compression", "prints", "screens")


class Augment(Section):
    """Each effect's chance for a training example, and how far it may go. Strengths are drawn evenly up to that."""

    crop: Chance = 0.0
    """The chance that a random square is enlarged to the whole view."""
    crop_area: float = Field(default=0.5, gt=0, le=1)
    """The least share of the view that it has."""
    colour: Chance = 0.0
    """The chance of other brightness, contrast, saturation and hue."""
    colour_strength: float = Field(default=0.3, gt=0, le=1)
    """The first three change by up to this fraction, and hue by a tenth of it."""
    blur: Chance = 0.0
    """The chance of a Gaussian blur."""
    blur_sigma: float = Field(default=1.5, gt=0, le=20)
    """Its widest, in pixels."""
    compression: Chance = 0.0
    """The chance of JPEG compression."""
    jpeg_quality: int = Field(default=30, ge=1, le=100)
    """Its lowest."""
    erase: Chance = 0.0
    """The chance that a random square is hidden."""
    erase_area: float = Field(default=0.2, gt=0, le=1)
    """The largest share of the view that it has."""
    prints: Chance = 0.0
    """The share of attacks whose place is taken by a live face on the simulator's paper."""
    screens: Chance = 0.0
    """The same, on its screens."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.prints + self.screens > 1:
            raise ValueError("prints and screens are shares of the attacks, and cannot add up to more than 1")
        return self

    @property
    def effects(self) -> list[str]:
        """Those that are on."""
        return [name for name in ("crop", "erase", *PIXEL_EFFECTS) if getattr(self, name)]


class TrainingConfig(Section):
    """The defaults suit most networks and are no paper's: each paper's config states its own."""

    epochs: int = Field(default=20, ge=1)
    epoch_size: int | None = Field(default=None, ge=2)
    """Examples drawn in an epoch, half from each class; as many as the train split has if null."""
    batch_size: int = Field(default=16, ge=2)
    train_frames: int | None = Field(default=None, ge=1)
    """Evenly spread frames of each video that it trains on; all if null."""
    dev_frames: int | None = Field(default=None, ge=1)
    """The same for judging a checkpoint."""
    scored_frames: int | None = Field(default=None, ge=1)
    """The same for a video's score."""
    optimizer: Optimizer = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    """Of SGD."""
    weight_decay: float = Field(default=1e-4, ge=0)
    schedule: Schedule = "cosine"
    """`cosine` starts with a warm-up."""
    step_after: int | None = Field(default=None, ge=1)
    """The epoch after which the `step` schedule divides the rate by ten; `halving` halves it every so many."""
    augment: Augment = Augment()
    """[Augmentation](research.md#augmentation), besides the method's own."""

    @property
    def first_judged_epoch(self) -> int:
        """The earliest epoch that can be chosen as the checkpoint."""
        return 1

    def batches_joined(self, groups: int) -> int:
        """How many times `batch_size` examples a step takes, when train has so many groups."""
        return 1

"""The interface of an expert that is a network."""

from abc import abstractmethod
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from facepad.datasets.videos import Video
from facepad.experts.expert import Expert, FitContext, Labelled, Model, Scorer
from facepad.params.schema import Train, View
from facepad.training.config import PIXEL_EFFECTS, TrainingConfig

if TYPE_CHECKING:
    from facepad.experts.networks.network import Network
    from facepad.experts.readers import Reader

# A manifest may name dozens of domains. Past this many, they take turns in a batch of the same size.
MAX_DOMAINS_A_BATCH = 4
USUAL_FRAMES = 50
# By name, so that it is in the keys only of the methods that use it.
AUGMENTER = "facepad.training.effects.Augmenter"


class DeepExpert(TrainingConfig, Expert):
    """An expert that the shared loop trains. A subclass defines `reads`, `reader` and `network`."""

    USES_GPU: ClassVar[bool] = True
    KEEPS_FEATURES: ClassVar[bool] = False
    """Whether each scored video's pooled features are kept beside its score."""

    @abstractmethod
    def reader(self) -> Reader:
        """What turns a video's store entries into examples."""

    @abstractmethod
    def network(self, context: FitContext | None = None) -> Network:
        """The network to train. Without a context it is about to load trained weights, and downloads nothing."""

    @property
    def further_code(self) -> list[str]:
        return [AUGMENTER] if self.augment.effects else []

    def check(self) -> None:
        wanted = [name for name in self.augment.effects if name in PIXEL_EFFECTS]
        if wanted and not any(isinstance(each, View) for each in self.reads):
            raise ValueError(f"augment.{wanted[0]} changes pixels, and this method reads none: it takes crop and erase")

    def examples_seen(self, videos: int) -> int:
        return self.epochs * (self.epoch_size or videos * (self.train_frames or USUAL_FRAMES))

    def fit(self, context: FitContext) -> Model:
        from facepad.training.loop import train_network

        reader, screens_play = self.reader(), self.task == "spoofing"
        augmenter = resolve_name(AUGMENTER)(self.augment, reader, screens_play) if self.augment.effects else None
        return train_network(self, self.network, reader, context, augmenter)

    def scorer(self, model: Model, params: Train) -> Scorer:
        from facepad.training.scoring import NetworkScorer, load_weights

        return NetworkScorer(self, load_weights(self.network(), model), self.reader(), params, self.KEEPS_FEATURES)


class MultiDomainExpert(DeepExpert):
    """A domain generalisation method, which learns from several source domains at once."""

    DETECTOR: ClassVar[str | None] = "mtcnn"

    view: View = View(size=256, margin=1.0, aligned=True, stride=2)
    per_source: bool = True
    """Whether `batch_size` and `epoch_size` count for each source domain, or for all together."""

    def group(self, video: Video, domain: str) -> str:
        return domain

    def batches_joined(self, groups: int) -> int:
        return min(groups, MAX_DOMAINS_A_BATCH) if self.per_source else 1

    def remark(self, train: Labelled) -> str:
        return "one source domain, so no adversarial loss" if len(set(train.groups)) == 1 else ""

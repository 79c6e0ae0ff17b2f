"""What the domain generalisation methods share: they learn from several source domains at once."""

from typing import ClassVar

from facepad.datasets.videos import Video
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import Labelled
from facepad.params.schema import View

# A manifest may name dozens of domains. Past this many, they take turns in a batch of the same size.
MAX_SOURCES_A_BATCH = 4


class MultiSource(DeepExpert):
    DETECTOR: ClassVar[str | None] = "mtcnn"

    view: View = View(size=256, margin=1.0, aligned=True, stride=2)
    per_source: bool = True
    """Whether `batch_size` and `epoch_size` count for each source domain, or for all together."""

    def group(self, video: Video, domain: str) -> str:
        return domain

    def batches_joined(self, groups: int) -> int:
        return min(groups, MAX_SOURCES_A_BATCH) if self.per_source else 1

    def remark(self, train: Labelled) -> str:
        return "one source domain, so no adversarial loss" if len(set(train.groups)) == 1 else ""

"""The dataset, the sampler and the loader of examples."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset, Sampler, default_collate

from facepad.experts.expert import Labelled
from facepad.experts.inputs import Source
from facepad.experts.networks.network import as_planes
from facepad.experts.readers import Reader, examples_of

MAX_WORKERS = 12
FEW_BATCHES = 4


class Draw(NamedTuple):
    """An example's index, and the seed of its augmentation."""

    example: int
    seed: tuple[int, ...] | None = None


class SampleDataset(Dataset[tuple[Any, int]]):
    """Every example of some videos, or at most `limit` of each, evenly spread. Items are (input, video)."""

    def __init__(self, reader: Reader, sources: Sequence[Source], limit: int | None = None) -> None:
        self.reader, self.sources = reader, sources
        self.videos, self.frames = examples_of(reader, sources, limit)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, draw: Draw) -> tuple[Any, int]:
        video = int(self.videos[draw.example])
        rng = None if draw.seed is None else np.random.default_rng(draw.seed)
        return self.reader.read(self.sources[video], int(self.frames[draw.example]), rng), video


class Augmenter(Protocol):
    """What `training.effects` gives. Only a method that augments has that code in its keys."""

    def medium(self, rng: np.random.Generator) -> Any: ...

    def __call__(self, example: Any, medium: Any, rng: np.random.Generator) -> Any: ...


class LabelledDataset(Dataset[tuple[Any, int, int]]):
    """A split's examples as (input, target, group)."""

    def __init__(self, reader: Reader, split: Labelled, limit: int | None, augmenter: Augmenter | None = None) -> None:
        self._examples, self._augmenter = SampleDataset(reader, split.sources, limit), augmenter
        self.targets: NDArray[np.bool_] = np.array(split.targets)[self._examples.videos]
        self.groups: NDArray[np.int64] = np.array(split.groups)[self._examples.videos]
        self._live = {group: np.flatnonzero(self.targets & (self.groups == group)) for group in set(split.groups)}

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, draw: Draw) -> tuple[Any, int, int]:
        target, group = int(self.targets[draw.example]), int(self.groups[draw.example])
        if not (self._augmenter and draw.seed):
            return self._examples[draw][0], target, group
        rng = np.random.default_rng((*draw.seed, 1))
        # A simulated attack takes a real one's place, so that batches stay balanced.
        if medium := None if target else self._augmenter.medium(rng):
            live = self._live[group] if len(self._live[group]) else np.flatnonzero(self.targets)
            draw = draw._replace(example=int(rng.choice(live)))
        return self._augmenter(self._examples[draw][0], medium, rng), target, group


def images_and_labels(items: list[tuple[Any, int, int]]) -> tuple[torch.Tensor, torch.Tensor]:
    """A batch as a user's own `LightningModule` gets it."""
    crops, targets, _ = default_collate(items)
    return as_planes(crops), targets


class BalancedSampler(Sampler[Draw]):
    """Samples the two classes in turn, and within each its groups in turn, from seed and epoch alone."""

    def __init__(self, targets: NDArray[np.bool_], groups: NDArray[np.int64], size: int, seed: int) -> None:
        self._classes = [
            [np.flatnonzero(members & (groups == group)) for group in np.unique(groups[members])]
            for members in (targets, ~targets)
        ]
        self._size, self._seed, self._epoch = size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Draw]:
        rng = np.random.default_rng((self._seed, self._epoch))
        orders = [[_shuffled(members, rng) for members in groups] for groups in self._classes]
        for index in range(self._size):
            groups = orders[index % 2]
            yield Draw(next(groups[index // 2 % len(groups)]), (self._seed, self._epoch, index + 1))


def _shuffled(members: NDArray[np.intp], rng: np.random.Generator) -> Iterator[int]:
    while True:
        yield from rng.permutation(members).tolist()


def on_device(batch: Any, device: torch.device) -> Any:
    """Moves a batch, which is a tensor or a list of batches, to the device."""
    return [on_device(part, device) for part in batch] if isinstance(batch, list) else batch.to(device)


def batches(
    examples: SampleDataset | LabelledDataset,
    size: int,
    device: torch.device,
    draws: Sampler[Draw] | Sequence[Draw] | None = None,
    collate: Callable[[list[Any]], Any] | None = None,
) -> DataLoader[Any]:
    """A loader, in order unless `draws` says otherwise. Its batches do not depend on the number of workers."""
    # On a CPU, reading is a small part of a step, and workers would take cores from the network.
    workers = min(torch.get_num_threads() - 1, MAX_WORKERS) if device.type == "cuda" else 0
    # Nor are they worth forking for a few batches, such as one sample's.
    workers *= len(examples if draws is None else draws) > FEW_BATCHES * size  # type: ignore[arg-type]
    return DataLoader(
        examples,
        size,
        sampler=[Draw(index) for index in range(len(examples))] if draws is None else draws,
        collate_fn=collate,
        num_workers=workers,
        # Python's default would import PyTorch again in each, and the source as it is by then.
        multiprocessing_context="fork" if workers else None,
        persistent_workers=workers > 0,
        pin_memory=device.type == "cuda",
        # Its own, or starting the workers would draw from the network's random numbers.
        generator=torch.Generator(),
    )

"""The dataset that `Experiment.dataset` gives: single frames with their labels, for a user's own loop."""

from pathlib import Path

import pandas as pd
import torch
from torch import Tensor
from torch.utils.data import Dataset

from facepad.experts.networks.network import as_planes
from facepad.faces.crops import read_crop
from facepad.params.schema import FlowView, Input, View
from facepad.store.entries import read_entry


class FrameDataset(Dataset[tuple[Tensor, int]]):
    """Each item is read from the store: a (3, size, size) crop in 0..1, (2, size, size) flow or (468, 2) landmarks."""

    def __init__(self, wanted: Input, samples: list[tuple[str, Path, bool]]) -> None:
        """A sample is its name, its entry, and whether it is bona fide."""
        self._wanted, self._items = wanted, []
        for name, path, bona_fide in samples:
            with read_entry(path) as entry:
                self._items += [(name, frame, int(bona_fide), path) for frame in entry.array("frames").tolist()]
        self.table = pd.DataFrame([item[:3] for item in self._items], columns=["sample", "frame", "label"])
        """What each item is of."""

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        _, frame, label, path = self._items[index]
        with read_entry(path) as entry:
            if isinstance(self._wanted, View):
                return as_planes(torch.from_numpy(read_crop(entry, frame))), label
            if isinstance(self._wanted, FlowView):
                return torch.from_numpy(entry.array(str(frame))).movedim(-1, 0), label
            return torch.tensor(entry.array("landmarks")[frame]), label

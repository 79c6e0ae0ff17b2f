"""Scores videos with a trained network, in full precision."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import safetensors.torch
import torch

from facepad.experts.expert import Model
from facepad.experts.inputs import Source
from facepad.experts.networks.network import Network
from facepad.experts.outputs import Outputs
from facepad.experts.readers import Reader
from facepad.params.schema import Train
from facepad.training.config import TrainingConfig
from facepad.training.data import SampleDataset, batches, on_device
from facepad.training.devices import choose_device

WEIGHTS = "weights.safetensors"
_GPU_IN_USE = threading.Lock()


def load_weights(network: Network, model: Model) -> Network:
    """Loads a fitted model into the network, and puts it in evaluation mode."""
    network.load_state_dict(safetensors.torch.load(model[WEIGHTS]))
    return network.eval()


@contextmanager
def _exactly(device: torch.device) -> Iterator[None]:
    """Has a GPU compute in full precision. The switches are the whole process's, so threads take turns."""
    if device.type != "cuda":
        yield
        return
    with _GPU_IN_USE, torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False):
        yield


class NetworkScorer:
    """A deep expert's `Scorer`: a video's score is the mean probability of its examples."""

    def __init__(
        self, config: TrainingConfig, network: Network, reader: Reader, params: Train, keeps_features: bool
    ) -> None:
        self._config, self._reader, self._keeps_features = config, reader, keeps_features
        self._device = choose_device(params)
        self._network = network.to(self._device)

    def __call__(self, videos: dict[str, Source]) -> Outputs:
        logits, features = [], []
        examples = SampleDataset(self._reader, list(videos.values()), self._config.scored_frames)
        with torch.inference_mode(), _exactly(self._device):
            for inputs, _ in batches(examples, self._config.batch_size, self._device):
                tokens = self._network.tokens(on_device(inputs, self._device))
                logits.append(self._network.classify(tokens))
                features += [tokens.mean(dim=1)] if self._keeps_features else []
        # Double precision, or confident videos would all tie at 1.
        scores = torch.cat(logits).double().softmax(dim=1)[:, 1].cpu().numpy()
        outputs = Outputs.averaging(list(videos), examples.videos, examples.frames, scores)
        if not features:
            return outputs
        _, firsts = np.unique(examples.videos, return_index=True)
        return replace(outputs, features=torch.cat(features).cpu().numpy()[firsts])

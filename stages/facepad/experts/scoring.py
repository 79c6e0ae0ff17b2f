"""Scores videos with a trained network, in full precision."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import safetensors.torch
import torch

from facepad.experts.expert import Model
from facepad.experts.hardware import choose_device
from facepad.experts.inputs import Source
from facepad.experts.loading import Examples, batches, on_device
from facepad.experts.networks.network import Network
from facepad.experts.outputs import Outputs
from facepad.params.schema import Train

if TYPE_CHECKING:
    from facepad.experts.deep import DeepExpert

WEIGHTS = "weights.safetensors"


def trained(method: "DeepExpert", model: Model) -> Network:
    network = method.network()
    network.load_state_dict(safetensors.torch.load(model[WEIGHTS]))
    return network.eval()


class NetworkScorer:
    def __init__(self, method: "DeepExpert", model: Model, params: Train) -> None:
        self._method, self._device = method, choose_device(params)
        self._network = trained(method, model).to(self._device)

    def __call__(self, videos: dict[str, Source]) -> Outputs:
        method, logits, features = self._method, [], []
        examples = Examples(method.reader(), list(videos.values()), method.scored_frames)
        with torch.inference_mode(), torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False):
            for inputs, _ in batches(examples, method.batch_size, self._device):
                tokens = self._network.tokens(on_device(inputs, self._device))
                logits.append(self._network.classify(tokens))
                features += [tokens.mean(dim=1)] if method.KEEPS_FEATURES else []
        # Double precision, or confident videos would all tie at 1.
        scores = torch.cat(logits).double().softmax(dim=1)[:, 1].cpu().numpy()
        outputs = Outputs.averaging(list(videos), examples.videos, examples.frames, scores)
        if not features:
            return outputs
        _, firsts = np.unique(examples.videos, return_index=True)
        return replace(outputs, features=torch.cat(features).cpu().numpy()[firsts])

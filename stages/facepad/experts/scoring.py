"""Scores videos with a trained expert, in full precision. It is never handed a label."""

from pathlib import Path

import safetensors.torch
import torch

from facepad.experts.expert import Expert
from facepad.experts.hardware import choose_device
from facepad.experts.loading import Examples, batches
from facepad.experts.outputs import Outputs
from facepad.params.schema import Train
from facepad.store.entries import read_entry


def score(method: Expert, model: Path, videos: dict[str, Path], params: Train, out: Path) -> None:
    """`videos` maps each video's sha256 to what the expert reads of it."""
    device = choose_device(params)
    network = method.network()
    with read_entry(model) as entry:
        network.load_state_dict(safetensors.torch.load(entry.file("weights.safetensors")))
    network.to(device).eval()
    examples = Examples(method.reader(), list(videos.values()))
    with torch.inference_mode(), torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False):
        logits = [network(inputs.to(device)) for inputs, _ in batches(examples, method.batch_size, device)]
    # Double precision, or confident videos would all tie at 1.
    scores = torch.cat(logits).double().softmax(dim=1)[:, 1].cpu().numpy()
    Outputs.averaging(list(videos), examples.videos, examples.frames, scores).save(out)

"""Training speed, data loading included, beside the same network in a plain fp32 PyTorch loop.

python benchmarks/training.py CLIP [--recipe quick] [--steps N]
"""

import argparse
import contextlib
import io
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facepad.experts.expert import Expert, Labelled
from facepad.experts.hardware import choose_device, choose_precision
from facepad.experts.loading import BalancedDraws, Examples, batches
from facepad.experts.networks.st_gcn import GraphConv
from facepad.experts.training import fit
from facepad.faces.tracking import extract
from facepad.faces.views import cut_views
from facepad.flow.clips import compute_flow
from facepad.methods import METHODS
from facepad.params.schema import Align, Extract, Flow, FlowView, Train


def preprocess(clip: Path, method: Expert, folder: Path) -> Labelled:
    """The clip twice, once in each class: speed does not depend on what is learned."""
    path = track = folder / "track.npz"
    extract(clip, Extract(), track)
    if wanted := method.reads:
        view = wanted.view if isinstance(wanted, FlowView) else wanted
        path = folder / view.name
        cut_views(clip, track, {view: path}, Align())
        if isinstance(wanted, FlowView):
            compute_flow(path, wanted, Flow(), path := folder / wanted.name)
    return Labelled([path, path], [True, False])


def dense_graph_conv(layer: GraphConv, x: Tensor) -> Tensor:
    weights = layer.edge_weight * layer.share[layer.targets]
    adjacency = weights.new_zeros(len(x), len(x)).index_put((layer.targets, layer.sources), weights)
    own = torch.diag(layer.own_weight * layer.share)
    parts = ((own, layer.own(x)), (adjacency, layer.neighbours(x)))
    return sum(torch.einsum("vw,wcnt->vcnt", matrix, features) for matrix, features in parts)


def plain_rate(method: Expert, data: Labelled, steps: int) -> float:
    """Default memory format, dense adjacency, and the same data loader."""
    torch.use_deterministic_algorithms(False)
    device = choose_device(Train())
    network = method.network().to(device, memory_format=torch.contiguous_format)
    for layer in network.modules():
        if isinstance(layer, GraphConv):
            layer.forward = partial(dense_graph_conv, layer)
        elif isinstance(layer, nn.Conv2d | nn.Conv3d):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    optimizer = torch.optim.SGD(network.parameters(), 1e-4, momentum=0.9)
    examples = Examples(method.reader(), data.paths)
    draws = BalancedDraws(examples.videos == 0, steps * method.batch_size, 0)
    loader = batches(examples, method.batch_size, device, draws)
    for _ in range(2):
        start = time.perf_counter()
        for inputs, videos in loader:
            loss = nn.functional.cross_entropy(network(network.augment(inputs.to(device))), videos.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()
    return len(draws) / (time.perf_counter() - start)


class EpochClock(io.StringIO):
    """Notes when each epoch's line is printed."""

    def __init__(self) -> None:
        super().__init__()
        self.ends: list[float] = []

    def write(self, text: str) -> int:
        if text.startswith("epoch"):
            self.ends.append(time.perf_counter())
        return len(text)


def facepad_rate(method: Expert, data: Labelled, steps: int, folder: Path) -> float:
    """The second epoch of `fit`, with its pass over a two-video dev split."""
    size = steps * method.batch_size
    method = method.model_copy(update={"epochs": 2, "epoch_size": size, "dev_frames": 1, "learning_rate": 1e-4})
    with contextlib.redirect_stdout(EpochClock()) as clock:
        fit(method, data, data, 0, Train(), folder / "model.npz")
    return size / np.diff(clock.ends).item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--recipe", choices=["paper", "quick"], default="paper")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--backbone", help="another timm model for binary_cnn")
    options = parser.parse_args()
    device = choose_device(Train())
    print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU", f"with {torch.get_num_threads()} threads")
    for name in ("binary_cnn", "gcn", "flow_3dcnn"):
        given = {"backbone": options.backbone} if options.backbone and name == "binary_cnn" else {}
        method = METHODS[name].resolve(name, options.recipe, given)
        with tempfile.TemporaryDirectory() as scratch:
            data = preprocess(options.clip, method, Path(scratch))
            plain = plain_rate(method, data, options.steps)
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats()
            ours = facepad_rate(method, data, options.steps, Path(scratch))
        memory = f", {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB" if device.type == "cuda" else ""
        precision = choose_precision(Train(), device, method.network())
        print(
            f"{name}: {ours:.0f} examples/s in {precision}{memory}; plain {plain:.0f}; {ours / plain:.2f}×", flush=True
        )


if __name__ == "__main__":
    main()

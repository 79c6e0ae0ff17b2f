"""Training speed, data loading included, beside the same network in a plain fp32 PyTorch loop.

python benchmarks/training.py CLIP [METHOD...] [--recipe quick] [--steps N] [--no-baseline]
"""

import argparse
import resource
import tempfile
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

from facepad.experts.deep import DeepExpert
from facepad.experts.expert import FitContext, Labelled
from facepad.experts.gain.model import GraphConv
from facepad.experts.networks.network import Step
from facepad.methods import METHODS, resolve
from facepad.params.schema import Align, Extract, Flow, Train
from facepad.pipeline.preprocess import prepare
from facepad.training.callbacks import KeepBest
from facepad.training.checkpoints import StoreIO
from facepad.training.data import BalancedSampler, SampleDataset, batches, on_device
from facepad.training.devices import choose_device, choose_precision
from facepad.training.loop import Learner

SOURCES = 3


def context_of(clip: Path, method: DeepExpert, folder: Path) -> FitContext:
    """The clip in each class of three domains: speed does not depend on what is learned."""
    prepare(clip, method.reads, SimpleNamespace(extract=Extract(), align=Align(), flow=Flow()), folder)
    source = tuple(folder / each.name for each in method.reads)
    train = Labelled([source] * 2 * SOURCES, [True, False] * SOURCES, np.arange(SOURCES).repeat(2).tolist())
    return FitContext(train, Labelled([source] * 2, [True, False], [0, 0]), 0, Train(), {}, folder / "checkpoint")


def dense_graph_conv(layer: GraphConv, x: Tensor) -> Tensor:
    weights = layer.edge_weight * layer.share[layer.targets]
    adjacency = weights.new_zeros(len(x), len(x)).index_put((layer.targets, layer.sources), weights)
    own = torch.diag(layer.own_weight * layer.share)
    parts = ((own, layer.own(x)), (adjacency, layer.neighbours(x)))
    return sum(torch.einsum("vw,wcnt->vcnt", matrix, features) for matrix, features in parts)


def plain_rate(method: DeepExpert, context: FitContext, steps: int) -> float:
    """Default memory format, dense adjacency, and the same loss and data loader."""
    torch.use_deterministic_algorithms(False)
    device, network = choose_device(Train()), method.network(context)
    whole = nn.ModuleList([network, objective := network.objective(SOURCES)])
    whole.to(device, memory_format=torch.contiguous_format).train()
    for layer in whole.modules():
        if isinstance(layer, GraphConv):
            layer.forward = partial(dense_graph_conv, layer)
        elif isinstance(layer, nn.Conv2d | nn.Conv3d):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].contiguous())
    optimizer = torch.optim.SGD(whole.parameters(), 1e-4, momentum=0.9)
    examples = SampleDataset(method.reader(), context.train.sources)
    targets, groups = np.array(context.train.targets), np.array(context.train.groups)
    size = method.batch_size * method.batches_joined(SOURCES)
    draws = BalancedSampler(targets[examples.videos], groups[examples.videos], steps * size, 0)
    loader, labels = batches(examples, size, device, draws), torch.tensor(np.array([targets, groups]), device=device)
    for _ in range(2):
        start = time.perf_counter()
        for inputs, videos in loader:
            inputs = network.augment(on_device(inputs, device))
            loss = objective(network, Step(inputs, *labels[:, videos.to(device)], method.epochs, 0.5))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()
    return len(draws) / (time.perf_counter() - start)


def shortened(method: DeepExpert, steps: int) -> DeepExpert:
    changes = {"epochs": 2, "epoch_size": steps * method.batch_size, "dev_frames": 1, "learning_rate": 1e-4}
    return method.model_copy(update=changes | ({"source_epochs": 0} if hasattr(method, "source_epochs") else {}))


def facepad_rate(method: DeepExpert, context: FitContext) -> tuple[float, dict[str, bytes]]:
    """The training steps of the second epoch of `fit`."""
    times: list[float] = []

    def note(*_: object) -> float:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter())
        return 0.0

    # An epoch's steps lie between these two, and the second stands in for judging on dev.
    hooks = mock.patch.object(Learner, "on_train_epoch_start", note), mock.patch.object(KeepBest, "_dev_loss", note)
    with hooks[0], hooks[1], mock.patch.object(StoreIO, "save_checkpoint"), redirect_stdout(None):
        model = method.fit(context)
    return method.epoch_size * method.batches_joined(SOURCES) / (times[3] - times[2]), model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    deep = [name for name, kind in METHODS.items() if issubclass(kind, DeepExpert) and not name.endswith("_expert")]
    parser.add_argument("methods", nargs="*", default=deep)
    parser.add_argument("--recipe", choices=["paper", "quick"], default="paper")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the preprocessed clip between runs")
    options = parser.parse_args()
    device, models = choose_device(Train()), {}
    print(torch.cuda.get_device_name() if device.type == "cuda" else "CPU", f"with {torch.get_num_threads()} threads")
    methods = resolve(dict.fromkeys(options.methods), options.recipe)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sorted(methods, key=lambda name: bool(methods[name].builds_on)):
            method = shortened(methods[name], options.steps)
            context = context_of(options.clip, method, options.keep or Path(scratch))._replace(branches=models)
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats()
            ours, models[name] = facepad_rate(method, context)
            # The process's peak never falls: on a CPU, name one method a run.
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            memory = (torch.cuda.max_memory_allocated() if device.type == "cuda" else peak) / 2**30
            precision = choose_precision(Train(), device, method.network())
            line = f"{name}: {ours:.4g} examples/s in {precision}, {memory:.1f} GiB"
            if not options.no_baseline:
                plain = plain_rate(method, context, options.steps)
                line += f"; plain {plain:.4g}; {ours / plain:.2f}×"
            print(line, flush=True)


if __name__ == "__main__":
    main()

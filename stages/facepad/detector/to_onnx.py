"""Turns an export's networks into ONNX graphs, in fp32 or int8."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from facepad.detector.runtime import feed_of, input_name, parts_of

FEW_CONVOLUTIONS = 2
"""With no more than these, as in a transformer's stem, they are left in fp32."""


class _Flat(nn.Module):
    """Takes an example's arrays one by one, and nests them as the network expects."""

    def __init__(self, network: nn.Module, example: Any) -> None:
        super().__init__()
        self.network, self._example = network, example

    def forward(self, *parts: Tensor) -> Tensor:
        waiting = list(parts)

        def nested(like: Any) -> Any:
            return [nested(each) for each in like] if isinstance(like, tuple) else waiting.pop(0)

        return self.network(nested(self._example))


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, examples: list[Any], names: list[str]) -> None:
        self._feeds = ({name: feed[name] for name in names} for feed in map(feed_of, examples))

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser print advice that is not for facepad's users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
            yield
    finally:
        logging.disable(logging.NOTSET)


def write_graph(network: nn.Module, examples: list[Any], int8: bool, path: Path) -> None:
    """Writes a graph for one example at a time. The examples give its shapes and, for int8, its ranges."""
    parts = tuple(torch.tensor(part[None]) for part in parts_of(examples[0]))
    names = [input_name(number) for number in range(len(parts))]
    flat = _Flat(network, examples[0]).eval()
    for layer in flat.modules():
        # For a missing bias in 3-D, the exporter makes one of the wrong shape.
        if isinstance(layer, nn.Conv3d) and layer.bias is None:
            layer.bias = nn.Parameter(torch.zeros(layer.out_channels))
    with _quietly():
        # The exporter's own optimiser would drop an epsilon of 1e-8 as if it were 0.
        program = torch.onnx.export(flat, parts, input_names=names, optimize=False, verbose=False)
        assert program
        path.parent.mkdir(parents=True, exist_ok=True)
        graph = _folded(program.model_proto, path)
        onnx.save(_without_traces(graph), path)
        if not int8:
            return
        if sum(node.op_type == "Conv" for node in graph.graph.node) > FEW_CONVOLUTIONS:
            reader = _Calibration(examples, [each.name for each in graph.graph.input])
            kinds = {"activation_type": quantization.QuantType.QUInt8, "op_types_to_quantize": ["Conv"]}
            quantization.quantize_static(path, path, reader, per_channel=True, reduce_range=True, **kinds)
        else:
            # Seven bits, because processors without VNNI overflow on eight and would give other scores.
            quantization.quantize_dynamic(path, path, ["MatMul"], per_channel=True, reduce_range=True)


def _folded(model: onnx.ModelProto, scratch: Path) -> onnx.ModelProto:
    """The model with its constants and batch norms folded into weights, in standard operators that suit any CPU."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(scratch), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return onnx.load(scratch)


def _without_traces(model: onnx.ModelProto) -> onnx.ModelProto:
    """Drops the exporter's notes, which hold this machine's paths, and its guesses at shapes."""
    for each in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.initializer):
        del each.metadata_props[:]
    del model.graph.value_info[:]
    return model

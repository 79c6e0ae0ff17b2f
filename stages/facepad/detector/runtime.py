"""Runs an export's networks: with PyTorch, or with ONNX Runtime alone if they were exported for that."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepad.detector.bundle import BACKBONES, MODELS, Bundle, inside, require_content
from facepad.errors import FacepadError
from facepad.experts.deep import DeepExpert
from facepad.experts.expert import Expert, Scorer
from facepad.experts.foundation.config import FrozenFeatures
from facepad.experts.inputs import Source
from facepad.experts.onnx_session import open_session
from facepad.experts.outputs import Outputs
from facepad.experts.readers import examples_of
from facepad.params.schema import Input, Train
from facepad.store.backbones import file_name
from facepad.store.keys import digest

NETWORK = "network.onnx"


def parts_of(example: Any) -> list[NDArray[Any]]:
    """An example's arrays in order, however its reader nests them."""
    return [each for part in example for each in parts_of(part)] if isinstance(example, tuple) else [example]


def input_name(number: int) -> str:
    return f"input{number}"


def feed_of(example: Any) -> dict[str, NDArray[Any]]:
    """An example as a batch of one. Alone, its result depends on no other, even where int8 takes a range from it."""
    return {input_name(number): part[None] for number, part in enumerate(parts_of(example))}


class OnnxNetwork:
    """A graph that maps one example to a row of numbers."""

    def __init__(self, path: Path, sha256: str) -> None:
        require_content(path, sha256)
        self._session = open_session(path, str(path))
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, example: Any) -> NDArray[np.float32]:
        feed = feed_of(example)
        return self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]


def scorer_of(bundle: Bundle, folder: Path, name: str, expert: Expert, params: Train) -> Scorer:
    if not (bundle.onnx and isinstance(expert, DeepExpert)):
        return expert.scorer(bundle.model(folder, name), params)
    network = OnnxNetwork(inside(folder, MODELS, name, NETWORK), bundle.files[name].get(NETWORK, ""))
    reader = expert.reader()

    def score(videos: dict[str, Source]) -> Outputs:
        sources = list(videos.values())
        owners, frames = examples_of(reader, sources, expert.scored_frames)
        examples = (reader.read(sources[owner], int(frame), None) for owner, frame in zip(owners, frames, strict=True))
        attack, bona_fide = np.array(list(map(network, examples)), np.float64).T
        return Outputs.averaging(list(videos), owners, frames, np.exp(-np.logaddexp(0, attack - bona_fide)))

    return score


def extractor_name(features: FrozenFeatures) -> str:
    """The file of the graph that computes these features."""
    return f"{Path(file_name(features.backbone)).stem}-{features.view.size}px-{digest(features.depths)[:8]}.onnx"


def with_extractors(bundle: Bundle, folder: Path, inputs: list[Input]) -> dict[Input, Input]:
    """Each input, and what computes it: in an ONNX export, frozen features get their graph."""
    loaded, graphs = {each: each for each in inputs}, dict[str, OnnxNetwork]()
    for each in (each for each in inputs if each.pretrained and bundle.onnx):
        if not isinstance(each, FrozenFeatures) or (name := extractor_name(each)) not in bundle.extractors:
            raise FacepadError(f"{folder} lacks the graph of {each.pretrained}: export it again")
        if name not in graphs:
            graphs[name] = OnnxNetwork(inside(folder, BACKBONES, name), bundle.extractors[name])
        loaded[each] = each.described_by(graphs[name])
    return loaded

"""Every network's ONNX graph, against PyTorch."""

import numpy as np
import pytest
import torch
from torch.utils.data import default_collate

from facepad.detector.runtime import OnnxNetwork
from facepad.detector.to_onnx import write_graph
from facepad.experts.deep import DeepExpert
from facepad.methods import METHODS, resolve
from facepad.store.hashes import sha256

# The others have the same network as one of these, or are converted whole in the end-to-end tests.
NETWORKS = ["rgb_3dcnn", "ssdg_m", "maddg", "lstm_cnn", "sa_fas", "dinov2_reg", "foundation_lora"]
ELSEWHERE = ["photo_expert", "video_expert", "binary_cnn", "ssdg_r", "gcn", "gain", "flow_3dcnn"]


def test_no_network_is_left_out():
    assert {name for name, kind in METHODS.items() if issubclass(kind, DeepExpert)} == {*NETWORKS, *ELSEWHERE}


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_a_graph_gives_pytorchs_logits(splits_for, tmp_path, name):
    vit = {"backbone": "test_vit", "view": {"size": 32}}
    method = resolve({name: vit if name in NETWORKS[-2:] else {"view": {"size": 32}}}, "quick")[name]
    reader, sources = method.reader(), splits_for(method)[0].sources[:2]
    examples = [reader.read(source, reader.frames(source)[0], None) for source in sources]
    torch.manual_seed(0)
    network = method.network()
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    expected = network.eval()(default_collate(examples)).detach().numpy()
    write_graph(network, examples, False, path := tmp_path / "graph.onnx")
    found = np.array(list(map(OnnxNetwork(path, sha256(path)), examples)))
    assert found == pytest.approx(expected, abs=1e-4, rel=1e-4) and not np.array_equal(*found)
    assert b"site-packages" not in path.read_bytes()


@pytest.mark.slow
def test_an_epsilon_survives(tmp_path):
    class Root(torch.nn.Module):
        def forward(self, x):
            return (x + 1e-8).sqrt()

    write_graph(Root(), [zeros := np.zeros(1, np.float32)], False, path := tmp_path / "graph.onnx")
    assert OnnxNetwork(path, sha256(path))(zeros) == pytest.approx(1e-4)

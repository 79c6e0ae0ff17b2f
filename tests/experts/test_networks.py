import cv2
import numpy as np
import pytest
import torch

from facepad.experts.deep_stack.config import BinaryCnn
from facepad.experts.gain.config import Flow3dCnn, Gcn, Rgb3dCnn
from facepad.experts.gain.model import GraphConv
from facepad.experts.gain.resnet_3d import pool_space_then_time
from facepad.experts.readers import LandmarkReader
from facepad.faces.topology import edges, mirror
from facepad.faces.tracking import track_face
from facepad.flow import liu
from facepad.params.schema import Extract
from facepad.simulation.scenes import puppet_of
from facepad.training.augment import random_rotations, rotate_flow, rotate_frames

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.mark.parametrize("device", DEVICES)
def test_graph_convolution_and_its_gradients_equal_the_dense_formula(device):
    torch.manual_seed(0)
    layer = GraphConv(3, 5, torch.tensor(edges())).to(device, torch.float64)
    for weight in (layer.edge_weight, layer.own_weight):
        torch.nn.init.uniform_(weight, 0.5, 1.5)
    x = torch.randn(468, 3, 2, 4, dtype=torch.float64, device=device, requires_grad=True)

    adjacency = np.eye(468)
    for a, b in edges():
        adjacency[a, b] = adjacency[b, a] = 1
    normalised = torch.tensor(adjacency / adjacency.sum(axis=1, keepdims=True), device=device)
    learned = torch.zeros_like(normalised).index_put((layer.targets, layer.sources), layer.edge_weight)
    partitions = [(layer.own, layer.own_weight.diag()), (layer.neighbours, learned)]
    dense = sum(torch.einsum("vw,oc,wcnt->vont", normalised * m, conv.weight[:, :, 0, 0], x) for conv, m in partitions)

    found = layer(x)
    torch.testing.assert_close(found, dense, atol=1e-6, rtol=1e-6)
    gradients = [torch.autograd.grad(y.square().sum(), [x, *layer.parameters()]) for y in (found, dense)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-5)


def test_turns_cover_thirty_degrees_and_flip_half():
    torch.manual_seed(0)
    turns = random_rotations(torch.empty(4000), 30, flip=True)
    degrees = torch.rad2deg(torch.atan2(-turns[:, 0, 1], turns[:, 1, 1]))
    assert 29.5 < degrees.max() <= 30 and -30 <= degrees.min() < -29.5
    assert (turns.det() < 0).float().mean().item() == pytest.approx(0.5, abs=0.03)
    assert (random_rotations(torch.empty(99), 30, flip=False).det() > 0).all()


def test_a_flip_negates_x_and_swaps_partners():
    landmarks = torch.randn(2, 3, 468, 2)
    turns = torch.tensor([[[-1.0, 0], [0, 1]], [[0, -1], [1, 0]]])
    flipped, turned = Gcn(widths=[4]).network().rotate(landmarks, turns)
    assert torch.equal(flipped, landmarks[0][:, mirror()] * torch.tensor([-1, 1]))
    assert torch.equal(turned, torch.stack([-landmarks[1, ..., 1], landmarks[1, ..., 0]], dim=-1))


@pytest.mark.parametrize("sign", [1, -1])
def test_turned_flow_is_the_flow_of_turned_frames(portrait, sign):
    first = np.ascontiguousarray(portrait[60:188, 96:224])
    second = cv2.warpAffine(first, np.float32([[1.02, 0, 0], [0, 1, 0.7]]), (128, 128))
    turn = np.array([[sign * np.cos(0.5), -np.sin(0.5)], [sign * np.sin(0.5), np.cos(0.5)]])
    matrix = np.column_stack([turn, 63.5 - turn @ [63.5, 63.5]])
    truth = liu(*(cv2.warpAffine(image, matrix, (128, 128)) for image in (first, second)))
    found = rotate_flow(torch.tensor(liu(first, second))[None, None], torch.tensor(turn).float()[None])[0, 0].numpy()
    assert np.linalg.norm(found - truth, axis=-1)[32:96, 32:96].mean() < 0.05


def test_the_papers_networks_have_their_published_sizes():
    def count(module):
        return sum(parameter.numel() for parameter in module.parameters())

    from torchvision.models.video import r3d_18

    with torch.device("meta"):
        resnet, reference = BinaryCnn().network().backbone, r3d_18()
        networks = [Flow3dCnn().network(), Rgb3dCnn().network()]
    # ResNet-50 without its classifier; torchvision's R3D-18 without its stem and classifier.
    assert count(resnet) == 23_508_032
    for network in networks:
        assert count(network.layers[3:]) == count(reference) - count(reference.stem) - count(reference.fc)


def test_pooling_in_two_steps_is_the_3d_max_pool():
    x = torch.randn(2, 3, 7, 6, 9).contiguous(memory_format=torch.channels_last_3d)
    assert torch.equal(pool_space_then_time(x), torch.nn.functional.max_pool3d(x, 3, 2, 1))


def test_a_flipped_sequence_is_the_mesh_of_the_flipped_video(tmp_path, portrait, write_video):
    """The head turns aside, since a frontal face is its own flip."""
    puppet = puppet_of(portrait)
    yaw = np.outer(puppet.rest[:, 2].max() - puppet.rest[:, 2], [0.35, 0, 0])
    frames = np.array([puppet.render(puppet.rest + amount * yaw) for amount in np.linspace(0.5, 1, 8)])
    sequences = []
    for name, video in (("plain", frames), ("flipped", frames[:, :, ::-1])):
        track_face(write_video(tmp_path / f"{name}.mkv", video), Extract()).save(tmp_path / name)
        sequences.append(torch.tensor(LandmarkReader(8, 1).read((tmp_path / name,), -1, None)))
    plain, truth = sequences
    flipped = Gcn(widths=[4]).network().rotate(plain[None], torch.tensor([[[-1.0, 0], [0, 1]]]))[0]
    eyes = (truth[:, 33] - truth[:, 263]).norm(dim=1).mean()

    def error(found):
        return ((found - truth).norm(dim=2).mean() / eyes).item()

    assert error(flipped) < 0.02 and error(flipped) < error(plain) / 2


def test_turned_frames_are_numpys_quarter_turn():
    clip = torch.randint(256, (1, 2, 8, 8, 3), dtype=torch.uint8)
    turned = rotate_frames(clip, torch.tensor([[[0.0, -1], [1, 0]]]))
    np.testing.assert_allclose(turned, np.rot90(clip.numpy(), -1, (2, 3)), atol=1e-3)


@pytest.mark.parametrize("width", [2, 4, 8])
def test_a_narrow_strided_unit_has_the_gradient_of_double_precision(width):
    """oneDNN, which only single precision uses, once wrote past its buffer here."""
    torch.manual_seed(0)
    network, batch = Gcn(widths=[width, 2 * width], dropout=0.0).network(), torch.randn(8, 6, 468, 2)
    weight = network.units[1].residual[0].weight
    single = torch.autograd.grad(network(batch).square().sum(), weight)[0]
    double = torch.autograd.grad(network.double()(batch.double()).square().sum(), weight)[0]
    torch.testing.assert_close(single.double(), double, atol=1e-3 * double.abs().max(), rtol=0)

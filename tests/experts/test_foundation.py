import numpy as np
import pytest
import timm
import torch

from facepad.errors import FacepadError
from facepad.experts.expert import FitContext, Labelled
from facepad.experts.foundation.config import Foundation
from facepad.experts.foundation.model import FeatureExtractor, LoraNet, cropped_tight, frozen_extractor
from facepad.params.schema import Train
from facepad.store.backbones import backbone_file
from facepad.store.entries import write_entry

DINO = "vit_small_patch14_dinov2.lvd142m"


def test_the_last_depth_is_timms_own_output(portrait):
    weights = {"file": str(backbone_file(DINO))}
    model = timm.create_model(DINO, pretrained=True, pretrained_cfg_overlay=weights, dynamic_img_size=True).eval()
    crop = np.ascontiguousarray(portrait[60:172, 100:212])
    normalised = (torch.tensor(crop) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    tokens = model.forward_features(normalised.permute(2, 0, 1)[None])[0].detach().numpy()
    described = frozen_extractor(DINO, 112, (0.75, 1.0)).describe(crop).reshape(2, 3, 384)
    truth = np.stack([tokens[1:].mean(axis=0), tokens[1:].std(axis=0), tokens[0]])
    assert described[-1] == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "width"),
    [("resnet18.a1_in1k", 2 * (128 + 512)), ("convnext_atto", 2 * (80 + 320)), ("test_vit", 2 * 3 * 64)],
)
def test_other_kinds_of_backbone_serve(name, width):
    assert FeatureExtractor(name, 64, [0.5, 1], pretrained=False).eval().describe(
        np.zeros((64, 64, 3), np.uint8)
    ).shape == (width,)


def test_an_unknown_backbone_is_named():
    with pytest.raises(FacepadError, match="unknown backbone 'dino_v9'"):
        FeatureExtractor("dino_v9", 64, [0.5, 1], pretrained=False)


def test_low_rank_tuning_starts_from_the_backbone_and_changes_each_layer_by_that_rank():
    torch.manual_seed(0)
    trunk, batch = (
        FeatureExtractor("test_vit", 32, [0.5, 1], pretrained=False),
        torch.randint(256, (8, 1, 32, 32, 3), dtype=torch.uint8),
    )
    layer, before = trunk.layers.blocks[0].attn.qkv, trunk.eval()(batch[:, 0])
    weight, embedding = layer.weight.clone(), trunk.layers.patch_embed.proj.weight.clone()
    network = LoraNet(trunk, 1, rank=3).train()
    assert torch.equal(network.tokens(batch)[:, 0], before)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(3):
        torch.nn.functional.cross_entropy(network(batch), torch.arange(8) % 2).backward()
        optimizer.step()
    assert torch.linalg.matrix_rank(layer.weight - weight, atol=1e-5) == 3
    assert torch.equal(trunk.layers.patch_embed.proj.weight, embedding)


def test_a_tight_crop_keeps_the_face_and_flattens_what_a_close_picture_would_lack():
    shares = []
    for crop in np.random.default_rng(0).integers(0, 256, (40, 60, 60, 3), np.uint8):
        tight = cropped_tight(crop, margin=2.0)
        assert np.array_equal(tight[24:36, 24:36], crop[24:36, 24:36]) and np.array_equal(
            tight, cropped_tight(crop, 2.0)
        )
        shares.append((tight != tight[0, 0]).any(axis=-1).mean())
    # The face's square is a quarter of this crop; the picture is 0.9 to 1.4 times as high, and may be narrower.
    assert 0.75 * 0.9**2 / 4 - 0.02 < min(shares) < 0.25 < max(shares) < 1.4**2 / 4 + 0.02


def test_a_sample_without_surroundings_is_judged_by_what_tight_faces_taught(tmp_path):
    rng = np.random.default_rng(0)

    def sample(face, context, tight, padding):
        entries = [tmp_path / f"{rng.integers(10**12)}.npz" for _ in range(4)]
        for entry, value in zip(entries, (face, context, tight, padding), strict=True):
            with write_entry(entry) as written:
                written.add_arrays(frames=np.zeros(1, int), values=np.float32([[value + rng.normal(0, 0.01)]]))
        return tuple(entries)

    # In a wide picture the face says nothing and the context all; cropped tight, a high value is bona fide.
    signs = [1, -1] * 8
    split = Labelled([sample(0, sign, sign, 0) for sign in signs], [sign > 0 for sign in signs], [0] * 16)
    model = Foundation().fit(FitContext(split, split, 0, Train(), {}, None))
    asked = {"wide": sample(0, -1, 1, 0.6), "tight": sample(1, -1, -1, 0.8), "tight attack": sample(-1, 1, 1, 0.8)}
    assert (Foundation().scorer(model, Train())(asked).overall > 0.5).tolist() == [False, True, False]

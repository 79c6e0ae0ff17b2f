"""Backbones by any name. No test here reaches a hub."""

import json
import shutil

import pytest
import safetensors.torch
import timm
import torch

from facepad.errors import FacepadError
from facepad.experts.networks.pretrained import Backbone
from facepad.store import backbones, weights

IMAGES = torch.randint(0, 256, (2, 64, 64, 3), generator=torch.Generator().manual_seed(0), dtype=torch.uint8)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty weights folder. Returns what puts a file in an empty Hugging Face cache."""
    monkeypatch.setenv("FACEPAD_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setattr(weights, "_bundles", [])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("backbone_file", "backbone_sha256", "config_file"):
        getattr(backbones, name).cache_clear()

    def cache(repository, name, content):
        home = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        for path, data in {home / "refs/main": b"a" * 40, home / "snapshots" / ("a" * 40) / name: content}.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    yield cache
    for name in ("backbone_file", "backbone_sha256", "config_file"):
        getattr(backbones, name).cache_clear()


def same_features(name, model, mean=0.5, std=0.5):
    ours = Backbone(name, 64, -1, pretrained=True).eval()(IMAGES)
    return torch.allclose(
        ours, model.eval().forward_features((IMAGES.permute(0, 3, 1, 2) / 255 - mean) / std), atol=1e-4
    )


def trained(**options):
    model = timm.create_model("test_resnet", **options)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return model


def test_a_name_without_its_tag_comes_from_the_hubs_cache(offline):
    offline(
        "timm/test_resnet.r160_in1k", "model.safetensors", safetensors.torch.save((model := trained()).state_dict())
    )
    assert same_features("test_resnet", model)


def test_another_repository_brings_its_own_normalisation(offline, tmp_path):
    described = {"mean": [0.2] * 3, "std": [0.7] * 3}
    config = {"architecture": "test_resnet", "num_classes": 2, "pretrained_cfg": described}
    offline("lab/net", "config.json", json.dumps(config).encode())
    offline("lab/net", "model.safetensors", safetensors.torch.save((model := trained(num_classes=2)).state_dict()))
    assert same_features("hf-hub:lab/net", model, 0.2, 0.7)
    shutil.rmtree(tmp_path / "hub")
    assert same_features("hf-hub:lab/net", model, 0.2, 0.7)


def test_a_local_checkpoint_is_loaded_whole_or_refused_and_is_in_the_key(offline, tmp_path):
    hashes = set()
    for number, model in enumerate([trained(num_classes=2), trained()]):
        torch.save({"state_dict": model.state_dict()}, path := tmp_path / f"my {number}.pth")
        assert same_features(f"test_resnet@{path}", model)
        hashes.add(backbones.backbone_sha256(f"test_resnet@{path}"))
    assert len(hashes) == 2
    with pytest.raises(FacepadError, match="not a state dict of timm's test_efficientnet"):
        backbones.backbone_file(f"test_efficientnet@{path}")
    with pytest.raises(FacepadError, match="which is not there"):
        backbones.backbone_file("test_resnet@absent.pth")


@pytest.mark.parametrize(
    ("name", "hint"), [("resnet19", "'resnet18'|'resnet10t'|'resnet"), ("resnet18.a9", "resnet18.a")]
)
def test_a_typo_is_not_blamed_on_the_connection(offline, name, hint):
    with pytest.raises(FacepadError, match=f"unknown backbone.*did you mean .*({hint})"):
        backbones.backbone_file(name)


def test_a_vision_transformer_gives_its_patches_at_any_size():
    backbone = Backbone("test_vit", 64, -1, pretrained=False).eval()
    reference = backbone.layers.model
    tokens = reference.blocks(reference._pos_embed(reference.patch_embed(backbone.normalise(IMAGES))))[:, 1:]
    expected = torch.nn.functional.layer_norm(tokens, [backbone.width])
    assert torch.allclose(backbone(IMAGES).flatten(2).mT, expected, atol=1e-5)
    assert backbone(IMAGES[:, :40, :40]).shape == (2, backbone.width, 3, 3)

"""A backbone's weights, by its name: one of timm's, a repository on Hugging Face, or `MODEL@FILE` for a local file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from facepad.errors import FacepadError, SetupError, unknown
from facepad.store import weights
from facepad.store.files import read_json
from facepad.store.hashes import sha256
from facepad.store.keys import digest
from facepad.store.named_files import require_file

HUB = "hf-hub:"
HUB_WEIGHTS = "model.safetensors"
# Revision and sha256. Any other timm model comes from its main branch.
BACKBONES = {
    "resnet18.a1_in1k": (
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "resnet50.a1_in1k": (
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
    "resnet18.tv_in1k": (
        "bbd144b3e5565108aad885f145491d11bc6ce807",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "resnet50.tv_in1k": (
        "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
        "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "mobilenetv3_small_100.lamb_in1k": (
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    ),
    "mobilenetv4_conv_small.e2400_r224_in1k": (
        "331fb803779522b685cf942e15f914fb6741c1eb",
        "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
    ),
    "vit_small_patch14_reg4_dinov2.lvd142m": (
        "c04b5193082a8d5b0c4856c7937384a48136c5de",
        "dca70548ecd7b03ffba6172c4db403014511b5ee6073f9fca72ba9e6e602a25d",
    ),
    "vit_base_patch14_reg4_dinov2.lvd142m": (
        "3b06466a5548c52b8b98822e1390987695fcbf82",
        "c24ecfb4a1d8ca79193f6b9efcffc461872a09ddac43a0931357e4802931a006",
    ),
    "vit_small_patch14_dinov2.lvd142m": (
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


def model_of(name: str) -> str:
    """The name without its local file."""
    return name.partition("@")[0].removeprefix(HUB)


def is_repository(name: str) -> bool:
    return "/" in model_of(name)


def file_name(name: str) -> str:
    """What the weights are called in an export."""
    plain = name if re.fullmatch(r"[\w.-]+", name) else f"{model_of(name).rpartition('/')[2]}-{digest(name)[:8]}"
    return f"{plain}.safetensors"


def config_name(name: str) -> str:
    """The same for a repository's `config.json`, which says what model it holds."""
    return str(Path(file_name(model_of(name))).with_suffix(".json"))


@cache
def backbone_file(name: str) -> Path:
    """Its weights, in timm's layout."""
    if "@" not in name or weights.bundled(file_name(name)):
        expected = BACKBONES.get(name, (None, None))[1]
        return weights.fetch(file_name(name), expected, lambda scratch: _download(name, scratch))
    source = require_file(Path(name.partition("@")[2]).expanduser())
    if is_repository(name):
        config_file(name)
    kept = file_name(f"{model_of(name)}@{sha256(source)}")
    return weights.fetch(kept, None, lambda _: weights.keep(kept, _converted(name, source), None))


@cache
def backbone_sha256(name: str) -> str:
    """The sha256 of a backbone's weights. A pinned one needs no download."""
    return BACKBONES[name][1] if name in BACKBONES else sha256(backbone_file(name))


@cache
def config_file(name: str) -> Path:
    def download(scratch: Path) -> None:
        weights.keep(config_name(name), _from_hub(model_of(name), "config.json", "main", scratch), None)

    return weights.fetch(config_name(name), None, download)


def timm_config(name: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """A backbone's architecture, the description of its weights, and the arguments that its repository gives it."""
    import timm

    if is_repository(name):
        config = read_json(config_file(name))
        if not timm.is_model(str(config.get("architecture"))):
            raise FacepadError(f"{model_of(name)} does not hold one of timm's models")
        described = config.get("pretrained_cfg", config)
        kept = {key: described[key] for key in ("mean", "std", "input_size") if key in described}
        default = timm_config(config["architecture"])[1]
        return config["architecture"], default | kept, config.get("model_args", {})
    architecture = model_of(name).partition(".")[0]
    if not timm.is_model(architecture):
        raise FacepadError(unknown("backbone", architecture, timm.list_models()).partition(" (known")[0])
    try:
        found = timm.get_pretrained_cfg(model_of(name))
    except RuntimeError:
        raise FacepadError(unknown("backbone", model_of(name), timm.list_pretrained(f"{architecture}.*"))) from None
    return architecture, found.to_dict() if found else {}, {}


def create_model(name: str, file: Path | None, **options: Any) -> Any:
    """Builds a backbone with the weights of this file, or with random ones. It downloads no weights."""
    import timm

    architecture, config, arguments = timm_config(name)
    overlay = {"file": str(file), "custom_load": False} if file else None
    return timm.create_model(architecture, bool(file), config, overlay, checkpoint_path=None, **arguments | options)


def _serialised(model: Any) -> bytes:
    import safetensors.torch

    return safetensors.torch.save({key: tensor.contiguous().clone() for key, tensor in model.state_dict().items()})


def _converted(name: str, source: Path) -> bytes:
    """A local checkpoint without its classifier. Every other weight must be there."""
    try:
        return _serialised(create_model(name, source, num_classes=0))
    except FacepadError:
        raise
    except Exception as error:  # Each format fails in its own way.
        cause = " ".join(str(error).split())[:300]
        raise FacepadError(f"{source} is not a state dict of timm's {model_of(name)}: {cause}") from None


def _download(name: str, scratch: Path) -> None:
    tagged, repository = name, f"timm/{name}"
    if is_repository(name):
        repository = model_of(name)
    elif name not in BACKBONES:
        architecture, config, _ = timm_config(name)
        tagged, repository = f"{architecture}.{config.get('tag')}", config.get("hf_hub_id") or ""
        if not (repository or config.get("url")):
            raise FacepadError(f"timm has no pretrained weights for {name}: give your own, as {name}@FILE")
    revision, expected = BACKBONES.get(tagged, ("main", None))
    if repository.startswith("timm/"):
        content = _from_hub(repository, HUB_WEIGHTS, revision, scratch, expected)
    else:  # Others keep their weights under many names and layouts, which timm knows.
        import timm

        with _downloading(name):
            content = _serialised(timm.create_model(HUB * is_repository(name) + model_of(name), pretrained=True))
    weights.keep(file_name(name), content, expected)


def _from_hub(repository: str, file: str, revision: str, scratch: Path, expected: str | None = None) -> bytes:
    """A file from Hugging Face's cache on this machine, or else from the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for each in (revision, "main"):
        cached = try_to_load_from_cache(repository, file, revision=each)
        if isinstance(cached, str) and expected in (None, sha256(Path(cached))):
            return Path(cached).read_bytes()
    with _downloading(repository):
        return Path(hf_hub_download(repository, file, revision=revision, local_dir=scratch)).read_bytes()


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    from huggingface_hub import constants
    from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError

    # Users of mirrors set this to decades, meaning "wait", which overflows the timer of the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        yield
    except RepositoryNotFoundError, RemoteEntryNotFoundError:
        raise SetupError(f"Hugging Face has no timm model {name}, or you may not read it") from None
    except Exception as error:  # The hub's errors share no base class with those of its HTTP client.
        raise weights.unreachable(f"the backbone {name}", str(error).partition("\n")[0]) from None

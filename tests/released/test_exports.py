"""An export of format 1 must open in every later version: its settings must parse, and its weights must fit."""

import json
from pathlib import Path

import pytest

from facepad.detector.bundle import Bundle
from facepad.methods import resolve
from facepad.store.keys import digest

FOLDER = Path(__file__).parent / "format1"
LAYOUTS = json.loads((FOLDER / "layouts.json").read_text())


def layout_of(method):
    return digest({name: list(tensor.shape) for name, tensor in method.network().state_dict().items()})


def test_the_description_of_every_method_keeps_its_settings():
    bundle = Bundle.load(FOLDER)
    for name, method in resolve(bundle.methods, "paper").items():
        assert bundle.methods[name].items() <= ({"kind": name} | method.model_dump()).items()


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_network_keeps_the_names_and_shapes_of_its_weights(name):
    assert layout_of(resolve(Bundle.load(FOLDER).methods, "paper")[name]) == LAYOUTS[name]

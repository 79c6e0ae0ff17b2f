import sys
from pathlib import Path

import pytest

from facepad.errors import FacepadError
from facepad.methods import DEFAULT_METHODS, PAPER_METHODS, resolve_methods
from facepad.params.schema import Params, load_params

ROOT = Path(__file__).parents[2]
LEAST = {"datasets": {"a": {"path": "a.csv"}}, "protocols": {"p": {"train": "a", "test": "a"}}, "methods": ["gcn"]}


def methods(**changes):
    return resolve_methods(Params.parse(LEAST | changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"flwo": {}}, "unknown key 'flwo'; did you mean 'flow'"),
        ({"flow": {"alhpa": 1}}, "flow: unknown key 'alhpa'; did you mean 'alpha'"),
        ({"datasets": {"a": {"paht": "x"}}}, "datasets.a: unknown key 'paht'; did you mean 'path'"),
        ({"methods": {"gnc": {}}}, "unknown method 'gnc'; did you mean 'gcn'"),
        ({"methods": {"gcn": {"epoch": 1}}}, "methods.gcn: unknown key 'epoch'; did you mean 'epochs'"),
        (
            {"methods": {"binary_cnn": {"view": {"sise": 64}}}},
            "binary_cnn.view: unknown key 'sise'; did you mean 'size'",
        ),
        ({"methods": {"stack": {"experts": ["and_rule"]}}}, "unknown expert 'and_rule'"),
        ({"protocols": {"p": {"train": "a", "test": "b"}}}, "protocols.p: unknown dataset 'b'"),
        ({"protocols": {"../p": {"train": "a", "test": "a"}}}, "cannot be a name"),
        ({"methods": {"gcn": {"epochs": True}}}, "methods.gcn.epochs: Input should be a valid integer, not True"),
        ({"methods": {"gain": {"photometric": "lbp"}}}, "gain: photometric: lbp is not a deep expert"),
        ({"methods": {"gain": {"photometric": "gain"}}}, "cannot build on gain"),
        ({"methods": {"gain": {"geometric": "ssdg_m"}}}, "not of the kind gcn"),
        ({"methods": {"maddg": {"epochs": 5}}}, "includes source_epochs"),
        ({"methods": {"mine": {"kind": "nowhere:Mine"}}}, "methods.mine: kind: No module named 'nowhere'"),
        ({"methods": {"mine": {"kind": "pathlib:Path"}}}, "nor a subclass"),
        ({"methods": {"mine": {"kind": "facepad.experts.expert:Expert"}}}, "does not define fit, reads, scorer"),
        ({"flow": {"ratio": 0.2}}, "flow.ratio"),
        ({"protocols": ["OCI_to_M"]}, "O stands for the one dataset of kind oulu_npu, and there are 0"),
        ({"protocols": ["b"]}, "'b' names no protocol"),
        ({"protocols": ["a", "a"]}, "lists something twice"),
        ({"seeds": [1, 1]}, "lists something twice"),
        ({"splits": {"test": 0.7}}, "nothing for train"),
        ({"movement": {"normal": ["print"]}}, "lists something twice"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(FacepadError, match=message):
        methods(**changes)


def test_the_shipped_file_states_the_defaults():
    shipped = load_params(ROOT / "params.yaml")
    required = shipped.model_dump(include={"datasets", "protocols", "methods", "recipe", "gate"})
    assert shipped == Params.parse(required)
    assert list(shipped.methods) == DEFAULT_METHODS


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text((ROOT / "params.yaml").read_text() + "seeds: [1]\n")
    with pytest.raises(FacepadError, match="duplicate key"):
        load_params(tmp_path / "params.yaml")


def test_a_stack_brings_in_its_experts():
    assert list(methods(methods=["stack"])) == ["stack", "photo_expert", "video_expert", "shortcut"]


def test_gain_brings_in_its_branches_and_one_kind_can_run_twice():
    found = methods(
        methods={"gain": {"geometric": "still"}, "still": {"kind": "gcn", "displacements": False}, "gcn": {}}
    )
    assert list(found) == ["gain", "still", "gcn", "ssdg_r", "shortcut"]
    assert found["still"].departures() == found["gcn"].departures() | {"displacements": False}
    assert found["gcn"].departures() == found["gcn"].DEPARTURES


def test_the_reference_page_is_the_schemas(shell):
    assert shell(sys.executable, ROOT / "docs/parameters.py") == (ROOT / "docs/parameters.md").read_text("utf-8")


def test_a_given_setting_is_a_departure():
    expert = methods(methods={"photo_expert": {"view": {"size": 112}}})["photo_expert"]
    assert expert.departures() == expert.DEPARTURES | {"view.size": 112}


def test_no_method_of_the_papers_claims_to_follow_its_paper_wholly():
    found = methods(methods=list(PAPER_METHODS))
    for name in PAPER_METHODS:
        assert found[name].departures() and ";" not in str(found[name].departures()), name


def test_the_papers_recipes_start_from_the_weights_that_their_rates_were_set_for():
    found = methods(methods=list(PAPER_METHODS)).values()
    assert {getattr(method, "pretrained", None) for method in found} == {None, "resnet50.tv_in1k", "resnet18.tv_in1k"}


def test_given_settings_override_the_quick_recipe():
    assert methods(recipe="quick", methods={"gcn": {"frames": 5}})["gcn"].departures()["frames"] == 5

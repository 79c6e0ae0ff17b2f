"""A fingerprint changes with whatever can change a result, and with nothing else."""

import gc
import importlib
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from facepad.methods import EXPERTS, METHODS
from facepad.pipeline.train import fit
from facepad.store import definitions, fingerprints
from facepad.store.fingerprints import PACKAGE, Code
from facepad.store.hashes import Memos

MODULES = {
    "mine": '''
import warnings
import helpers
import registered
from facepad.params.section import Section
from kit import LIMIT
from starred import *

SCALE = 2
TABLE = {}
TABLE["filled"] = 3


def unused():
    import scipy
    return 4


class Layer:
    def called_by_a_library(self):
        return 5


class Method(Section):
    depth: int = 6

    def fit(self, x: int) -> int:
        """Words."""
        from lazy import late

        if x < 0:
            warnings.warn("negative")
            raise ValueError(f"bad {x}")
        return helpers.used(x) * SCALE + late() + LIMIT + self.inner() + getattr(self, "by_name")(), Layer(), TABLE

    def inner(self):
        return 7

    def by_name(self):
        return 8

    def remark(self):
        return 9
''',
    "helpers": "import numpy\ndef used(x):\n    return numpy.sqrt(x) + 10\ndef spare():\n    return 11\n",
    "lazy": "def late():\n    import yaml\n    return 12\n",
    "registered": "import atexit\n@atexit.register\ndef hook():\n    return 13\n",
    "starred": "ANYTHING = 14\n",
    "kit/__init__": "from .limits import LIMIT, OTHER\n",
    "kit/limits": "LIMIT = 15\nOTHER = 16\n",
}


@pytest.fixture
def fingerprint(tmp_path, monkeypatch, memos):
    """Of `Method.fit`, after replacing some text in the modules."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "kit").mkdir()

    def after(old="", new=""):
        assert not old or sum(text.count(old) for text in MODULES.values()) == 1
        for name, text in MODULES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        importlib.invalidate_caches()
        return Code(memos).fingerprint("mine.Method", calling=["fit"])

    return after


@pytest.mark.parametrize(
    "old",
    [
        *("SCALE = 2", '"] = 3', "return 5", "int = 6", "return 7", "return 8", "+ 10", "return 12", "return 13"),
        *("= 14", "= 15", "x < 0"),
    ],
)
def test_what_can_be_reached_counts(fingerprint, old):
    assert fingerprint()["code"] != fingerprint(old, old + "1" if old[-1] != "0" else old[:-1] + "1")["code"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return 4", "return 40"),
        ("return 9", "return 90"),
        ("return 11", "return 110"),
        ("= 16", "= 160"),
        ("Words.", "Other words."),
        ("SCALE = 2", "SCALE = (2)  # why"),
        ("x: int) -> int", "x: float) -> float"),
        ('"negative"', '"below zero"'),
        ("bad {x}", "{x} is bad"),
        ("class Layer:", "class Unused:\n    pass\n\n\nclass Layer:"),
    ],
)
def test_nothing_else_does(fingerprint, old, new):
    assert fingerprint() == fingerprint(old, new)


def test_any_library_that_is_reached_has_its_version_in_it(fingerprint):
    found = fingerprint()
    assert found["numpy"] == np.__version__ and set(found) == {"code", "numpy", "PyYAML"}


@pytest.mark.parametrize("lookup", ["getattr(helpers, 'sp' + 'are')()", "vars(helpers)"])
def test_a_module_that_is_used_whole_counts_whole(fingerprint, monkeypatch, lookup):
    monkeypatch.setitem(MODULES, "mine", MODULES["mine"].replace("helpers.used(x)", lookup))
    assert fingerprint() != fingerprint("return 11", "return 110")


@pytest.fixture(scope="module")
def memos():
    """Shared, because listing the installed libraries and parsing facepad take two seconds."""
    return Memos(None)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return shutil.copytree(PACKAGE, tmp_path_factory.mktemp("copy") / "facepad", ignore=shutil.ignore_patterns("*.pyc"))


NETWORKS = {"photo_expert", "video_expert", "binary_cnn", "gcn", "gain", "rgb_3dcnn", "flow_3dcnn", "ssdg_r", "ssdg_m"}
NETWORKS |= {"maddg", "lstm_cnn", "foundation_lora", "sa_fas", "dinov2_reg"}


@pytest.mark.parametrize(
    ("file", "old", "new", "refitted"),
    [
        ("datasets/videos.py", "do not parse:", "are unknown:", set()),
        ("experts/readers.py", "class RowReader", "class Unused:\n    pass\n\n\nclass RowReader", set()),
        ("training/callbacks.py", "training diverged", "it diverged", set()),
        ("experts/ssdg/config.py", '"patch": 80', '"patch": 81', set()),
        ("training/scoring.py", "double().softmax", "float().softmax", set()),
        ("experts/readers.py", "entry.array(str(frame))", "entry.array(str(frame + 1))", {"flow_3dcnn"}),
        ("experts/ssdg/model.py", "FEATURES = 512", "FEATURES = 256", {"ssdg_r", "ssdg_m"}),
        ("training/loop.py", "WARM_UP = 0.1", "WARM_UP = 0.2", NETWORKS),
    ],
)
def test_an_edit_to_facepad_refits_only_what_it_reaches(package, memos, monkeypatch, file, old, new, refitted):
    def fingerprints_of_fits():
        code = Code(memos)
        return {name: code.fingerprint(fit, kind) for name, kind in METHODS.items() if name in EXPERTS}

    spec = importlib.util.spec_from_file_location("facepad", package / "__init__.py")
    monkeypatch.setattr(
        fingerprints, "find_spec", lambda top: spec if top == "facepad" else importlib.util.find_spec(top)
    )
    monkeypatch.setattr("facepad.store.hashes.SETTLING_NS", -(10**9))
    before, text = fingerprints_of_fits(), (package / file).read_text("utf-8")
    assert old in text
    (package / file).write_text(text.replace(old, new), "utf-8")
    after = fingerprints_of_fits()
    (package / file).write_text(text, "utf-8")
    assert {name for name in before if before[name] != after[name]} == refitted


def another_python():
    if (found := shutil.which("python3.15")) and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
        return found
    pytest.skip("python3.15 is not on PATH")


@pytest.mark.slow
def test_the_next_python_gives_the_same_digests(shell):
    program = (
        "import json, pathlib, runpy, sys; summarise = runpy.run_path(sys.argv[1])['summarise'];"
        "print(json.dumps([sys.version_info[:2], [summarise(pathlib.Path(file)) for file in sys.argv[2:]]]))"
    )
    files = sorted([*PACKAGE.rglob("*.py"), *Path(__file__).parents[1].rglob("*.py")])
    version, theirs = json.loads(shell(another_python(), "-c", program, definitions.__file__, *files))
    assert version != list(sys.version_info[:2])
    assert theirs == [definitions.summarise(file) for file in files]


@pytest.mark.slow
def test_code_is_digested_while_the_collector_switches_threads():
    expected = Code(Memos(None)).fingerprint("facepad.methods")
    gc.callbacks.append(switch := lambda *_: time.sleep(1e-4))
    try:
        assert Code(Memos(None)).fingerprint("facepad.methods") == expected
    finally:
        gc.callbacks.remove(switch)

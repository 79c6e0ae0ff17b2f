"""Downloads, from a made-up index on disk and a made-up hub on loopback."""

import os
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from facepad.errors import SetupError
from facepad.store.wheels import unpack_wheel

WHEEL = "models-1-py3-none-any.whl"
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The URL of an index with one wheel. Neither installer has any setting, or may use the network."""
    (folder := tmp_path / "index/models").mkdir(parents=True)
    (folder / "index.html").write_text(f'<a href="{WHEEL}">{WHEEL}</a>')
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr("models/face.tflite", "weights")
        wheel.writestr("models-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: models\nVersion: 1\n")
        wheel.writestr("models-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("models-1.dist-info/RECORD", "")
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    nowhere = (tmp_path / "nowhere").as_uri()
    settings = {"UV_OFFLINE": 1, "PIP_INDEX_URL": nowhere, "PIP_CONFIG_FILE": os.devnull, "XDG_CONFIG_HOME": tmp_path}
    for name, value in (settings | {"PIP_DISABLE_PIP_VERSION_CHECK": 1}).items():
        monkeypatch.setenv(name, str(value))
    for name in ("project", "owner", "out"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "owner/.venv"))
    return folder.parent.as_uri()


@pytest.mark.parametrize(
    "place",
    [
        "PIP_INDEX_URL",
        *(pytest.param(each, marks=needs_uv) for each in ("UV_DEFAULT_INDEX", "uv.toml", "owner/pyproject.toml")),
    ],
)
def test_a_wheel_comes_from_an_index_that_only_one_installer_knows(index, tmp_path, monkeypatch, place):
    if place.isupper():
        monkeypatch.setenv(place, index)
    else:
        table = "index" if place == "uv.toml" else "tool.uv.index"
        (tmp_path / place).write_text(f'[[{table}]]\nurl = "{index}"\ndefault = true\n')
    unpack_wheel("models==1", tmp_path / "out")
    assert (tmp_path / "out/models/face.tflite").read_text() == "weights"


@needs_uv
def test_without_an_index_both_installers_give_their_reasons(index, tmp_path):
    with pytest.raises(SetupError) as caught:
        unpack_wheel("models==1", tmp_path / "out")
    assert "uv: " in str(caught.value) and "pip: ERROR: No matching distribution" in str(caught.value)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path == "/timm/resnet10t.c3_in1k/resolve/main/model.safetensors" else 404)
        for name, value in {"X-Repo-Commit": "a" * 40, "ETag": '"b"', "Content-Length": "7"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"weights")


def test_a_backbone_is_downloaded_under_a_timeout_of_decades(shell, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
            "HF_HUB_OFFLINE": "0",
            "HF_HOME": str(tmp_path / "hub"),
            "FACEPAD_WEIGHTS": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        try:
            program = "from facepad.store import backbones; backbones.backbone_file('resnet10t.c3_in1k')"
            shell(sys.executable, "-c", program, **variables)
        finally:
            hub.shutdown()
    assert (tmp_path / "resnet10t.c3_in1k.safetensors").read_text() == "weights"

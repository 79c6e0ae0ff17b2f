"""Nothing that leaves the machine by default holds a face or its landmarks, and nothing is sent anywhere."""

import base64
import io
import re
import sys
import zipfile

import numpy as np
from end_to_end.lab import WATCH_NETWORK, at_start
from PIL import Image

from facepad.faces.tracking import Tracker
from facepad.params.schema import Extract


def contents(files):
    """Each file, each member of an archive, and each picture embedded in a page."""
    for path in files:
        if path.is_file():
            yield (content := path.read_bytes())
            yield from map(base64.b64decode, re.findall(rb"base64,([\w+/=]+)", content))
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    yield from map(archive.read, archive.namelist())


def leaks(files, secrets):
    found = set()
    for content in contents(files):
        found |= {kind for kind, samples in secrets.items() if any(sample in content for sample in samples)}
        if content.startswith((b"\x89PNG", b"\xff\xd8\xff")):
            picture = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
            found |= {"face"} if Tracker(Extract())(picture) is not None else set()
    return found


def test_a_push_mlflow_and_the_reports_hold_no_face_or_landmarks(lab, tmp_path):
    secrets = {
        "landmarks": [],
        "crops": [],
        "videos": [p.read_bytes()[-64:] for p in lab.manifest.parent.rglob("*.mp4")],
    }
    for path in lab.store("tracks"):
        points = np.load(path)["landmarks"][0, :4]
        if np.isfinite(points).all():
            secrets["landmarks"] += [
                points.tobytes(),
                str(points[0, 0]).encode() + b",",
                points.astype(float).tobytes(),
            ]
    for path in lab.store("views"):
        with zipfile.ZipFile(path) as view:
            secrets["crops"] += [view.read(name)[200:264] for name in view.namelist() if name == "0.png"]
    private = [next(iter(lab.store("tracks"))), *list(lab.store("views"))[:8], *lab.manifest.parent.glob("0/*")]
    assert leaks([*private, *lab.store("tracks")], secrets) == {"landmarks", "crops", "videos", "face"}

    lab.run("dvc", "remote", "add", "--local", "--default", "shelf", tmp_path / "shelf")
    lab.run("dvc", "push", "--run-cache")
    lab.run("git", "add", "--all")
    committed = [lab.root / name for name in lab.run("git", "ls-files", "-z").split("\0")]
    pushed, logged = list(tmp_path.glob("shelf/**/*")), [*lab.root.glob("mlruns/**/*"), lab.root / "mlflow.db"]
    assert min(len(pushed), len(logged), len(committed)) > 20
    assert leaks([*pushed, *logged, *committed], secrets) == set()


def test_a_run_with_its_weights_cached_opens_no_connection(built, shell, tmp_path):
    log = (built.root.parent / "watch/log").read_text()
    assert all(
        command in log
        for command in (
            "dvc repro",
            "-Pm facepad.pipeline.launcher",
            "job .facepad/jobs/train_on_cpu",
            "facepad run publish",
        )
    )
    assert [line for line in log.splitlines() if not line.startswith("started")] == []

    own = (
        "import socket; server = socket.create_server(('127.0.0.1', 0)); socket.socket().connect(server.getsockname())"
    )
    shell(sys.executable, "-c", own, **at_start(tmp_path, WATCH_NETWORK))
    assert "connection to ('127.0.0.1'" in (tmp_path / "log").read_text()

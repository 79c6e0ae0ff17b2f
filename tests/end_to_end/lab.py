"""One small project that tests share, built with real DVC, Snakemake and MLflow."""

import csv
import os
import re
import shutil

import numpy as np
from PIL import Image
from ruamel.yaml import YAML

from facepad.simulation.demo import variant
from facepad.store.backbones import backbone_file

TINY = {"epochs": 2, "epoch_size": 16, "batch_size": 8}
METHODS = {
    "photo_expert": TINY | {"view": {"size": 48}},
    "video_expert": {"attacks": ["mask"], "view": {"size": 48}},
    "flow_3dcnn": TINY | {"view": {"size": 32}, "flow_size": 16},
    "gcn": TINY | {"widths": [4, 8], "frames": 6},
    "gain": TINY | {"photometric": "photo_expert"},
    "stack": {"experts": ["photo_expert", "video_expert", "flow_3dcnn"]},
}


WATCH_NETWORK = """
import os, socket, sys

def note(line):
    with open(os.path.join(os.path.dirname(__file__), "log"), "a") as log:
        print(line, file=log)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        note(f"connection to {arguments[1]}")
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        note(f"connection after looking up {arguments[0]}")

note(f"started {' '.join(sys.orig_argv[1:])}")
sys.addaudithook(watch)
"""


def on_path(*folders):
    return {"PYTHONPATH": os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])])}


def at_start(folder, code, *others):
    """The environment in which every Python process runs `code` first."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return on_path(folder, *others)


def code_blocks(markdown):
    """Each block's language and text."""
    return re.findall(r"```(\w+)\n(.*?)```", markdown, re.DOTALL)


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Lab:
    def __init__(self, root, shell):
        self.root, self.shell = root, shell
        self.manifest = root.parent / "my vidéos/manifest.csv"

    def copy(self, home):
        """With its videos and its store, as if both had been moved."""
        shutil.copytree(self.root.parent, home, symlinks=True, dirs_exist_ok=True)
        return type(self)(home / self.root.name, self.shell)

    def run(self, *command, **options):
        return self.shell(*command, cwd=self.root, **options)

    def repro(self, *targets, **variables):
        """The stages that ran, besides the check."""
        return re.findall(r"Running stage '(\w+)'", self.run("dvc", "repro", *targets, **variables))[1:]

    def set(self, **sections):
        YAML().dump(YAML().load(self.root / "params.yaml") | sections, self.root / "params.yaml")

    def store(self, kind="*"):
        return {path: path.stat().st_mtime_ns for path in self.root.glob(f".facepad/store/v1/{kind}/??/*")}

    def logs(self, rule):
        """The text of the last run's logs of one rule."""
        return [log.read_text() for log in sorted(self.root.glob(f".facepad/jobs/{rule}/*.log"))]

    def snapshot(self):
        """Every file's size and dates, but for what Snakemake and Python keep for themselves."""
        files = (path for path in self.root.parent.rglob("*") if not {".snakemake", "__pycache__"} & set(path.parts))
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()}

    def runs(self, database="mlflow.db"):
        from mlflow import MlflowClient

        client = MlflowClient(f"sqlite:///{self.root / database}")
        return client, client.search_runs([client.get_experiment_by_name("facepad").experiment_id])


def build(home, shell, write_video):
    (home / "faces").mkdir()
    for number in range(4):
        Image.fromarray(variant(number, 0)).save(home / f"faces/{number}.png")
    lab = Lab(home / "my project", shell)
    shell("facepad", "simulate", home / "faces", lab.manifest.parent, "--style=plain", "--domains=1", "--seconds=0.5")
    write_video(lab.manifest.parent / "wall.mp4", np.zeros((4, 64, 64, 3), np.uint8))
    splits = ["train", "holdout", "dev", "test"]
    lines = [
        f"{r['path']},{r['subject']},{r['label']},{r['attack']},{splits[int(r['subject'])]}" for r in rows(lab.manifest)
    ]
    lab.manifest.write_text("\n".join(["path,subject,label,attack,split", *lines, "wall.mp4,3,live,,test\n"]))
    shell("facepad", "init", lab.root, f"--dataset=mine=manifest:{lab.manifest}", "--recipe=quick")
    lab.set(methods=METHODS, datasets={"mine": {"path": "../my vidéos/manifest.csv"}})
    backbone_file("resnet18.a1_in1k")
    assert len(lab.repro(**at_start(home / "watch", WATCH_NETWORK))) == 5
    return lab

"""A project whose methods come from a user's own modules and need no PyTorch, so that it runs in seconds."""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from lab import Lab, on_path
from ruamel.yaml import YAML

from facepad.params.schema import Filming
from facepad.simulation.demo import film_variant

ROOT = Path(__file__).parents[2]
MY_FLOW = """
import json

from facepad.experts.expert import Expert
from facepad.params.schema import FlowView, View


def energy(source):
    import numpy as np

    with np.load(source[0]) as flow:
        return float(np.abs(flow[str(flow["frames"][0])]).mean())


class Restless(Expert):
    @property
    def reads(self):
        return (FlowView(view=View(size=32, margin=1.0, aligned=True, stride=6), size=8),)

    def fit(self, lesson):
        return {"model.json": json.dumps(sum(map(energy, lesson.train.sources)) + lesson.seed).encode()}

    def scorer(self, model, params):
        import numpy as np

        from facepad.experts.outputs import Outputs

        def score(videos):
            rows, energies = np.arange(len(videos)), np.array(list(map(energy, videos.values())))
            scores = np.tanh(energies / json.loads(model["model.json"]))
            return Outputs.averaging(list(videos), rows, 0 * rows - 1, scores)

        return score
"""


class Light(Lab):
    @property
    def code(self):
        return self.root.parent / "code"

    def run(self, *command, **options):
        return super().run(*command, **(on_path(self.code) | options))

    def rebuild(self, **variables):
        """Runs `dvc repro` up to the metrics, and counts by kind the store's files that it wrote."""
        before = self.store()
        self.ran = self.repro("evaluate", **variables)
        return dict(Counter(path.parts[-3] for path, time in self.store().items() if before.get(path) != time))

    def results(self, root=None):
        root = root or self.root
        files = [*root.glob("results/**/*.*"), *root.glob("reports/metrics/*/*")]
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in files if path.is_file()}

    def from_nothing(self):
        with TemporaryDirectory(dir=self.root.parent) as folder:
            shutil.copy(self.root / "params.yaml", folder)
            self.shell(sys.executable, ROOT / "tests/plain_run.py", cwd=folder, **on_path(self.code))
            return self.results(Path(folder))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "An experiment")
        return self.run("git", "rev-parse", "HEAD").strip()


@pytest.fixture(scope="module")
def light(tmp_path_factory, shell):
    """Twelve clips of four subjects, not yet run. `sharpness` is the manual's example, word for word."""
    light = Light(tmp_path_factory.mktemp("light") / "project", shell)
    lines = ["path,subject,label,attack,split"]
    for number, split in enumerate(["train", "holdout", "dev", "test"]):
        kinds = {"bona_fide": "live,", "print_flat": "attack,print", "replay": "attack,replay"}
        clips = {kind: light.manifest.parent / f"{split}_{kind}.mp4" for kind in kinds}
        film_variant(number, {"office_webcam": clips}, Filming(style="plain", seconds=0.5))
        lines += [f"{clips[kind].name},{number},{label},{split}" for kind, label in kinds.items()]
    light.manifest.write_text("\n".join(lines) + "\n")

    example = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/extending.md").read_text("utf-8"), re.DOTALL))
    light.code.mkdir()
    (light.code / "my_pad.py").write_text(example["python"])
    (light.code / "my_flow.py").write_text(MY_FLOW)
    methods = YAML(typ="safe").load(example["yaml"])["methods"] | {"restless": {"kind": "my_flow:Restless"}}
    methods["stack"]["experts"][1] = "restless"
    shell("facepad", "init", light.root, f"--dataset=mine=manifest:{light.manifest}", "--recipe=quick")
    light.set(methods=methods, datasets={"mine": {"path": "../my vidéos/manifest.csv"}})
    for setting in (("user.name", "facepad"), ("user.email", "facepad@localhost")):
        light.run("git", "config", *setting)
    return light

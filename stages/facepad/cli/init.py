"""Makes a new project from this repository's own workflow files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from facepad.datasets.kinds import list_dataset
from facepad.datasets.protocols import official_folds
from facepad.errors import FacepadError, refuse, unknown
from facepad.lineage.code import PACKAGE
from facepad.methods import resolve_methods
from facepad.params.schema import Params

# A wheel carries them inside the package; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
COPIED = ("Snakefile", "dvc.yaml", "workflow", ".dvc/config", ".dvc/.gitignore", ".dvcignore")
IGNORED = ("/.facepad/", "/.snakemake/", "/results/", "/mlflow.db*", "/mlruns/", "/dvc_plots/")


def init_project(
    folder: Path, datasets: list[str], test: str | None, protocols: list[str], recipe: str | None, methods: list[str]
) -> None:
    yaml = YAML()
    yaml.width = 1000
    params = yaml.load(TEMPLATE / "params.yaml")
    if datasets:
        params["datasets"] = _datasets(datasets, folder)
        params["protocols"] = ["leave_one_out"] if len(datasets) > 1 else list(params["datasets"])
        del params["simulate"]
    elif test:
        raise FacepadError("--test names one of the --dataset options, and there are none")
    params["protocols"] = protocols or params["protocols"]
    params["recipe"] = recipe or ("paper" if datasets else "quick")
    if methods:
        params["methods"] = {method: {} for method in methods}
    checked = Params.parse(_plain(params), source="options")
    resolve_methods(checked)
    params["protocols"] = _written_out(checked, test)
    taken = [name for name in (*COPIED, "params.yaml") if (folder / name).exists()]
    refuse(f"{folder} already has these, and nothing was changed:", taken)

    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    for name in COPIED:
        (shutil.copytree if (TEMPLATE / name).is_dir() else shutil.copyfile)(TEMPLATE / name, folder / name)
    yaml.dump(params, folder / "params.yaml")
    with (folder / ".gitignore").open("a") as file:
        file.write("\n".join(["", "# Written by facepad's runs.", *IGNORED, ""]))
    _commit(folder, [*COPIED, "params.yaml", ".gitignore"])


def _plain(value: Any) -> Any:
    """Without the types that keep YAML's comments."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _datasets(options: list[str], folder: Path) -> dict[str, dict[str, str]]:
    datasets = {}
    for option in options:
        if not (match := re.fullmatch(r"([^=]+)=(\w+):(.+)", option)):
            raise FacepadError(f"--dataset {option}: write NAME=KIND:PATH, such as mine=manifest:videos/manifest.csv")
        name, kind, text = match.groups()
        if name in datasets:
            raise FacepadError(f"--dataset {name} is given twice")
        path = Path(text).expanduser().absolute()
        for warning in list_dataset(name, kind, path).warnings():
            print(warning, file=sys.stderr)
        # Data inside the project moves with it; data outside stays where it is.
        inside = path.resolve().is_relative_to(folder.resolve())
        datasets[name] = {
            "kind": kind,
            "path": str(path.resolve().relative_to(folder.resolve()) if inside else path),
        }
    return datasets


def _written_out(params: Params, test: str | None) -> dict[str, Any]:
    """The protocols in full, so that params.yaml shows what each name means."""
    protocols = {}
    for name, protocol in params.protocols.items():
        if protocol.official:
            official_folds(params.datasets[protocol.test[0]].kind, protocol.official)
        if test in (None, *protocol.test):
            protocols[name] = CommentedMap(protocol.model_dump(exclude_none=True))
            protocols[name].fa.set_flow_style()
    if not protocols:
        tested = dict.fromkeys(name for protocol in params.protocols.values() for name in protocol.test)
        raise FacepadError(f"--test: {unknown('test dataset', test, tested)}")
    return protocols


def _commit(folder: Path, names: list[str]) -> None:
    """The first commit, which `dvc exp` and MLflow's record of the revision need."""

    def git(*arguments: str, check: bool = True) -> bool:
        result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
        if check and result.returncode:
            raise FacepadError(f"the project's files are written, but git failed: {result.stderr.strip()}")
        return result.returncode == 0

    git("init")
    git("add", "--", *names)
    known = git("var", "GIT_COMMITTER_IDENT", check=False) and git("var", "GIT_AUTHOR_IDENT", check=False)
    identity = [] if known else ["-c", "user.name=facepad", "-c", "user.email=facepad@localhost"]
    git(*identity, "commit", "--message", "Start a facepad project", "--", *names)

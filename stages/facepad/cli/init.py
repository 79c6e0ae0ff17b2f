"""Makes a new project from this repository's own workflow files."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from facepad.datasets.manifest import manifest_of, read_manifest
from facepad.errors import FacepadError, refuse, unknown
from facepad.lineage.code import PACKAGE
from facepad.methods import resolve_methods
from facepad.params.schema import Params

# A wheel carries them inside the package; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
COPIED = ("Snakefile", "dvc.yaml", "workflow", ".dvc/config", ".dvc/.gitignore", ".dvcignore")
IGNORED = ("/.facepad/", "/.snakemake/", "/results/", "/mlflow.db*", "/mlruns/", "/dvc_plots/")
KINDS = ("manifest",)


def init_project(folder: Path, datasets: list[str], test: str | None, recipe: str | None, methods: list[str]) -> None:
    yaml = YAML()
    params = yaml.load(TEMPLATE / "params.yaml")
    if datasets:
        params["datasets"] = _datasets(datasets, folder)
        params["protocols"] = _protocols(list(params["datasets"]), test)
        del params["simulate"]
    elif test:
        raise FacepadError("--test names one of the --dataset options, and there are none")
    params["recipe"] = recipe or ("paper" if datasets else "quick")
    if methods:
        params["methods"] = {method: {} for method in methods}
    resolve_methods(Params.parse(_plain(params)))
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
        if kind not in KINDS:
            raise FacepadError(f"--dataset {option}: {unknown('kind', kind, KINDS)}")
        if name in datasets:
            raise FacepadError(f"--dataset {name} is given twice")
        path = Path(text).expanduser().absolute()
        read_manifest(name, manifest_of(path))
        # Data inside the project moves with it; data outside stays where it is.
        inside = path.resolve().is_relative_to(folder.resolve())
        datasets[name] = {
            "kind": kind,
            "path": str(path.resolve().relative_to(folder.resolve()) if inside else path),
        }
    return datasets


def _protocols(names: list[str], test: str | None) -> dict[str, dict[str, list[str]]]:
    if test is not None and test not in names:
        raise FacepadError(f"--test: {unknown('dataset', test, names)}")
    if len(names) == 1:
        return {names[0]: {"train": [names[0]], "test": [names[0]]}}
    sources = {target: [name for name in names if name != target] for target in ([test] if test else names)}
    return {f"{'+'.join(train)}_to_{target}": {"train": train, "test": [target]} for target, train in sources.items()}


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

"""Makes a new project from this repository's own workflow files."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from facepad.datasets import split_record
from facepad.datasets.kinds import list_dataset
from facepad.datasets.protocols import official_folds
from facepad.datasets.videos import Video
from facepad.errors import FacepadError, refuse, unknown
from facepad.experts.expert import Expert
from facepad.methods import DEFAULT_METHODS, PAPER_METHODS, look_in, required_settings, resolve_methods
from facepad.params.schema import Params
from facepad.pipeline import template
from facepad.pipeline.applicability import can_learn, can_read, one_of_each
from facepad.stacking.stackers import Stacker

HEADER = """\
# The experiment; facepad's docs/parameters.md explains every key. The sections after `methods` show the defaults.
# A method's settings go in its braces, such as gcn: {epochs: 20} or stack: {experts: [photo_expert, gcn]}.
"""
IGNORED = ("/.facepad/", "/.snakemake/", "/results/", "/mlflow.db*", "/mlruns/", "/dvc_plots/", "__pycache__/")


def init_project(
    folder: Path,
    datasets: list[str],
    test: str | None,
    protocols: list[str],
    recipe: str | None,
    methods: list[str],
    mix: bool,
) -> None:
    if test and not datasets:
        raise FacepadError("--test names one of the --dataset options, and there are none")
    sources, samples = _datasets(datasets, folder)
    sources = sources or {"demo": {"kind": "demo"}}
    given = {
        "datasets": sources,
        "protocols": protocols or (["leave_one_out"] if len(sources) > 1 else list(sources)),
        "recipe": recipe or ("paper" if datasets else "quick"),
        "methods": dict(map(_method, methods or ([*PAPER_METHODS, "foundation"] if datasets else DEFAULT_METHODS))),
    }
    if not datasets:
        given["gate"] = {"metric": "auc", "margin": 0.15}
    checked = Params.parse(given, source="options")
    modules = _check_methods(checked, folder)
    # From the schema, not from this repository's params.yaml, which its user may have edited.
    params = checked.model_dump(exclude={"simulate"} if datasets else None)
    params |= {"datasets": sources, "protocols": _written_out(checked, test, mix)}
    if datasets and not methods:
        unsuited = _unsuited(checked, params["protocols"].values(), samples)
        params["methods"] = {name: {} for name in checked.methods if name not in unsuited}
        if unsuited:
            print(f"Left out, as the data lacks the videos or attack types that they need: {', '.join(unsuited)}")
    files = template.files_of(template.WORKFLOW + template.DVC_SETTINGS)
    taken = [name for name in (*files, "params.yaml", split_record.FILE_NAME) if (folder / name).exists()]
    refuse(f"{folder} already has these, and nothing was changed:", taken)

    template.copy(files, folder)
    yaml = YAML()
    yaml.default_flow_style, yaml.width = None, 1000
    with (folder / "params.yaml").open("w", encoding="utf-8") as file:
        file.write(HEADER)
        yaml.dump(params, file)
    with (folder / ".gitignore").open("a") as file:
        file.write("\n".join(["", "# Written by facepad's runs.", *IGNORED, ""]))
    # Once Git tracks the record, `git commit -a`, DVC's experiments and CI all carry it.
    split_record.SplitRecord().save(folder / split_record.FILE_NAME)
    _commit(folder, [*files, "params.yaml", ".gitignore", split_record.FILE_NAME, *modules])


def _method(option: str) -> tuple[str, dict[str, str]]:
    """The name and settings of `NAME`, `NAME=KIND` or `module:Class`. The last is named after its class."""
    name, _, kind = option.rpartition("=")
    if not name and ":" in kind:
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.partition(":")[2]).lower()
    return (name, {"kind": kind}) if name else (kind, {})


def _check_methods(params: Params, folder: Path) -> list[str]:
    """Checks the methods, and says which settings are still to be given. Returns the user's modules in the folder."""
    look_in(folder.absolute())
    modules = []
    for name, given in params.methods.items():
        kind = (given or {}).get("kind", name)
        module = f"{kind.partition(':')[0]}.py" if ":" in kind else ""
        if module and (folder / module).exists():
            modules.append(module)
        elif module and Path(module).exists():
            raise FacepadError(f"--method {kind}: move {module} into {folder}, where the project will look for it")
        try:
            required = required_settings(kind)
        except ValueError as error:
            raise FacepadError(f"--method {name}: {error}") from None
        if required:
            print(f"Before you run it, give methods.{name} its {', '.join(required)} in params.yaml")
    return modules


def _datasets(options: list[str], folder: Path) -> tuple[dict[str, dict[str, str]], list[Video]]:
    """The `datasets` of params.yaml, and one sample of each sort that they hold."""
    datasets, samples = {}, []
    for option in options:
        if not (match := re.fullmatch(r"([^=]+)=(\w+):(.+)", option)):
            raise FacepadError(f"--dataset {option}: write NAME=KIND:PATH, such as mine=manifest:videos/manifest.csv")
        name, kind, text = match.groups()
        if name in datasets:
            raise FacepadError(f"--dataset {name} is given twice")
        path = Path(text).expanduser().absolute()
        samples += one_of_each((listing := list_dataset(name, kind, path)).videos)
        for warning in listing.warnings():
            print(warning, file=sys.stderr)
        # Data inside the project moves with it; data outside stays where it is.
        inside = path.resolve().is_relative_to(folder.resolve())
        datasets[name] = {
            "kind": kind,
            "path": str(path.resolve().relative_to(folder.resolve()) if inside else path),
        }
    return datasets, samples


def _unsuited(params: Params, protocols: Iterable[dict[str, Any]], samples: list[Video]) -> list[str]:
    """The methods that would be n/a in every protocol, or would only repeat another."""
    methods = resolve_methods(params)
    suited: set[str] = set()
    for protocol in protocols:
        train, test = ([video for video in samples if video.dataset in protocol[side]] for side in ("train", "test"))
        able = {
            name
            for name, expert in methods.items()
            if isinstance(expert, Expert)
            and can_learn(expert, train, params.movement)
            and any(can_read(expert, video) for video in test)
        }
        for name, method in methods.items():
            if isinstance(method, Stacker) and not able.issuperset(method.experts):
                # With one family of attacks, its expert is `binary_cnn` again.
                able -= set(method.experts)
            elif method.builds_on and not able.issuperset(method.builds_on):
                able.discard(name)
            elif isinstance(method, Stacker):
                able.add(name)
        suited |= able
    # If nothing suits, as with one label alone, the run says what is wrong.
    return [name for name in params.methods if name not in suited] if suited else []


def _written_out(params: Params, test: str | None, mix: bool) -> dict[str, Any]:
    """The protocols in full, so that params.yaml shows what each name means."""
    protocols = {}
    for name, protocol in params.protocols.items():
        if protocol.official:
            official_folds(params.datasets[protocol.test[0]].kind, protocol.official)
        if test in (None, *protocol.test):
            protocols[name] = protocol.model_copy(update={"mix": mix}).model_dump(exclude_defaults=True)
    if not protocols:
        tested = dict.fromkeys(name for protocol in params.protocols.values() for name in protocol.test)
        raise FacepadError(f"--test: {unknown('test dataset', test, tested)}")
    return protocols


def _commit(folder: Path, names: list[str]) -> None:
    """Makes the first commit, which `dvc exp` and MLflow's record of the revision need."""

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

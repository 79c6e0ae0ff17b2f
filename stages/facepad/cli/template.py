"""The workflow files that every project gets: this repository's own."""

import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from facepad.errors import FacepadError, refuse
from facepad.lineage import git
from facepad.lineage.code import PACKAGE

# A wheel carries them inside the package; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
WORKFLOW = ("Snakefile", "dvc.yaml", "workflow", ".github/workflows/leaderboard.yml")
DVC_SETTINGS = (".dvc/config", ".dvc/.gitignore", ".dvcignore")


def files_of(names: tuple[str, ...]) -> list[str]:
    paths = (path for name in names for path in (TEMPLATE / name, *sorted((TEMPLATE / name).rglob("*"))))
    return [path.relative_to(TEMPLATE).as_posix() for path in paths if path.is_file()]


def copy(files: list[str], project: Path) -> None:
    for name in files:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / name, project / name)


def refresh(project: Path) -> list[str]:
    """Returns the files that it changed. It replaces only what Git can bring back."""
    if not (project / "params.yaml").exists():
        raise FacepadError(f"{project} has no params.yaml: run this in a project")
    stale = [
        name
        for name in files_of(WORKFLOW)
        if not (project / name).exists() or (project / name).read_bytes() != (TEMPLATE / name).read_bytes()
    ]
    unsaved = [name for name in stale if (project / name).exists() and not git.is_committed(project, name)]
    refuse("Nothing was changed. Commit these first, so that your edits can be recovered:", unsaved)
    copy(stale, project)
    return stale


def require_current(project: Path) -> None:
    """A project may add to dvc.yaml, but one that lacks what this version needs would go stale unseen."""

    def links(folder: Path) -> set[str]:
        stages: dict[str, Any] = YAML(typ="safe").load(folder / "dvc.yaml")["stages"]
        return {
            f"{name} {side} {next(iter(path)) if isinstance(path, dict) else path}"
            for name, stage in stages.items()
            for side in ("deps", "outs")
            for path in stage.get(side, [])
        }

    if (project / "dvc.yaml").read_bytes() != (TEMPLATE / "dvc.yaml").read_bytes() and links(TEMPLATE) - links(project):
        raise FacepadError("dvc.yaml is from another version of facepad: run `facepad refresh`")

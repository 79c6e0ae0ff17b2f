"""The project's Git revision."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from facepad.errors import FacepadError, unknown


def _git(project: Path, *arguments: str) -> str:
    result = subprocess.run(["git", *arguments], cwd=project, capture_output=True, encoding="utf-8", check=False)
    return result.stdout.strip() if result.returncode == 0 else ""


def commit(project: Path) -> str:
    """The commit that is checked out; empty before the first."""
    return _git(project, "rev-parse", "--verify", "HEAD")


def is_dirty(project: Path) -> bool:
    """Whether anything differs from that commit, besides what a run itself writes."""
    return bool(_git(project, "status", "--porcelain", "--", ".", ":!dvc.lock", ":!reports", ":!results", ":!*.pyc"))


class DvcExperiment(NamedTuple):
    name: str
    commit: str
    baseline: str
    """The commit that it was run from."""


def experiments(project: Path) -> list[DvcExperiment]:
    """DVC's finished experiments, oldest first."""
    # An experiment's ref is under its baseline's hash, cut after two digits. The others there are DVC's own.
    refs = _git(project, "for-each-ref", "--sort=committerdate", "--format=%(objectname) %(refname)", "refs/exps/??/**")
    lines = ((line.split(" ")[0], line.split("/", 4)) for line in refs.splitlines())
    return [DvcExperiment(name, found, start + rest) for found, (_, _, start, rest, name) in lines]


def resolve(project: Path, revision: str) -> str:
    """The commit of a Git revision, or of the DVC experiment of that name: by preference, one run from HEAD."""
    if found := _git(project, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"):
        return found
    known, head = experiments(project), commit(project)
    named = [each for each in known if each.name == revision]
    named = [each for each in named if each.baseline == head] or named
    if len(named) > 1:
        commits = ", ".join(each.commit[:10] for each in named)
        raise FacepadError(f"several experiments are called '{revision}': give one of {commits}")
    if not named:
        hint = f", and it is an {unknown('experiment', revision, [each.name for each in known])}" if known else ""
        raise FacepadError(f"Git knows no revision '{revision}'{hint}")
    return named[0].commit


def file_at(project: Path, revision: str, name: str) -> str:
    """A file's text at a revision or in an experiment; empty if it was not there."""
    return _git(project, "show", f"{resolve(project, revision)}:./{name}")


def is_shallow(project: Path) -> bool:
    return _git(project, "rev-parse", "--is-shallow-repository") == "true"


def versions_of(project: Path, name: str) -> dict[str, str]:
    """Describes each commit that changed a file, on any branch, stash or reflog, and each of DVC's experiments."""
    log = _git(project, "log", "--all", "--reflog", "--full-history", "--format=%H commit %h (%cs, %s)", "--", name)
    commits = dict(line.split(" ", 1) for line in log.split("\n") if line)
    return commits | {each.commit: f"experiment {each.name}" for each in experiments(project)}


def is_committed(project: Path, name: str) -> bool:
    """Whether the file is in Git as it is now."""
    return bool(_git(project, "ls-files", "--", name)) and not _git(project, "status", "--porcelain", "--", name)

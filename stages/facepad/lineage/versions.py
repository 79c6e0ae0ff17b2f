"""What DVC knows: which stages are out of date, and the results of another revision."""

import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException
from dvc.fs import LocalFileSystem
from dvc.repo import Repo
from dvc.scm import SCMError

from facepad.errors import FacepadError, refuse
from facepad.lineage import git
from facepad.params.schema import load_params
from facepad.results.reader import CHECKED_PARAMS, Results

TABLES = (".csv", ".json", ".yaml")


class _WithCheckedParams(LocalFileSystem):
    """Shows DVC the params.yaml of the last run. It could do nothing with one that has since become invalid YAML."""

    def open(self, path: str, *arguments: Any, **options: Any) -> Any:
        if Path(path).absolute() == Path.cwd() / "params.yaml" and Path(CHECKED_PARAMS).exists():
            path = CHECKED_PARAMS
        return super().open(path, *arguments, **options)


@contextmanager
def dvc_repo(project: Path) -> Iterator[Repo]:
    try:
        with chdir(project), Repo(fs=_WithCheckedParams()) as repo:
            yield repo
    except DvcException as error:
        raise FacepadError(f"DVC: {error}") from None


def outdated(project: Path, last_stage: str | None = None) -> list[str]:
    """Each file that is not as dvc.lock has it. What the check stage reads, and the store, are left to the caller."""
    with dvc_repo(project) as repo:
        status = repo.status(last_stage and [last_stage], with_deps=True)
    found: dict[str, str] = {}
    for stage, changes in status.items():
        for change in changes:
            for paths in change.values() if isinstance(change, dict) else []:
                for path, state in paths.items():
                    if not path.startswith((".facepad", "params.yaml")) and state != "not in cache":
                        found.setdefault(path, f"{path} is {state}, for the {stage} stage")
    return list(found.values())


def finished(root: Path) -> Results:
    """A project's results. Halfway through a run they are refused, as new settings would pass for theirs."""
    results = Results(root := root.absolute())
    load_params(root / CHECKED_PARAMS)  # Says so if this is no project.
    refuse(f"The results in {root} are not those of one finished run: run `dvc repro`.", outdated(root, "evaluate"), 5)
    return results


@contextmanager
def results_at(place: str) -> Iterator[Results]:
    """The results of another project's folder, or of a Git revision of this one."""
    if (Path(place) / "params.yaml").exists():
        yield finished(Path(place))
    else:
        with TemporaryDirectory() as scratch:
            fetch_tables(Path.cwd(), place, Path(scratch))
            yield Results(Path(scratch))


@contextmanager
def experiments_at(project: Path, names: list[str], baseline: str | None) -> Iterator[dict[str, Results]]:
    """The results of the named experiments or revisions; without names, of HEAD and all that were run from it."""
    commits = {name: git.resolve(project, name) for name in filter(None, [baseline, *names])}
    if not names:
        head = git.commit(project)
        if not (own := {each.name: each.commit for each in git.experiments(project) if each.baseline == head}):
            raise FacepadError(
                "no finished experiment was run from HEAD: `dvc queue status` shows those that wait or failed, and "
                "`dvc exp list --all-commits` those of other commits, which you can name"
            )
        commits |= ({"HEAD": head} if git.file_at(project, head, "reports/leaderboard.csv") else {}) | own
    with TemporaryDirectory() as scratch:
        found = {}
        for number, (name, commit) in enumerate(commits.items()):
            try:
                fetch_tables(project, commit, folder := Path(scratch, str(number)))
                (results := Results(folder)).rows  # noqa: B018  (Reads the table, which a partial run lacks.)
                found[name] = results
            except FacepadError as error:
                if name in (baseline, *names):
                    raise FacepadError(f"{name}: {error}") from None
                print(f"warning: {name} is left out, as DVC's cache has no finished results of it", file=sys.stderr)
        yield found


def fetch_tables(project: Path, revision: str | None, folder: Path, under: str = "/results") -> None:
    """Copies `results/` out of DVC's cache as dvc.lock has it at a Git revision, or now, without the weights."""
    try:
        files = DVCFileSystem(str(project), rev=revision)
        for name in files.find(under):
            if name.endswith(TABLES):
                (path := folder / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files.read_bytes(name))
    except SCMError:
        raise FacepadError(f"{revision} is neither a project's folder nor a Git revision") from None
    except DvcException, FileNotFoundError:
        raise FacepadError(f"the results of {revision} are not in DVC's cache: `dvc fetch --all-commits`") from None
    if not (folder / "results").exists():
        raise FacepadError(f"{revision} has no results: its dvc.lock was not committed")

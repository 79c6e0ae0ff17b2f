"""Keeps a project and the store in step: what it claims there, what is damaged, and what can be put back."""

from pathlib import Path

from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import OUTPUTS, read_runs
from facepad.pipeline.stored import Stored, describe
from facepad.pipeline.work import Work
from facepad.store.claims import Owner, claim
from facepad.store.files import atomically, write_text
from facepad.store.hashes import sha256, untouched_state
from facepad.store.keys import ENTRY, digest
from facepad.store.tables import read_column, read_table


def _claim(project: Project, stage: str, entries: list[str]) -> None:
    claim(project.store, Owner(project.root, project.home), stage, entries)


def reserve(project: Project, stage: str, memo: str, works: list[Work]) -> None:
    """Claims the works' outputs, and removes any that is damaged, so that it is made again."""
    outputs = list(dict.fromkeys(path for work in works for call in work.calls for path in call.outputs))
    start = len(project.store.root.parts)
    _claim(project, stage, ["/".join(path.parts[start:]) for path in outputs])
    describe(project, memo, outputs)


def is_in_store(project: Project, stage: str, table: str) -> bool:
    """Whether every file of the table is there as it was written. Only one that was touched since is read."""
    entries = read_column(project.results / table, "entry")
    _claim(project, stage, entries)
    memo, state = project.memo(f"{table}-whole"), untouched_state(project.store.root, entries)
    state = state and digest(state, sha256(project.results / table))
    if memo.exists() and memo.read_text() == state:
        return True
    whole = _is_whole(project, table)
    if whole and state:
        write_text(memo, state)
    return whole


def _is_whole(project: Project, table: str) -> bool:
    records = read_table(project.results / table, Stored)
    if not all(ENTRY.fullmatch(record.entry) for record in records):
        return False
    paths = [project.store / record.entry for record in records]
    found = describe(project, table, paths)
    changed = [path for path, record in zip(paths, records, strict=True) if found.get(path, [""])[0] != record.sha256]
    for path in changed:
        # A whole entry may be another machine's, and stays. A clip has no checksum of its own to tell by.
        if path.suffix != ".npz":
            path.unlink(missing_ok=True)
    return not changed


def restore_models(project: Project, stage: str, levels: tuple[str, ...]) -> None:
    """Puts back the models that `results/` has and the store lacks, as after `dvc pull`."""
    runs = {run: folder for run, folder in read_runs(project, *levels).items() if run.model and run == run.fitted}
    _claim(project, stage, [entry for run in runs for entry in (run.model, run.outputs)])
    for run, folder in runs.items():
        model, outputs = project.store / run.model, project.store / run.outputs
        if not (model.exists() and outputs.exists()) and ENTRY.fullmatch(run.model) and ENTRY.fullmatch(run.outputs):
            _restore(folder, model, outputs)


def _restore(folder: Path, model: Path, outputs: Path) -> None:
    from facepad.store.entries import write_entry

    files = Record.load(folder).files
    if any(not (folder / name).exists() or sha256(folder / name) != content for name, content in files.items()):
        return
    with write_entry(model) as entry:
        for name in files:
            if name != OUTPUTS:
                entry.add_file(name, (folder / name).read_bytes())
    with atomically(outputs) as partial:
        partial.write_bytes((folder / OUTPUTS).read_bytes())

"""Whether the results hold, whether they got worse, and what the store can do without."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option, Typer

from facepad.errors import FacepadError, listed, refuse

app = Typer()
MAX_FAULTS = 20
REMEDY = "`dvc repro` rebuilds what is outdated or missing, and `dvc repro --force` what was edited and committed"


@app.command()
def audit(
    sample: Annotated[int, Option(min=1, help="How many samples each expert scores again from its weights.")] = 4,
) -> None:
    """Exit 0 only if the results are current, intact and free of leakage."""
    from facepad.lineage import leakage
    from facepad.lineage.audit import audit
    from facepad.pipeline.project import Project

    project, failed = Project(), 0
    for claim, faults in audit(project, sample):
        print(listed(f"FAILED  {claim}:", faults, MAX_FAULTS) if faults else f"ok      {claim}", flush=True)
        failed += bool(faults)
    with suppress(FacepadError):  # Without an index there is nothing to note, and the checks have said why.
        for note in leakage.notes(project):
            print(f"note    {note}")
    if any(dataset.kind == "demo" for dataset in project.params.used_datasets.values()):
        print("note    The demo's subjects are variants of two faces, so the same two people are in every split")
    if failed:
        raise FacepadError(f"{failed} of the audit's checks failed. {REMEDY}")


@app.command()
def gate(
    revision: Annotated[
        str, Argument(metavar="REV", help="The Git revision or DVC experiment to compare with.")
    ] = "HEAD",
) -> None:
    """Print the leaderboard and its change as Markdown; fail if a method got worse by more than gate.margin."""
    from facepad.evaluation.gate import compare
    from facepad.lineage import git, integrity
    from facepad.pipeline.project import Project

    project = Project(params="params.yaml")
    before = git.file_at(project.root, revision, "reports/leaderboard.csv")
    finished = Project()
    stale = list(integrity.currency(finished, "report")) or list(integrity.metrics(finished))
    refuse(f"The gate fails, because the leaderboard is not this experiment's. {REMEDY}:", stale, MAX_FAULTS)
    now, table = ((project.reports / f"leaderboard.{kind}").read_text(encoding="utf-8") for kind in ("csv", "md"))
    verdict = compare(before, now, project.params.gate, revision)
    print(verdict.markdown, table, sep="\n\n", flush=True)
    refuse("The gate fails:", verdict.faults)


@app.command()
def gc(
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how much would go.")] = False,
    forget: Annotated[bool, Option("--forget", help="Also free what only projects that are gone used.")] = False,
) -> None:
    """Free what no project that shares the store still uses."""
    from facepad.pipeline import stages
    from facepad.pipeline.project import Project
    from facepad.store.claims import collect

    project = Project(params="params.yaml")
    for name in stages.DVC_STAGES:
        stages.note_presence(project, name)
    files, size, absent = collect(project.store, project.root, forget, dry_run)
    print(f"{'Would remove' if dry_run else 'Removed'} {files} files, {size / 1e6:.1f} MB, from {project.store.root}")
    if absent:
        heading = "Kept what these used, in case they only moved; --forget frees it:"
        print(listed(heading, list(map(str, absent)), MAX_FAULTS))

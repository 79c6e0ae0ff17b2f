"""Where a number came from, whether it holds, and whether it got worse."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from facepad.cli.commands import AsJson
from facepad.errors import FacepadError, listed

app = Typer()
MAX_FAULTS = 20


@app.command()
def lineage(
    protocol: Annotated[str | None, Argument()] = None,
    method: Annotated[str | None, Argument()] = None,
    video: Annotated[Path | None, Option(metavar="FILE", help="Instead: what depends on this file?")] = None,
    against: Annotated[
        str | None, Option(metavar="DIR|REV", help="Name the first step at which another project or revision differs.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="List every video in the tree.")] = False,
    as_json: AsJson = False,
) -> None:
    """Follow a leaderboard's number back to its videos, or a video forward."""
    from facepad.cli import lineage

    if video and not (protocol or against):
        print(lineage.of_video(video, as_json))
    elif video or not (protocol and method):
        raise FacepadError("give either PROTOCOL and METHOD, or --video FILE")
    elif against:
        print(lineage.difference(protocol, method, against, as_json))
    else:
        print(lineage.of_row(protocol, method, everything, as_json))


@app.command()
def audit() -> None:
    """Exit 0 only if the results are current, intact and free of leakage."""
    from facepad.auditing.audit import audit
    from facepad.pipeline.project import Project

    project, failed = Project(), 0
    for claim, faults in audit(project):
        print(listed(f"FAILED  {claim}:", faults, MAX_FAULTS) if faults else f"ok      {claim}", flush=True)
        failed += bool(faults)
    if any(dataset.kind == "demo" for dataset in project.params.used_datasets.values()):
        print("note    The demo's subjects are variants of two faces, so the same two people are in every split")
    if failed:
        raise FacepadError(f"{failed} of the audit's checks failed. `dvc repro` rebuilds what is outdated or missing")


@app.command()
def gate(
    revision: Annotated[str, Argument(metavar="REV", help="The Git revision to compare with.")] = "HEAD",
) -> None:
    """Print the leaderboard and its change as Markdown; fail if a method got worse by more than gate.margin."""
    from facepad.evaluation.gate import as_markdown, changes
    from facepad.lineage import git
    from facepad.pipeline.project import Project

    project = Project(params="params.yaml")
    before = git.file_at(project.root, revision, "reports/leaderboard.csv")
    now, table = ((project.reports / f"leaderboard.{kind}").read_text(encoding="utf-8") for kind in ("csv", "md"))
    found = changes(before, now, project.params.gate)
    print(as_markdown(found, project.params.gate, revision), table, sep="\n\n")
    if worse := [f"{change.protocol}/{change.method}" for change in found if change.worse]:
        sys.stdout.flush()
        raise FacepadError(f"worse than at {revision} by more than gate.margin: {', '.join(worse)}")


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
    for name in stages.STAGES:
        stages.note_presence(project, name)
    files, size, absent = collect(project.store, project.root, forget, dry_run)
    print(f"{'Would remove' if dry_run else 'Removed'} {files} files, {size / 1e6:.1f} MB, from {project.store.root}")
    if absent:
        heading = "Kept what these used, in case they only moved; --forget frees it:"
        print(listed(heading, list(map(str, absent)), MAX_FAULTS))

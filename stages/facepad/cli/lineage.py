"""What `facepad lineage` prints."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from facepad.datasets.hashing import sample_sha256
from facepad.errors import FacepadError, listed, refuse
from facepad.lineage import steps
from facepad.lineage.versions import fetch_tables, outdated
from facepad.pipeline.chain import Chains
from facepad.pipeline.project import Project

VIDEOS_SHOWN = 3
FACTS_SHOWN = 30


def finished(root: Path) -> Project:
    """Halfway through a run, new settings lie beside old results, and would be taken for theirs."""
    project = Project(root)
    unfinished = outdated(project.root, "evaluate")
    refuse(f"The results in {project.root} are not those of one finished run: run `dvc repro`.", unfinished, 5)
    return project


def of_row(protocol: str, method: str, everything: bool, as_json: bool) -> str:
    chain = Chains(finished(Path.cwd())).of(protocol, method)
    if as_json:
        return json.dumps(steps.as_json(chain), ensure_ascii=False)
    return steps.as_tree(chain, None if everything else VIDEOS_SHOWN)


def of_video(file: Path, as_json: bool) -> str:
    found = Chains(finished(Path.cwd())).resting_on(sample_sha256(file))
    if as_json:
        return json.dumps(found, ensure_ascii=False)
    lines = [f"sha256 {found['sha256']}"]
    if not found["videos"]:
        return f"{lines[0]}\nNo protocol has a video with this content, or one simulated from it."
    lines.append(listed("It is, or is the source of:", found["videos"], FACTS_SHOWN))
    for heading, key in (("Models that learned from it:", "models"), ("Rows that depend on it:", "rows")):
        items = [f"{name}: {'; '.join(reasons)}" for name, reasons in found[key].items()] or ["none"]
        lines.append(listed(heading, items, len(items)))
    return "\n".join(lines)


def difference(protocol: str, method: str, other: str, as_json: bool) -> str:
    here = Chains(finished(Path.cwd())).of(protocol, method)
    with TemporaryDirectory() as scratch:
        if (Path(other) / "params.yaml").exists():
            project = finished(Path(other))
        else:
            fetch_tables(Path.cwd(), other, Path(scratch))
            project = Project(Path(scratch))
        try:
            there = Chains(project).of(protocol, method)
        except FacepadError as error:
            raise FacepadError(f"{other}: {error}") from None
    step, facts = steps.first_difference(here, there) or (None, {})
    if as_json:
        differences = {name: {"here": ours, "there": theirs} for name, (ours, theirs) in facts.items()}
        return json.dumps({"step": step, "differences": differences}, ensure_ascii=False)
    lines = [f"{name}: {ours} here, {theirs} there" for name, (ours, theirs) in facts.items()]
    return listed(f"They first differ at: {step}", lines, FACTS_SHOWN) if step else "They do not differ at any step."

"""Writes a trained method as one folder, from `results/` alone."""

import shutil
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from facepad.detector.bundle import BACKBONES, DESCRIPTION, FACE_MODELS, MODELS, Bundle
from facepad.errors import FacepadError
from facepad.evaluation.rows import Row
from facepad.lineage import steps
from facepad.methods import kind_of, resolve_methods
from facepad.pipeline import caveats
from facepad.pipeline.chain import Chains
from facepad.pipeline.choosing import choose_run
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import SETTINGS, Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import LEVELS, OUTPUTS, Run, read_runs
from facepad.reporting.markdown import as_text
from facepad.stacking.stackers import Stacker
from facepad.store.files import read_json, write_json, write_text
from facepad.store.weights import MEDIAPIPE_FILES, backbone_file, mediapipe_file


def export(project: Project, protocol: str, method: str, seed: int | None, out: Path) -> Run:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise FacepadError(f"{out} exists, and nothing was changed: choose a new folder")
    chains, folders = Chains(project), read_runs(project, *LEVELS)
    row, run = choose_run(project, protocol, method, seed)
    params, methods = project.params, resolve_methods(project.params)
    record = Record.load(folders[run.fitted])
    stacked = record.builds_on if isinstance(methods[method], Stacker) else []
    home = (next(iter(record.parts), run.base_protocol), run.seed)
    sources = {r.method: folder for r, folder in folders.items() if (r.protocol, r.seed) == home}
    sources[method] = folders[run.fitted]
    names = [method]
    for name in names:
        names += methods[name].builds_on
    records = {name: Record.load(sources[name]) for name in (method, *stacked)}
    recipes = read_json(project.root / SETTINGS / "features.json")["makes"]
    computed = [recipes.get(wanted, {}) for each in records.values() for wanted in each.reads]
    bundle = Bundle(
        method=method,
        task=run.task,
        threshold=row.seeds[str(run.seed)]["threshold"],
        methods={name: {"kind": kind_of(methods[name])} | methods[name].model_dump() for name in names},
        files={name: {f: each for f, each in its.files.items() if f != OUTPUTS} for name, its in records.items()},
        backbones={each["settings"]["backbone"]: each["weights"] for each in computed if "weights" in each},
        extract=params.extract,
        align=params.align,
        flow=params.flow,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent) as scratch:
        (folder := Path(scratch, "export")).mkdir()
        copies = {
            Path(MODELS, name, file): sources[name] / file for name in bundle.files for file in bundle.files[name]
        }
        copies |= {Path(BACKBONES, file.name): file for file in map(backbone_file, bundle.backbones)}
        for place, source in (copies | {Path(FACE_MODELS, n): mediapipe_file(n) for n in MEDIAPIPE_FILES}).items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / place)
        for name in bundle.files:
            bundle.model(folder, name)
        bundle.check_backbones(folder)
        write_json(folder / DESCRIPTION, bundle.model_dump())
        write_json(folder / "lineage.json", steps.as_json(chains.scores(run)))
        write_text(folder / "README.md", _card(project, run, row, bundle, bool(record.parts)))
        folder.replace(out)
    return run


def _card(project: Project, run: Run, row: Row, bundle: Bundle, out_of_fold: bool) -> str:
    splits, metrics = read_splits(project)[run.base_protocol], row.seeds[str(run.seed)]
    table = ["| Split | Datasets | Subjects | Videos |", "| --- | --- | ---: | --- |"]
    for split, videos in splits.items():
        kinds = Counter(video.attack or "bona fide" for video in videos)
        cells = (
            split,
            ", ".join(sorted({video.dataset for video in videos})),
            str(len({(video.dataset, video.subject) for video in videos})),
            ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())),
        )
        table.append(f"| {' | '.join(map(as_text, cells))} |")
    figures = ", ".join(f"{rate.upper()} {metrics[rate]:.1%}" for rate in ("hter", "apcer", "bpcer", "eer", "auc"))
    fitting = "Train fits the experts, holdout any stacker,"
    if out_of_fold:
        fitting = "Train and holdout fit the experts, their out-of-fold scores the stacker,"
    blocks = [
        f"# `{run.method}` on `{run.protocol}`, seed {run.seed}",
        f"A face anti-spoofing detector, exported by facepad {version('facepad')}. "
        "Run it with `facepad predict THIS_FOLDER FILE...`, or `facepad.detector.Detector`.",
        "## What it was trained on",
        f"Data: **{caveats.origin(project.params, splits)}**. {fitting} and dev picks checkpoints and the threshold.",
        "\n".join(table),
        "## How it did on test",
        f"{figures}. A score of {metrics['threshold']:.6g} or more is accepted. {as_text(row.note)}".strip(),
        "These figures hold for videos like the test split's. On other cameras, people and attacks, error rates are "
        "often many times higher, and what is learned from simulated attacks may not carry over to real ones at all.",
        f"Departures from its paper: {as_text(row.departures)}.",
        "## Contents",
        "`lineage.json` names every video behind it, by path and sha256. The datasets' licences may bind the weights. "
        f"`{FACE_MODELS}/` is from Google's MediaPipe, under the Apache License 2.0."
        + "".join(f" `{BACKBONES}/` has timm's `{name}`, under its own licence." for name in bundle.backbones),
    ]
    return "\n\n".join(blocks) + "\n"

"""Writes a trained method as one folder, from `results/` alone."""

import shutil
from pathlib import Path
from typing import Any, Literal

from facepad.datasets.identities import RunId
from facepad.detector.bundle import (
    BACKBONES,
    CARD,
    FACE_MODELS,
    LINEAGE,
    MODELS,
    PREPROCESSING,
    Bundle,
    inside,
    new_folder,
    repositories_of,
)
from facepad.detector.card import model_card
from facepad.errors import refuse
from facepad.experts.expert import Expert
from facepad.experts.outside.config import OutsideScores
from facepad.lineage import steps
from facepad.lineage.graph import LineageGraph
from facepad.pipeline.project import Project
from facepad.results.reader import Results
from facepad.results.records import STACKS
from facepad.store.backbones import backbone_file, config_file, config_name, file_name
from facepad.store.files import write_json, write_text
from facepad.store.weights import MEDIAPIPE_FILES, mediapipe_file


def export(
    results: Results, run: RunId, out: Path, threshold: float | None = None, onnx: Literal["fp32", "int8"] | None = None
) -> str:
    """Writes the folder `out`, and returns what converting it found. Its settings are those of the models' records."""
    record, runs = results.record(run), results.makers(run)
    outside = [name for name in runs if isinstance(results.methods[name], OutsideScores)]
    refuse(f"{run.method} cannot score new samples, as these are only files of scores:", outside)
    stacked = record.builds_on if results.runs[run].level == STACKS else []
    records = {name: results.record(runs[name]) for name in (run.method, *stacked)}
    to_fit = {i.name for name in records if isinstance(e := results.methods[name], Expert) for i in e.reads_to_fit}
    specs = [
        results.settings("features")["makes"].get(name, {})
        for each in records.values()
        for name in set(each.reads) - to_fit
    ]
    bundle = Bundle(
        method=run.method,
        task=run.protocol.task,
        threshold=results.metrics(run)["threshold"],
        methods=results.method_settings(run),
        files={name: its.model_files for name, its in records.items()},
        backbones={each["settings"]["backbone"]: each["weights"] for each in specs if "weights" in each},
        **{section: _as_used(results, section) for section in PREPROCESSING},
    )
    with new_folder(out) as folder:
        copies = {
            Path(MODELS, name, file): results.folder_of(runs[name]) / file
            for name in bundle.files
            for file in bundle.files[name]
        }
        copies |= {Path(BACKBONES, file_name(name)): backbone_file(name) for name in bundle.backbones}
        methods = [results.methods[name] for name in bundle.methods]
        copies |= {Path(BACKBONES, config_name(name)): config_file(name) for name in repositories_of(methods)}
        for place, source in (copies | {Path(FACE_MODELS, n): mediapipe_file(n) for n in MEDIAPIPE_FILES}).items():
            inside(folder, str(place)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / place)
        for name in bundle.files:
            bundle.model(folder, name)
        bundle.check_weights(folder)
        bundle.save(folder)
        summary = ""
        if onnx:
            from facepad.detector.conversion import convert

            bundle, summary = convert(Project(results.root, read_only=True), run, folder, bundle, onnx == "int8")
        if threshold is not None:
            bundle = bundle.model_copy(update={"threshold": threshold})
        bundle.save(folder)
        chain = LineageGraph(results).of_run(run)
        if onnx or threshold is not None:
            facts = {"threshold": bundle.threshold, "threshold_given": threshold is not None, "onnx": onnx}
            chain = steps.Step("export", facts, [chain])
        write_json(folder / LINEAGE, steps.as_json(chain))
        write_text(folder / CARD, model_card(results, run, bundle, summary, threshold is not None))
    return summary


def _as_used(results: Results, section: str) -> Any:
    """A section of preprocessing with the defaults that its stage ran with. If that made nothing, any will do."""
    specs = results.settings(section).get("makes", {}).values()
    return next((spec[section] for spec in specs), getattr(results.params, section))

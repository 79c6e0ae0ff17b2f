"""Writes a trained method as one folder, from `results/` alone."""

import shutil
from pathlib import Path
from typing import Any

from facepad.datasets.identities import RunId
from facepad.detector.bundle import (
    BACKBONES,
    CARD,
    DESCRIPTION,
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
from facepad.experts.outside.config import OutsideScores
from facepad.lineage import steps
from facepad.lineage.graph import LineageGraph
from facepad.results.reader import Results
from facepad.results.records import STACKS
from facepad.store.backbones import backbone_file, config_file, config_name, file_name
from facepad.store.files import write_json, write_text
from facepad.store.weights import MEDIAPIPE_FILES, mediapipe_file


def export(results: Results, run: RunId, out: Path) -> None:
    """Writes the folder `out`. Its settings are those of the models' records, whatever the defaults are now."""
    record, runs = results.record(run), results.makers(run)
    outside = [name for name in runs if isinstance(results.methods[name], OutsideScores)]
    refuse(f"{run.method} cannot score new samples, as these are only files of scores:", outside)
    stacked = record.builds_on if results.runs[run].level == STACKS else []
    records = {name: results.record(runs[name]) for name in (run.method, *stacked)}
    specs = [results.settings("features")["makes"].get(name, {}) for each in records.values() for name in each.reads]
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
        write_json(folder / DESCRIPTION, bundle.model_dump())
        write_json(folder / LINEAGE, steps.as_json(LineageGraph(results).of_run(run)))
        write_text(folder / CARD, model_card(results, run, bundle))


def _as_used(results: Results, section: str) -> Any:
    """A section of preprocessing with the defaults that its stage ran with. If that made nothing, any will do."""
    specs = results.settings(section).get("makes", {}).values()
    return next((spec[section] for spec in specs), getattr(results.params, section))

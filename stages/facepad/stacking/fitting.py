"""Fits a level-1 method on holdout, and scores every video that all its experts scored."""

import json
from pathlib import Path

import numpy as np

from facepad.experts.outputs import Outputs
from facepad.stacking.stackers import Stacker
from facepad.store.entries import write_entry

MODEL = "model.json"


def fit_and_score(method: Stacker, experts: dict[str, Path], holdout: dict[str, bool], model: Path, out: Path) -> None:
    outputs = {name: Outputs.load(path) for name, path in experts.items()}
    fitted = method.fit(outputs, holdout)
    with write_entry(model) as entry:
        entry.add_file(MODEL, json.dumps({"experts": list(experts)} | fitted, indent=1).encode())
    means = {name: output.by_video() for name, output in outputs.items()}
    videos = [video for video in next(iter(means.values())) if all(video in mean for mean in means.values())]
    overall = method.combine(fitted, {name: np.array([mean[v] for v in videos]) for name, mean in means.items()})
    first = next(iter(outputs.values()))
    if all(output.has_rows_of(first) for output in outputs.values()):
        frames = method.combine(fitted, {name: output.scores for name, output in outputs.items()})
        Outputs(first.sha256, first.videos, first.frames, frames, overall).save(out)
    else:
        Outputs(np.array(videos), np.arange(len(videos)), np.full(len(videos), -1), overall, overall).save(out)

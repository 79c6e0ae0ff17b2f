"""Converts an export to ONNX, and checks on dev's samples that it still gives its scores."""

import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepad.datasets.identities import RunId
from facepad.detector.bundle import BACKBONES, MODELS, REQUIREMENTS, Bundle
from facepad.detector.detector import Detector
from facepad.detector.runtime import NETWORK, extractor_name
from facepad.detector.to_onnx import write_graph
from facepad.errors import FacepadError, refuse
from facepad.evaluation.metrics import auc, choose_threshold, eer
from facepad.experts.custom.config import EXPORTED_MODULE
from facepad.experts.deep import DeepExpert
from facepad.experts.foundation.config import FrozenFeatures
from facepad.experts.foundation.model import frozen_extractor
from facepad.experts.readers import FrameReader, Reader
from facepad.features.sampled import spread
from facepad.frames.decoding import decode
from facepad.frames.samples import files_of
from facepad.pipeline.preprocess import stage_of
from facepad.pipeline.project import Project
from facepad.store.files import write_text
from facepad.store.hashes import sha256
from facepad.training.scoring import load_weights

TOLERANCE = 1e-4
CHECKED = 12
"""So many samples of dev are compared in fp32. For int8, all are scored."""
CALIBRATED = 32
"""So many of train give int8 its ranges."""
ALWAYS_NEEDED = "ai-edge-litert av filelock numpy onnxruntime opencv-contrib-python-headless pillow pillow-heif"
ALWAYS_NEEDED += " platformdirs pydantic ruamel.yaml safetensors simplejpeg typer"
REPLACED = {"huggingface-hub", "pip", "timm", "torch", "torchvision"}


class Converted(NamedTuple):
    bundle: Bundle
    summary: str
    """What the check found, as sentences."""


def convert(project: Project, run: RunId, folder: Path, bundle: Bundle, int8: bool) -> Converted:
    """Converts the export in `folder`, in place. In int8 it gets its own threshold, unless its method fixes one."""
    if bundle.extract.detector == "mtcnn":
        raise FacepadError("MTCNN needs PyTorch, so an ONNX export cannot use it: train with another extract.detector")
    results = project.results
    dev = project.files_of(video for video, _ in results.classes(run.protocol, "dev"))
    train = project.files_of(spread(results.index.splits[run.protocol.name]["train"], CALIBRATED)) if int8 else []
    refuse("An ONNX export is checked on its samples, and these are missing:", _missing([*dev, *train]), 5)
    original, checked = Detector(folder, "cpu", bundle.foreign_kinds, safeguards=False), spread(dev, CHECKED)
    expected = _scores(original, [] if int8 else checked)
    bundle = _with_graphs(original, folder, bundle, train or checked, int8)
    bundle.save(folder)
    write_text(folder / REQUIREMENTS, _requirements(project, original))
    converted = Detector(folder, "cpu", bundle.foreign_kinds, safeguards=False)
    if int8:
        return _with_own_threshold(project, run, bundle, _scores(converted, dev))
    gap = np.abs(np.nan_to_num(_scores(converted, checked), nan=-9) - np.nan_to_num(expected, nan=-9)).max()
    if not gap <= TOLERANCE:
        raise FacepadError(f"in ONNX Runtime its scores differ from PyTorch's by {gap:.2g}, so nothing was exported")
    return Converted(bundle, f"In fp32 it gives PyTorch's scores of {len(checked)} samples of dev to {gap:.1e}.")


def _missing(samples: list[Path]) -> list[str]:
    return [str(sample) for sample in samples if not (files := files_of(sample)) or not files[0].exists()]


def _scores(detector: Detector, samples: list[Path]) -> np.ndarray:
    verdicts = list(map(detector.predict_clip, samples))
    refuse("These could not be read:", [f"{each.path}: {each.reason}" for each in verdicts if each.label is None])
    return np.array([np.nan if each.score is None else each.score for each in verdicts])


def _examples(detector: Detector, samples: list[Path], every: bool) -> dict[str | FrozenFeatures, list[Any]]:
    """For each network and each frozen backbone, the middle example of the first sample that has one, or of all."""
    scoring = detector.scoring
    readers: dict[str | FrozenFeatures, Reader] = {
        name: expert.reader() for name, expert in scoring.experts.items() if isinstance(expert, DeepExpert)
    }
    readers |= {each: FrameReader() for each in scoring.inputs if isinstance(each, FrozenFeatures)}
    found: dict[str | FrozenFeatures, list[Any]] = {key: [] for key in readers}
    for sample in samples:
        if not every and all(found.values()):
            break
        watcher = detector.watcher()
        for frame in decode(sample):
            watcher.add(frame)
        with scoring.prepared(sample, watcher.take(), scoring.experts) as folder:
            for key, reader in readers.items():
                source = scoring.source(folder, key) if isinstance(key, str) else (folder / key.view.name,)
                if not isinstance(key, str) or scoring.can_score(folder, key):
                    found[key] += [reader.read(source, frame, None) for frame in spread(reader.frames(source), 1)]
    refuse("None of the samples that were tried suits these:", [str(key) for key, its in found.items() if not its])
    return found


def _with_graphs(detector: Detector, folder: Path, bundle: Bundle, samples: list[Path], int8: bool) -> Bundle:
    """Writes each graph in its weights' place."""
    files, methods, extractors = dict(bundle.files), dict(bundle.methods), dict[str, str]()
    for key, examples in _examples(detector, samples, every=int8).items():
        if isinstance(key, str):
            expert = detector.scoring.experts[key]
            assert isinstance(expert, DeepExpert)
            network = load_weights(expert.network(), bundle.model(folder, key))
            shutil.rmtree(folder / MODELS / key)
            write_graph(network, examples, int8, path := folder / MODELS / key / NETWORK)
            files[key] = {NETWORK: sha256(path)}
        elif (name := extractor_name(key)) not in extractors:
            write_graph(
                frozen_extractor(key.backbone, key.view.size, key.depths), examples, int8, folder / BACKBONES / name
            )
            extractors[name] = sha256(folder / BACKBONES / name)
    for path in [path for path in folder.glob(f"{BACKBONES}/*") if path.name not in extractors]:
        path.unlink()
    # A user's own module is all in its graph.
    methods |= {
        name: its | {"kind": EXPORTED_MODULE} for name, its in methods.items() if its["kind"] == its.get("module")
    }
    changes = {"files": files, "methods": methods, "backbones": {}, "extractors": extractors}
    return bundle.model_copy(update=changes | {"onnx": "int8" if int8 else "fp32"})


def _requirements(project: Project, detector: Detector) -> str:
    """The libraries that every export needs, and those that computed this one's inputs, at their present versions."""
    names = set(ALWAYS_NEEDED.split())
    for each in detector.scoring.inputs:
        spec = project.results.settings(stage_of(each).name)["makes"].get(each.name, {})
        names |= {name.replace("_", "-") for name in spec.get("made_by", {}) if name != "code"}
    return "".join(f"{name}=={version(name)}\n" for name in sorted(names - REPLACED))


def _with_own_threshold(project: Project, run: RunId, bundle: Bundle, values: np.ndarray) -> Converted:
    results, params = project.results, project.params.evaluate
    before = results.scores(run, "dev")
    after, fixed = replace(before, values=values), results.methods[run.method].fixed_threshold == bundle.threshold
    threshold = bundle.threshold if fixed else choose_threshold(after, params.criterion, params.apcer)
    changed = int(((before.values >= bundle.threshold) != (values >= threshold)).sum())
    gaps = np.abs(values - before.values)[~(before.failed | after.failed)]
    summary = (
        f"In int8, dev's {len(values)} scores move by {gaps.mean():.2g} on average and {gaps.max():.2g} at most. "
        f"Its EER goes from {eer(before):.1%} to {eer(after):.1%}, its AUC from {auc(before):.1%} to {auc(after):.1%}, "
        f"and {changed} of its verdicts change. The threshold "
        + (f"stays the method's own {threshold:g}." if fixed else f"is from the int8 scores: {threshold:.6g}.")
    )
    return Converted(bundle.model_copy(update={"threshold": threshold}), summary)

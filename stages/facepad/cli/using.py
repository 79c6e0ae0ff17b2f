"""Taking a trained method away, running it, and looking at its mistakes."""

import json
import math
import sys
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from facepad.cli import AsJson
from facepad.errors import FacepadError, refuse

if TYPE_CHECKING:
    from facepad.datasets.videos import Listing

app = Typer()
Export = Annotated[Path, Argument(help="A folder that `facepad export` wrote.")]
Allow = Annotated[
    list[str] | None, Option(metavar="KIND", help="A class of another package that it may import, as module:Class.")
]
Samples = Annotated[str, Argument(metavar="KIND:PATH", help="Such as folders:photos or manifest:photos.csv.")]
Accelerator = Literal["auto", "cpu", "cuda"]


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise FacepadError("--threshold must be a finite number")
    return value


Threshold = Annotated[float | None, Option(help="The least score that is accepted.", callback=_finite)]


def _listing(samples: str, needs_attacks: bool) -> Listing:
    from facepad.datasets.kinds import list_dataset
    from facepad.datasets.words import UNKNOWN_PEOPLE

    kind, _, path = samples.partition(":")
    if not path:
        raise FacepadError(f"{samples}: write KIND:PATH, such as folders:photos or manifest:photos.csv")
    listing = list_dataset(Path(path).expanduser().resolve().stem, kind, Path(path).expanduser(), needs_attacks)
    # Nothing is split here.
    for warning in (each for each in listing.warnings() if not each.endswith(UNKNOWN_PEOPLE)):
        print(warning, file=sys.stderr)
    return listing


def _allowed(kinds: list[str] | None, model: Path) -> list[str]:
    """The classes that an export may import. In a project, they may be its own modules."""
    from facepad.methods import look_in

    if kinds and Path("dvc.yaml").exists() and not Path.cwd().is_relative_to(model.resolve()):
        look_in(Path.cwd())
    return kinds or []


@app.command()
def export(
    protocol: str,
    method: str,
    out: Annotated[Path, Argument(help="A new folder.")],
    seed: Annotated[int | None, Option(help="By default the first of params.yaml.")] = None,
    to_mlflow: Annotated[bool, Option("--mlflow", help="Also log it to its MLflow run, as a pyfunc model.")] = False,
    threshold: Threshold = None,
    onnx: Annotated[bool, Option("--onnx", help="Write networks as ONNX, which runs without PyTorch.")] = False,
    int8: Annotated[bool, Option("--int8", help="The same, quantised: smaller and faster, with other scores.")] = False,
) -> None:
    """Write a trained method, with its preprocessing and threshold, as one folder."""
    from facepad.detector.export import export
    from facepad.lineage.versions import finished

    results = finished(Path.cwd())
    run = results.choose_run(protocol, method, seed)
    summary = export(results, run, out, threshold, "int8" if int8 else "fp32" if onnx else None)
    print(f"Exported {run} to {out}", *filter(None, [summary]), sep="\n")
    if to_mlflow:
        from facepad.detector.pyfunc import log_model
        from facepad.pipeline import publish
        from facepad.pipeline.project import Project

        uri, ids, _ = publish.to_mlflow(Project())
        print(f"MLflow: {log_model(out, uri, ids[run])}")


@app.command()
def predict(
    model: Export,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Videos, stills or folders of frames.")],
    as_json: AsJson = False,
    accelerator: Accelerator = "auto",
    allow: Allow = None,
    threshold: Threshold = None,
    safeguards: Annotated[bool, Option(help="Reject too few frames, an attacked stretch, or a rival face.")] = True,
    all_faces: Annotated[bool, Option("--all-faces", help="Give each face of a still its own verdict.")] = False,
) -> None:
    """Say whether each file shows a bona fide face or an attack."""
    from facepad.detector import Detector
    from facepad.detector.samples import one_by_one

    detector, verdicts = Detector(model, accelerator, _allowed(allow, model), threshold, safeguards), []
    judge = detector.predict_faces if all_faces else lambda sample: [detector.predict_clip(sample)]
    for verdict in chain.from_iterable(map(judge, one_by_one(files))):
        verdicts.append(verdict)
        if not as_json:
            shares = ", ".join(f"{name} {expert['share']:+.3f}" for name, expert in verdict.experts.items())
            detail = verdict.reason or (f"({shares})" if len(verdict.experts) > 1 else "")
            score = "" if verdict.score is None else f"{verdict.score:.4f}"
            place = " at {},{} {}×{}".format(*verdict.box) if all_faces and verdict.box else ""
            print(f"{verdict.label or 'error':9} {score:>7}  {verdict.path}{place}  {detail}".rstrip(), flush=True)
    if as_json:
        print(json.dumps(list(map(asdict, verdicts))))
    refuse("These could not be read:", [f"{each.path}: {each.reason}" for each in verdicts if each.label is None])


@app.command()
def evaluate(
    model: Export,
    samples: Samples,
    as_json: AsJson = False,
    scores: Annotated[Path | None, Option(metavar="OUT.csv", help="Also write the score file, as a new file.")] = None,
    accelerator: Accelerator = "auto",
    allow: Allow = None,
    threshold: Threshold = None,
) -> None:
    """Measure an export on a labelled dataset."""
    from facepad.detector import Detector
    from facepad.detector.assessment import evaluate

    if scores and scores.exists():
        raise FacepadError(f"{scores} exists, and nothing was changed: choose a new file")
    listing = _listing(samples, needs_attacks=True)
    print(evaluate(model, Detector(model, accelerator, _allowed(allow, model), threshold), listing, scores, as_json))


@app.command()
def calibrate(
    model: Export,
    samples: Samples,
    out: Annotated[Path, Argument(help="A new folder.")],
    bpcer: Annotated[float | None, Option(help="The fraction of bona fide to reject. Without attacks: 0.1.")] = None,
    apcer: Annotated[float | None, Option(help="The fraction of attacks to accept. With attacks: 0.1.")] = None,
    allow: Allow = None,
) -> None:
    """Write a copy of an export whose threshold is fitted to your own camera."""
    from facepad.detector.calibration import calibrate
    from facepad.evaluation.targets import Rate

    asked: dict[Rate, float | None] = {"bpcer": bpcer, "apcer": apcer}
    targets = [(rate, value) for rate, value in asked.items() if value is not None]
    if len(targets) > 1 or not all(0 < value <= 0.5 for _, value in targets):
        raise FacepadError("give --bpcer or --apcer, as a fraction above 0 and up to 0.5, such as 0.05 for 5%")
    listing = _listing(samples, needs_attacks=False)
    done = calibrate(model, listing, out, next(iter(targets), None), _allowed(allow, model))
    print(*done.summary(), f"Wrote {out}", sep="\n")


@app.command()
def gallery(
    protocol: str,
    method: str,
    count: Annotated[int, Option(min=1, help="How many of each kind of error.")] = 8,
    seed: Annotated[int | None, Option(help="By default the first.")] = None,
    out: Annotated[
        Path | None, Option(metavar="OUT.html", help="By default under .facepad/, which Git ignores.")
    ] = None,
) -> None:
    """Draw a method's worst errors on test, with crop, dense landmarks and flow. The page holds faces."""
    from facepad.pipeline.project import Project
    from facepad.reporting.gallery import make_gallery

    print(make_gallery(Project(), protocol, method, seed, count, out))

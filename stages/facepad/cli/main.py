"""The `facepad` command. Each command imports what it needs, so that `--help` answers at once."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from facepad.errors import FacepadError

app = typer.Typer(
    help="Reproducible face anti-spoofing experiments. In a project, `dvc repro` rebuilds what is out of date.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Criterion = Annotated[
    Literal["eer", "min_hter", "apcer", "pooled_apcer"], Option(help="How dev chooses the threshold.")
]
Apcer = Annotated[float, Option(help="The most that the two APCER criteria accept on dev.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME=KIND:PATH", help="Repeat for several. Without one: the demo.")
    ] = None,
    test: Annotated[str | None, Option(metavar="NAME", help="Test only on this one of several datasets.")] = None,
    protocol: Annotated[
        list[str] | None,
        Option(metavar="P", help="Such as NAME.1, NAME.leave_one_attack_out, leave_one_out or MI_to_C. Repeatable."),
    ] = None,
    recipe: Annotated[
        Literal["quick", "paper"] | None, Option(help="By default paper with a dataset, quick for the demo.")
    ] = None,
    method: Annotated[list[str] | None, Option(metavar="M", help="Repeat for several. By default all.")] = None,
) -> None:
    """Make a Git and DVC project that is ready for `dvc repro`."""
    from facepad.cli.init import init_project

    init_project(folder, dataset or [], test, protocol or [], recipe, method or [])
    print(f"Made {folder}. With facepad's environment active, run `dvc repro` in it.")


@app.command()
def scan(
    kind: Annotated[str, Argument(help="manifest, or a benchmark such as oulu_npu.")],
    path: Path,
    protocol: Annotated[str | None, Option(metavar="P", help="Only the videos of this official protocol.")] = None,
) -> None:
    """Print a dataset's videos as CSV, from their names alone."""
    from facepad.datasets.kinds import list_dataset
    from facepad.datasets.protocols import official_folds
    from facepad.store.tables import as_csv

    listing = list_dataset("", kind, path)
    videos = listing.videos
    if protocol:
        folds = official_folds(kind, protocol)
        if protocol not in folds:
            raise FacepadError(f"protocol {protocol} has folds: choose one of {', '.join(folds)}")
        videos = list(filter(folds[protocol], videos))
    for warning in listing.warnings():
        print(warning, file=sys.stderr)
    columns = ("path", "subject", "label", "attack", "split")
    print(as_csv(columns, ([getattr(video, column) for column in columns] for video in videos)), end="")


@app.command()
def simulate(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Manifests, folders, videos or portraits.")],
    out: Annotated[Path, Argument(metavar="OUT", help="Gets the clips and manifest.csv.")],
    domains: Annotated[int, Option(help="How many of the four domains each source is filmed under.")] = 4,
    seconds: Annotated[float, Option(help="Length of a clip.")] = 2.0,
    fps: Annotated[int, Option(help="Frames a second.")] = 15,
    seed: int = 0,
) -> None:
    """Render bona fide, print, screen-photo and replay clips from live videos or portraits."""
    from facepad.params.schema import Filming
    from facepad.simulation import dataset

    params = Filming.parse({"domains": domains, "seconds": seconds, "fps": fps, "seed": seed}, source="options")
    dataset.simulate(sources, out, params, print)


@app.command()
def inspect(
    file: Annotated[Path, Argument(help="A video, a still image or a folder of frames.")],
    as_json: AsJson = False,
    landmarks: Annotated[
        Path | None, Option(metavar="OUT.npy", help="Save (frames, 468, 2) pixels, NaN without a face.")
    ] = None,
    picture: Annotated[Path | None, Option(metavar="OUT.png", help="Draw a frame's landmarks and views.")] = None,
    detector: Literal["blazeface", "mtcnn", "viola_jones"] = "blazeface",
) -> None:
    """Show what the pipeline sees in one file."""
    import numpy as np

    from facepad.experts.cnn import BinaryCnn
    from facepad.experts.flow_3dcnn import Flow3dCnn
    from facepad.faces.picture import draw
    from facepad.faces.tracking import track_face
    from facepad.params.schema import Extract
    from facepad.store.files import atomically

    if any(out and out.resolve() == file.resolve() for out in (landmarks, picture)):
        raise FacepadError(f"that would overwrite {file}")
    try:
        track = track_face(file, Extract(detector=detector))
    except FacepadError as error:
        raise FacepadError(f"{file}: {error}") from None
    if landmarks:
        with atomically(landmarks) as partial, partial.open("wb") as saved:
            np.save(saved, track.landmarks / np.array(track.stretch, np.float32))
    if picture:
        draw(file, track, [BinaryCnn().view, Flow3dCnn().view], picture)
    width, height = round(track.width / track.stretch[0]), round(track.height / track.stretch[1])
    facts = {"frames": len(track.times), "width": width, "height": height, "frames_with_face": len(track.frames)}
    print(json.dumps(facts) if as_json else "\n".join(f"{name:17}{value}" for name, value in facts.items()))


@app.command()
def score(
    dev: Annotated[Path, Argument(metavar="DEV.csv", help="Chooses the threshold.")],
    test: Annotated[Path, Argument(metavar="TEST.csv", help="Is measured at it.")],
    as_json: AsJson = False,
    criterion: Criterion = "eer",
    apcer: Apcer = 0.01,
    by_video: Annotated[bool, Option("--by-video", help="First average the rows of each test_label.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="Add 95% intervals over claimed_id.")] = False,
) -> None:
    """Compute the metrics from two score files with the columns is_bonafide, attack_type and score."""
    from facepad.cli.scoring import score_files
    from facepad.params.schema import Evaluate

    params = Evaluate.parse({"criterion": criterion, "apcer": apcer}, source="options")
    print(score_files(dev, test, params, by_video, intervals, as_json))


@app.command()
def compare(
    first: Annotated[tuple[Path, Path], Argument(metavar="DEV_A.csv TEST_A.csv")],
    second: Annotated[tuple[Path, Path], Argument(metavar="DEV_B.csv TEST_B.csv")],
    as_json: AsJson = False,
    criterion: Criterion = "eer",
    apcer: Apcer = 0.01,
) -> None:
    """Test whether one method's HTER really beats another's on the same videos, paired by subject."""
    from facepad.cli.scoring import compare_files
    from facepad.params.schema import Evaluate

    params = Evaluate.parse({"criterion": criterion, "apcer": apcer}, source="options")
    print(compare_files(first, second, params, as_json))


@app.command(hidden=True)
def check() -> None:
    """The first DVC stage."""
    from facepad.pipeline import stages

    stages.check(Path.cwd())


@app.command(hidden=True)
def job(stage: str, file: Path, receipt: Path) -> None:
    """Run one shard of a stage."""
    from facepad.cli.jobs import run_job
    from facepad.pipeline import stages
    from facepad.pipeline.project import Project

    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"  # Jobs run side by side, one a core.
    stages.require_checked(Project(), stage)
    run_job(file, receipt)


@app.command(hidden=True)
def finish(stage: str, receipts: Annotated[list[Path] | None, Argument()] = None) -> None:
    """Write a stage's outputs, once its jobs have succeeded."""
    from facepad.cli.jobs import require_success
    from facepad.pipeline import stages
    from facepad.pipeline.project import Project

    require_success(stage, receipts or [])
    project = Project()
    stages.require_checked(project, stage)
    stages.STAGES[stage].finish(project)
    stages.note_presence(project, stage)


def main() -> None:
    try:
        app()
    except (FacepadError, OSError) as error:
        sys.exit(f"error: {error}")

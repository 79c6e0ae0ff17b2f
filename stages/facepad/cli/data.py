"""Looking at videos, and simulating them."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from facepad.cli import AsJson
from facepad.errors import FacepadError, SetupError

app = Typer()


@app.command()
def scan(
    kind: Annotated[str, Argument(help="manifest, folders, or a benchmark such as nuaa or oulu_npu.")],
    path: Path,
    protocol: Annotated[str | None, Option(metavar="P", help="Only the samples of this official protocol.")] = None,
) -> None:
    """Print a dataset's stills and videos as CSV, from their names alone, and sum up what was understood."""
    from facepad.datasets.kinds import list_dataset
    from facepad.datasets.protocols import official_folds
    from facepad.datasets.words import summary
    from facepad.store.tables import as_csv

    listing = list_dataset("", kind, path)
    videos = listing.videos
    if protocol:
        folds = official_folds(kind, protocol)
        if protocol not in folds:
            raise FacepadError(f"protocol {protocol} has folds: choose one of {', '.join(folds)}")
        videos = list(filter(folds[protocol], videos))
    columns = ("path", "subject", "label", "attack", "split")
    print(as_csv(columns, ([getattr(video, column) for column in columns] for video in videos)), end="", flush=True)
    print(summary(videos), *listing.warnings(), sep="\n", file=sys.stderr)


@app.command()
def simulate(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Manifests, folders, videos or portraits.")],
    out: Annotated[Path, Argument(metavar="OUT", help="Gets the clips and manifest.csv.")],
    style: Annotated[
        Literal["varied", "plain"], Option(help="Plain has fixed cameras and attacks that always show.")
    ] = "varied",
    domains: Annotated[int, Option(help="How many of the four domains each source is filmed under.")] = 4,
    seconds: Annotated[float, Option(help="Length of a clip.")] = 2.0,
    fps: Annotated[int, Option(help="Frames a second.")] = 15,
    seed: int = 0,
) -> None:
    """Render bona fide, print, screen-photo and replay clips from live videos or portraits."""
    from facepad.params.schema import Filming
    from facepad.simulation import dataset

    given = {"style": style, "domains": domains, "seconds": seconds, "fps": fps, "seed": seed}
    dataset.simulate(sources, out, Filming.parse(given, source="options"), print)


@app.command()
def inspect(
    file: Annotated[Path, Argument(help="A video, a still image or a folder of frames.")],
    as_json: AsJson = False,
    landmarks: Annotated[
        Path | None, Option(metavar="OUT.npy", help="Save (frames, 468, 2) pixels, NaN without a face.")
    ] = None,
    picture: Annotated[Path | None, Option(metavar="OUT.png", help="Draw landmarks, crop and flow.")] = None,
    detector: Literal["blazeface", "mtcnn", "viola_jones"] = "blazeface",
) -> None:
    """Show what the pipeline sees in one file."""
    import numpy as np
    from PIL import Image

    from facepad.experts.deep_stack.config import BinaryCnn
    from facepad.experts.gain.config import Flow3dCnn
    from facepad.faces.tracking import track_face
    from facepad.params.schema import Align, Extract, Flow
    from facepad.store.files import atomically

    if any(out and out.resolve() == file.resolve() for out in (landmarks, picture)):
        raise FacepadError(f"that would overwrite {file}")
    try:
        track = track_face(file, Extract(detector=detector))
    except SetupError:
        raise
    except FacepadError as error:
        raise FacepadError(f"{file}: {error}") from None
    if landmarks:
        with atomically(landmarks) as partial, partial.open("wb") as saved:
            np.save(saved, track.landmarks / np.array(track.stretch, np.float32))
    if picture:
        from facepad.faces.picture import draw

        with atomically(picture) as partial:
            drawn = draw(file, track, [BinaryCnn().view], [Flow3dCnn().view], Align(), Flow())
            Image.fromarray(drawn).save(partial, "PNG")
    width, height = round(track.width / track.stretch[0]), round(track.height / track.stretch[1])
    facts = {
        "frames": len(track.times),
        "width": width,
        "height": height,
    }
    facts |= {"frames_with_face": len({*track.frames, *track.boxes}), "frames_with_landmarks": len(track.frames)}
    print(json.dumps(facts) if as_json else "\n".join(f"{name:22}{value}" for name, value in facts.items()))

"""The simulate stage: films the demo's clips into the store. It has nothing to do for other datasets."""

from typing import Any

from facepad.datasets.manifest import write_manifest
from facepad.datasets.videos import BONA_FIDE, Video
from facepad.params.schema import Filming
from facepad.pipeline.project import Project
from facepad.pipeline.stored import write_stored
from facepad.pipeline.work import Call, Work
from facepad.simulation.domains import clips_of
from facepad.store.keys import digest
from facepad.store.weights import WHEEL_FILES

MODULE = "facepad.simulation.demo"
TABLE = "clips.csv"
MANIFEST = "demo.csv"


def _wanted(project: Project) -> bool:
    return any(dataset.kind == "demo" for dataset in project.params.used_datasets.values())


def settings(project: Project) -> dict[str, Any]:
    if not _wanted(project):
        return {}
    return {
        "simulate": project.params.simulate,
        "made_by": project.code.behind(MODULE),
        "weights": WHEEL_FILES,
    }


def _subjects(project: Project) -> list[dict[str, dict[str, Video]]]:
    demo = project.params.simulate
    key = digest(demo.style, demo.seconds, demo.fps, demo.seed, project.code.behind(MODULE), WHEEL_FILES)
    names = [f"variant{number:03}" for number in range(demo.subjects if _wanted(project) else 0)]
    return [
        clips_of(Video("", "", name, BONA_FIDE, simulated_from=name), number, demo, f"clips/{key}/{name}")
        for number, name in enumerate(names)
    ]


def plan(project: Project) -> list[Work]:
    filming = Filming(**project.params.simulate.model_dump(exclude={"subjects"}))
    works = []
    for number, clips in enumerate(_subjects(project)):
        for domain, take in clips.items():
            paths = {kind: project.store / clip.path for kind, clip in take.items()}
            call = Call(MODULE, "film_variant", (number, {domain: paths}, filming), list(paths.values()))
            works.append(Work(f"demo subject {number}, {domain}", [call]))
    return works


def finish(project: Project) -> None:
    clips = [clip for subject in _subjects(project) for take in subject.values() for clip in take.values()]
    write_manifest(project.results / MANIFEST, clips)
    write_stored(project, TABLE, {("", clip.path.rpartition("/")[2]): clip.path for clip in clips})

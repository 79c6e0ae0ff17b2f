"""Whether anyone is on two sides of a split, and whether any fitting saw what it must not."""

from collections.abc import Iterator

from facepad.datasets.splits import crossings, people_of
from facepad.datasets.videos import Video
from facepad.experts.deep import DeepExpert
from facepad.methods import resolve_methods
from facepad.pipeline import stack, train
from facepad.pipeline.index import VIDEOS, read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import EXPERTS, FOLDS, LEVELS, read_runs
from facepad.store.files import read_json
from facepad.store.tables import read_table

USES = {"train": "was trained on", "dev": "had its checkpoint chosen on", "holdout": "was fitted on"}


def splits(project: Project) -> Iterator[str]:
    for protocol, by_split in read_splits(project).items():
        placed = [(video, split) for split, videos in by_split.items() for video in videos]
        for crossing in crossings(placed, people_of([video for video, _ in placed])):
            yield f"{protocol}: one person or file is in two splits: {crossing}"


def fitting(project: Project) -> Iterator[str]:
    """From the record of what each model was handed."""
    listed = read_table(project.results / VIDEOS, Video)
    names = {video.sha256: video.name for video in listed}
    protocols, folders = read_splits(project), read_runs(project, *LEVELS)
    records = {
        run.name: (run, Record.load(folder)) for run, folder in folders.items() if run.model and run == run.fitted
    }
    places, people = {}, {}
    for protocol, by_split in protocols.items():
        places[protocol] = {video.sha256: split for split, videos in by_split.items() for video in videos}
        everyone = people_of([video for videos in by_split.values() for video in videos])
        people[protocol] = {video.sha256: person for video, person in everyone.items()}

    for run, record in records.values():
        place, person = places[run.outer].get, people[run.outer].get
        for split, videos in record.learned.items():
            # Inner folds pool train and holdout.
            allowed = (split, "holdout") if split == "train" and run.protocol != run.outer else (split,)
            for video in videos:
                if place(video) not in allowed:
                    yield f"{run.name} {USES[split]} {names.get(video, video)}, which is in {place(video, 'no split')}"
        for expert in record.builds_on if "holdout" in record.learned and not record.parts else []:
            learned = records[f"{run.protocol}/{expert}/seed{run.seed}"][1].learned
            for seen in sorted(
                filter(None, {*map(person, learned["train"])} & {*map(person, record.learned["holdout"])})
            ):
                yield f"{run.name} was fitted on the subject {seen.strip()}, whom its expert {expert} trained on"


def keys(project: Project) -> Iterator[str]:
    """A model's key is a digest of what it was handed, so planning again must give the same keys and records."""
    folders = read_runs(project, *LEVELS)
    planned = train.survey(project)[1] | stack.survey(project)[1]
    for name in sorted({run.name for run in folders.keys() ^ planned.keys()}):
        yield f"{name} is not the model that the splits and settings call for"
    for run, record in planned.items():
        if record and run in folders and Record.load(folders[run]).learned != record.learned:
            yield f"{run.name}: its record does not list the videos that made its key"


def checkpoints(project: Project) -> Iterator[str]:
    methods = resolve_methods(project.params)
    for run, folder in read_runs(project, EXPERTS, FOLDS).items():
        if run.model and run == run.fitted and isinstance(method := methods[run.method], DeepExpert):
            training = read_json(folder / "training.json")
            losses = {epoch: point["dev_loss"] for epoch, point in enumerate(training["curves"], 1)}
            if len(losses) != method.epochs:
                yield f"{run.name} ran {len(losses)} of its {method.epochs} epochs"
            elif training["best_epoch"] != (
                best := min(list(losses)[method.first_judged_epoch - 1 :], key=losses.__getitem__)
            ):
                yield f"{run.name} kept epoch {training['best_epoch']}, but dev's best is epoch {best}"

"""Whether what a stacker took for out-of-fold scores, and what was mixed into training, keeps to the rules."""

from collections import Counter
from collections.abc import Iterator

from facepad.datasets.inner_folds import sources_of
from facepad.datasets.splits import people_of
from facepad.datasets.videos import BONA_FIDE
from facepad.experts.outputs import Outputs
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.records import Record
from facepad.pipeline.runs import FOLDS, INNER, OUTPUTS, STACKS, read_runs


def out_of_fold(project: Project) -> Iterator[str]:
    """From what each fold's model learned and what it scored, not from the plan that should have made them."""
    protocols = read_splits(project)
    folders = {(run.protocol, run.method, run.seed): f for run, f in read_runs(project, FOLDS).items() if run.model}
    for run, folder in read_runs(project, STACKS).items():
        if not (run.model and (record := Record.load(folder)).parts):
            continue
        splits = protocols[run.protocol]
        people = people_of([video for videos in splits.values() for video in videos])
        videos, source = {video.sha256: video for video in people}, sources_of(splits)
        fitted = {video for learned in record.learned.values() for video in learned}
        for expert in record.builds_on:
            times: Counter[str] = Counter()
            for part in record.parts:
                if place := folders.get((part, expert, run.seed)):
                    seen = [videos[each] for learned in Record.load(place).learned.values() for each in learned]
                    scored = fitted.intersection(Outputs.load(place / OUTPUTS).sha256.tolist())
                    times.update(scored)
                    blame = f"{run.name} was fitted on scores by {part}/{expert} of"
                    for person in sorted({people[videos[each]] for each in scored} & {people[each] for each in seen}):
                        yield f"{blame} the subject {person.strip()}, whom that model saw"
                    shared = {source(videos[each]) for each in scored} & set(map(source, seen))
                    for name in sorted(shared) if f"{INNER}source" in part else []:
                        yield f"{blame} the source {name}, which that model saw"
            if any(count > 1 for count in times.values()):
                yield f"{run.name}: two folds of {expert} scored the same video"


def mixed(project: Project) -> Iterator[str]:
    for protocol, splits in read_splits(project).items():
        sources = {video.sha256 for video in splits["train"] if video.label == BONA_FIDE and not video.mixed}
        for split, videos in splits.items():
            for video in videos:
                if video.mixed and (split != "train" or video.simulated_from not in sources):
                    yield f"{protocol}: {video.name} is in {split}, but only train may have clips of its own videos"

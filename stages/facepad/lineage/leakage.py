"""The audit's checks that nobody is on two sides of a split, and that no fitting saw what it must not."""

from collections import Counter
from collections.abc import Iterator

from facepad.datasets.identities import RunId
from facepad.datasets.people import contents_of, find_leaks, people_of
from facepad.datasets.protocols import declares_shared_subjects
from facepad.datasets.videos import BONA_FIDE, Video, domains_of
from facepad.evaluation.caveats import out_of_reach
from facepad.experts.deep import DeepExpert
from facepad.methods import resolve_methods
from facepad.pipeline.links import with_links
from facepad.pipeline.models import recorded_models
from facepad.pipeline.preprocess import SAMPLE_STAGES
from facepad.pipeline.project import Project
from facepad.pipeline.stack import StackStage
from facepad.pipeline.stage import State
from facepad.pipeline.stages import survey
from facepad.pipeline.train import TrainStage

USES = {"train": "was trained on", "dev": "had its checkpoint chosen on", "holdout": "was fitted on"}


def _kept_apart(project: Project, fold: str, videos: list[Video]) -> dict[Video, str]:
    """For each video of a fold, what must be in one split: its person, or with shared subjects its content."""
    params, index = project.params, project.results.index
    kinds = {name: str(dataset.kind) for name, dataset in params.datasets.items()}
    shared = declares_shared_subjects(params.protocols[index.parents[fold]], kinds)
    return contents_of(videos) if shared else people_of(videos)


def notes(project: Project) -> Iterator[str]:
    """What the checks allow, and a reader must know all the same."""
    index = project.results.index
    for name in (name for name, dataset in project.params.used_datasets.items() if not dataset.compare_frames):
        yield f"{name} has `compare_frames: false`, so it was not searched for near-duplicates"
    for name in (methods := resolve_methods(project.params)):
        if remark := out_of_reach(methods, name):
            yield f"{name} {remark}"
    for fold, by_split in index.splits.items():
        if index.shares_subjects(fold):
            yield f"{fold} has shared subjects: the same people are in several of its splits"
        if not all(video.subject_known for videos in by_split.values() for video in videos):
            yield f"{fold} has unknown people: similar samples stay together, but a person may be in several splits"


def splits(project: Project) -> Iterator[str]:
    """Finds the near-duplicates and namesakes from the samples, whatever the index says of them."""
    index = project.results.index
    linked = dict(zip(index.videos, with_links(project, index.videos), strict=True))
    for protocol, by_split in index.splits.items():
        placed = [(linked[video], split) for split, videos in by_split.items() for video in videos]
        videos = [video for video, _ in placed]
        # Content comes first, because that names the very files that are alike.
        for leak in find_leaks(placed, contents_of(videos)) or find_leaks(
            placed, _kept_apart(project, protocol, videos)
        ):
            yield f"{protocol}: one person, file or near-duplicate is in two splits: {leak}"


def _models(project: Project) -> list[RunId]:
    return [run.id for run in project.results.runs.values() if run.holds_model]


def fitting(project: Project) -> Iterator[str]:
    """Checks the record of what each model was handed."""
    results, places, people = project.results, {}, {}
    names = {video.sha256: video.name for video in results.index.videos}
    for protocol, by_split in results.index.splits.items():
        places[protocol] = {video.sha256: split for split, videos in by_split.items() for video in videos}
        everyone = _kept_apart(project, protocol, [video for videos in by_split.values() for video in videos])
        people[protocol] = {video.sha256: person for video, person in everyone.items()}

    for run in _models(project):
        record, place, person = results.record(run), places[run.protocol.name].get, people[run.protocol.name].get
        for split, videos in record.learned.items():
            # Inner folds pool train and holdout.
            allowed = (split, "holdout") if split == "train" and run.protocol.inner else (split,)
            for video in videos:
                if place(video) not in allowed:
                    yield f"{run} {USES[split]} {names.get(video, video)}, which is in {place(video, 'no split')}"
        for expert in record.builds_on if "holdout" in record.learned and not record.parts else []:
            learned = results.record(RunId(run.protocol, expert, run.seed)).learned
            both = {*map(person, learned["train"])} & {*map(person, record.learned["holdout"])}
            for seen in sorted(filter(None, both)):
                yield f"{run} was fitted on the subject {seen.strip()}, whom its expert {expert} trained on"


def keys(project: Project) -> Iterator[str]:
    """Plans again. A model's key is a digest of what it was handed, so that must give the same keys and records."""
    results = project.results
    state = State(stored=results.stored(*(stage.table for stage in SAMPLE_STAGES)) | recorded_models(results))
    wrong = {task.name for _, task in survey(project, [TrainStage(), StackStage()], state)}
    wrong |= {str(run.id) for run in set(results.runs.values()) ^ set(state.runs.values())}
    yield from (f"{name} is not the model that the splits and settings call for" for name in sorted(wrong))
    for run, record in state.records.items():
        if str(run) not in wrong and results.record(run).learned != record.learned:
            yield f"{run}: its record does not list the videos that made its key"


def checkpoints(project: Project) -> Iterator[str]:
    for run in _models(project):
        if isinstance(method := project.results.methods[run.method], DeepExpert):
            training = project.results.document(run, "training.json")
            losses = {epoch: point["dev_loss"] for epoch, point in enumerate(training["curves"], 1)}
            if len(losses) != method.epochs:
                yield f"{run} ran {len(losses)} of its {method.epochs} epochs"
            elif training["best_epoch"] != (
                best := min(list(losses)[method.first_judged_epoch - 1 :], key=losses.__getitem__)
            ):
                yield f"{run} kept epoch {training['best_epoch']}, but dev's best is epoch {best}"


def out_of_fold(project: Project) -> Iterator[str]:
    """Checks what each inner fold's model learned and what it scored, not the plan that should have made them."""
    results = project.results
    for run in (run for run in _models(project) if results.record(run).parts):
        record, splits = results.record(run), results.index.splits[run.protocol.name]
        people = people_of([video for videos in splits.values() for video in videos])
        videos, domain_of = {video.sha256: video for video in people}, domains_of(splits["train"])
        fitted = {video for learned in record.learned.values() for video in learned}
        for expert in record.builds_on:
            times: Counter[str] = Counter()
            for part in (each for each in results.branches(run) if each.method == expert):
                seen = [videos[each] for learned in results.record(part).learned.values() for each in learned]
                scored = fitted.intersection(results.outputs(part).sha256.tolist())
                times.update(scored)
                blame = f"{run} was fitted on scores by {part.protocol}/{expert} of"
                for person in sorted({people[videos[each]] for each in scored} & {people[each] for each in seen}):
                    yield f"{blame} the subject {person.strip()}, whom that model saw"
                if part.protocol.inner and part.protocol.inner.kind == "source":
                    for name in sorted({domain_of(videos[each]) for each in scored} & set(map(domain_of, seen))):
                        yield f"{blame} the source {name}, which that model saw"
            if any(count > 1 for count in times.values()):
                yield f"{run}: two folds of {expert} scored the same video"


def mixed(project: Project) -> Iterator[str]:
    for protocol, splits in project.results.index.splits.items():
        sources = {video.sha256 for video in splits["train"] if video.label == BONA_FIDE and not video.mixed}
        for split, videos in splits.items():
            for video in videos:
                if video.mixed and (split != "train" or video.simulated_from not in sources):
                    yield f"{protocol}: {video.name} is in {split}, but only train may have clips of its own videos"

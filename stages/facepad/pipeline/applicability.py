"""Which experts can apply to which samples, as far as names and labels tell. Only their inputs are computed."""

from collections import defaultdict
from collections.abc import Iterable

from facepad.datasets.videos import ATTACK, Video
from facepad.experts.expert import Expert
from facepad.params.schema import Movement
from facepad.pipeline.project import Project
from facepad.results.index import Index


def can_read(expert: Expert, video: Video) -> bool:
    return not (expert.NEEDS_MOTION and video.is_still)


def needed(expert: Expert) -> str:
    """What a sample must show for the expert to use it."""
    return "a face in motion (stills have none)" if expert.NEEDS_MOTION else "a face"


def missing_class(expert: Expert, usable: Iterable[Video], movement: Movement) -> str:
    """What these samples lack for the expert to learn from them; empty if nothing."""
    if not expert.LEARNS:
        return ""
    usable = list(usable)
    targets = {expert.target(video, movement) for video in usable}
    if True not in targets:
        return f"no bona fide sample with {needed(expert)}"
    if False in targets:
        return ""
    family = expert.attacks or (movement.abnormal if expert.task == "movement" else ["any type"])
    lack = f"no attack of its family ({', '.join(family)}) with {needed(expert)}"
    if others := sorted({video.attack for video in usable if video.label == ATTACK}):
        setting = "its `attacks`" if expert.attacks else "`movement.abnormal`"
        return f"{lack}, only {', '.join(others[:5])}: rename those that belong to it, or add them to {setting}"
    return lack


def one_of_each(videos: Iterable[Video]) -> list[Video]:
    """One sample for each combination of all that decides whether an expert can use it."""
    return list({(v.dataset, v.domain, v.label, v.attack, v.is_still): v for v in videos}.values())


def can_learn(expert: Expert, videos: list[Video], movement: Movement) -> bool:
    return not missing_class(expert, (video for video in videos if can_read(expert, video)), movement)


def readers_by_sample(project: Project, index: Index) -> dict[str, frozenset[str]]:
    """By sha256, the experts that may learn from each sample or score it, in any protocol."""
    stacked = {name for stacker in project.stackers.values() for name in stacker.experts}
    readers: dict[str, frozenset[str]] = defaultdict(frozenset)
    for splits in index.splits.values():
        # An out-of-fold stacker trains its experts on holdout too, and has them score train.
        parts = [one_of_each(splits["train"] + splits["holdout"]), one_of_each(splits["dev"])]
        tested = one_of_each(splits["test"])
        able = {
            name: expert
            for name, expert in project.experts.items()
            if all(can_learn(expert, part, project.params.movement) for part in parts)
            and (name in stacked or any(can_read(expert, video) for video in tested))
        }
        of_videos = frozenset(able)
        of_stills = frozenset(name for name, expert in able.items() if not expert.NEEDS_MOTION)
        for video in (video for videos in splits.values() for video in videos):
            own = of_stills if video.is_still else of_videos
            readers[video.sha256] = readers[video.sha256] | own if video.sha256 in readers else own
    return readers

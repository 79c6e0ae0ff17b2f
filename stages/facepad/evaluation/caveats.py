"""What a row's data and settings oblige it to say beside its figures."""

from typing import Any

from facepad.datasets.videos import ATTACK, Splits, Video
from facepad.experts.expert import Expert
from facepad.experts.method import Method
from facepad.methods import kind_of
from facepad.params.schema import Flow, FlowView, Params
from facepad.results.index import Index
from facepad.stacking.stackers import Stacker

SHARED_SUBJECTS = {
    "subjects shared across splits": "The same people are in several splits, so these figures do not show how a "
    "method does on new people."
}
UNKNOWN_PEOPLE = {
    "people unknown": "The data does not say who is shown, so a subject here is a group of near-duplicates. One person "
    "may be in several splits, which would make the errors too low and the intervals too narrow."
}


def departures(params: Params, methods: dict[str, Method], name: str) -> str:
    """Where a method is not as in its paper, and then where each expert beneath it is not, as `expert: name=value`."""
    names = [name]
    for each in names:
        names += [expert for expert in methods[each].builds_on if expert not in names]
    listed = [
        f"{each}: " * (each != name) + f"{setting}={value}".replace(";", ",")
        for each in names
        for setting, value in _own_departures(params, methods[each]).items()
    ]
    return "; ".join(listed) or "none"


def _own_departures(params: Params, method: Method) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if isinstance(method, Expert):
        if method.DETECTOR not in (None, params.extract.detector):
            changes["detector"] = params.extract.detector
        if any(isinstance(wanted, FlowView) for wanted in method.reads):
            changes |= {f"flow.{name}": value for name, value in params.flow if value != getattr(Flow(), name)}
    return changes | method.departures()


def is_control(method: Method) -> bool:
    return kind_of(method) == "shortcut"


def out_of_reach(methods: dict[str, Method], name: str) -> str:
    """What must be said of a method that was trained elsewhere, or that builds on one that was."""
    method = methods[name]
    if isinstance(method, Expert) and not method.LEARNS:
        return "is outside the audit's reach: it was trained elsewhere, and may have seen test"
    outside = [each for each in method.builds_on if out_of_reach(methods, each)]
    return f"is outside the audit's reach: it builds on {', '.join(outside)}" if outside else ""


def of_subjects(index: Index, fold: str) -> dict[str, str]:
    """The caveats of a protocol whose test may not be of new people."""
    known = all(video.subject_known for videos in index.splits[fold].values() for video in videos)
    return (SHARED_SUBJECTS if index.shares_subjects(fold) else {}) | ({} if known else UNKNOWN_PEOPLE)


def origin(params: Params, splits: Splits) -> str:
    """Whether the videos are real or simulated."""

    def of_video(video: Video) -> str:
        if params.datasets[video.dataset].kind == "demo":
            return "simulated from two faces"
        return "simulated" if video.simulated_from or params.datasets[video.dataset].simulated else "real"

    fitted, tested = (
        " and ".join(sorted({of_video(video) for split in names for video in splits[split] if not video.mixed}))
        for names in (("train", "holdout", "dev"), ("test",))
    )
    mixed = "; simulated clips mixed into train" if any(video.mixed for video in splits["train"]) else ""
    return (tested if fitted == tested else f"train: {fitted}; test: {tested}") + mixed


def unlearned(params: Params, methods: dict[str, Method], name: str, splits: Splits) -> str:
    """Attack types in train that none of a stack's experts has in its family."""
    method = methods[name]
    if not isinstance(method, Stacker):
        return ""
    experts = [expert for each in method.experts if isinstance(expert := methods[each], Expert)]
    attacks = {video.attack: video for video in splits["train"] if video.label == ATTACK}
    left = [
        attack
        for attack, video in sorted(attacks.items())
        if not any(expert.target(video, params.movement) is False for expert in experts)
    ]
    return f"no expert learns to reject {', '.join(left)}" if left else ""

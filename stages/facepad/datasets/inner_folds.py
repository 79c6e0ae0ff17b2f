"""Divides the people of train and holdout, so that each can be scored by experts that never saw them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from facepad.datasets.splits import people_of
from facepad.datasets.videos import Splits, Video
from facepad.store.keys import digest


class InnerFold(NamedTuple):
    splits: Splits
    """Its experts learn from train and dev, and score holdout."""
    unseen: list[Video]
    """The videos of holdout that level 1 is fitted on: those of the sources that it leaves out, if it leaves any."""
    left_out: list[str]


def sources_of(splits: Splits) -> Callable[[Video], str]:
    """A video's source is its dataset where train has several, else its domain."""
    several = len({video.dataset for video in splits["train"]}) > 1
    return lambda video: video.dataset if several else video.domain


def whole(splits: Splits) -> Splits:
    """For the experts that level 1 then combines: they learn from everyone in the folds."""
    pool = sorted(splits["train"] + splits["holdout"], key=lambda video: video.sha256)
    return splits | {"train": pool, "holdout": []}


def inner_folds(splits: Splits, count: int, by_source: bool, seed: int) -> list[InnerFold]:
    """At most `count`. They leave out people alone if no source can be spared."""
    pool, source = whole(splits)["train"], sources_of(splits)
    sources = sorted({source(video) for video in pool})
    if by_source and len(sources) > 1:
        folds = _folds(splits, [sources[start::count] for start in range(min(count, len(sources)))], seed)
        if len(folds) > 1 and all(_has_both(fold.splits[split]) for fold in folds for split in ("train", "dev")):
            return folds
    return _folds(splits, [[]] * count, seed)


def _has_both(videos: list[Video]) -> bool:
    return len({video.label for video in videos}) > 1


def _folds(splits: Splits, left_out: list[list[str]], seed: int) -> list[InnerFold]:
    pool, source = whole(splits)["train"], sources_of(splits)
    people = people_of([video for videos in splits.values() for video in videos])
    theirs: dict[str, list[Video]] = defaultdict(list)
    for video in pool:
        theirs[people[video]].append(video)

    def tests(number: int, video: Video) -> bool:
        return not video.mixed and (not left_out[number] or source(video) in left_out[number])

    # Each person joins the emptiest fold that could test them. The order spreads each label over the folds.
    places: dict[str, int] = {}
    sizes: Counter[int] = Counter()
    for person in sorted(theirs, key=lambda each: (sorted({v.label for v in theirs[each]}), digest(seed, each))):
        suitable = [number for number in range(len(left_out)) if any(tests(number, v) for v in theirs[person])]
        places[person] = min(suitable, key=sizes.__getitem__)
        sizes[places[person]] += 1

    folds = []
    for number in sorted(sizes):
        sources = left_out[number]
        held = [video for video in pool if places[people[video]] == number and not video.mixed]
        train = [video for video in pool if places[people[video]] != number and source(video) not in sources]
        dev = [video for video in splits["dev"] if source(video) not in sources]
        inner = splits | {"train": train, "holdout": held, "dev": dev}
        folds.append(InnerFold(inner, [video for video in held if tests(number, video)], sources))
    return folds

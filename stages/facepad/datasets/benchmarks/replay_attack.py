"""Idiap's Replay-Attack."""

import re
from collections.abc import Callable

from facepad.datasets.benchmarks.benchmark import Benchmark, Facts
from facepad.datasets.videos import Video

SPLITS = {"train": "train", "devel": "dev", "test": "test"}
# What the name of each protocol's attacks has in it. A print's name also says highdef and photo.
PROTOCOLS = {
    "grandtest": "attack_",
    "print": "attack_print_",
    "mobile": "attack_mobile_",
    "highdef": "attack_highdef_",
    "photo": "_photo_",
    "video": "_video_",
}


def _facts(match: re.Match[str]) -> Facts:
    attack = ""
    if match["device"]:
        attack = "print" if match["device"] == "print" else "replay" if match["medium"] == "video" else "screen_photo"
    return Facts(match["attacked"] or match["client"], attack, SPLITS[match["split"]])


def _keeping(mark: str) -> Callable[[Video], bool]:
    return lambda video: not video.attack or mark in video.path.lower().rpartition("/")[2]


REPLAY_ATTACK = Benchmark(
    title="Replay-Attack",
    example="devel/real/client003_session01_webcam_authenticate_adverse_1.mov",
    pattern=(
        r"(?:replayattack-)?(?P<split>train|devel|test)/(?:"
        r"real/client(?P<client>\d+)_session(\d+)_webcam_authenticate_(adverse|controlled)_(\d+)"
        r"|attack/(fixed|hand)/attack_(?P<device>print|mobile|highdef)_client(?P<attacked>\d+)_session(\d+)"
        r"_(?:mobile|highdef)_(?P<medium>photo|video)_(adverse|controlled))"
    ),
    facts=_facts,
    videos=1200,
    bona_fide=200,
    protocols={name: _keeping(mark) for name, mark in PROTOCOLS.items()},
)

"""Idiap's Replay-Mobile."""

import re

from facepad.datasets.benchmarks.benchmark import Benchmark, Facts
from facepad.datasets.benchmarks.replay_attack import SPLITS


def _facts(match: re.Match[str]) -> Facts:
    attack = {"photo": "screen_photo", "video": "replay", None: ""}[match["medium"]]
    attack = "print" if match["device"] == "print" else attack
    return Facts(match["attacked"] or match["client"], attack, SPLITS[match["split"]])


REPLAY_MOBILE = Benchmark(
    title="Replay-Mobile",
    example="train/real/client012_session02_authenticate_tablet_diffuse.mov",
    pattern=(
        r"(?P<split>train|devel|test)/(?:"
        r"real/client(?P<client>\d+)_session(\d+)_authenticate_(mobile|tablet)_([a-z]+)"
        r"|attack/attack_client(?P<attacked>\d+)_session(\d+)_(?P<device>print|mattescreen)_(fixed|hand)"
        r"_(mobile|tablet)_(?P<medium>photo|video)_(lighton|lightoff))"
    ),
    facts=_facts,
    videos=1030,
    bona_fide=390,
)

"""SiW. A video is named subject-sensor-type-medium-session. It has no dev set."""

import re

from facepad.datasets.benchmarks.benchmark import Benchmark, Facts

ATTACKS = {"1": "", "2": "print", "3": "replay"}


def _facts(match: re.Match[str]) -> Facts:
    return Facts(match["subject"], ATTACKS[match["type"]], match["split"])


SIW = Benchmark(
    title="SiW",
    example="Train/live/100/100-1-1-2-2.mov",
    pattern=r"(?P<split>train|test)/(?:live|spoof)/\d{3}/(?P<subject>\d{3})-(\d)-(?P<type>[1-3])-(\d)-(\d)(\.m)?",
    facts=_facts,
    # The fullest public list of its names; a whole copy has at least these.
    videos=4477,
    bona_fide=1313,
)

"""ROSE-Youtu. It has no dev set, and that subjects up to 12 train is unconfirmed."""

import re

from facepad.datasets.benchmarks.benchmark import Benchmark, Facts

ATTACKS = {"g": "", "ps": "print", "pq": "print", "vl": "replay", "vm": "replay"}
ATTACKS |= dict.fromkeys(["mc", "mf", "mu"], "mask")
LAST_TRAIN_SUBJECT = 12


def _facts(match: re.Match[str]) -> Facts:
    split = "train" if int(match["subject"]) <= LAST_TRAIN_SUBJECT else "test"
    return Facts(match["subject"], ATTACKS[match["code"]], split)


ROSE_YOUTU = Benchmark(
    title="ROSE-Youtu",
    example="11/G_NT_5s_wg_E_11_8.mp4",
    pattern=rf"(?P<code>{'|'.join(ATTACKS)})_(n?t)_([a-z0-9]+)_(w?g)_([a-z])_(?P<subject>\d+)_(\d+)",
    facts=_facts,
    # The fullest public list of its names; a whole copy has at least these.
    videos=3295,
    bona_fide=897,
)

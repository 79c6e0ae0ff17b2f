"""CASIA-FASD. It has no dev set."""

import re

from facepad.datasets.benchmarks.benchmark import Benchmark, Facts

RECORDINGS = {"": "1 2 hr_1", "print": "3 4 hr_2", "cut_print": "5 6 hr_3", "replay": "7 8 hr_4"}
ATTACKS = {recording: attack for attack, recordings in RECORDINGS.items() for recording in recordings.split()}
TRAIN_SUBJECTS = 20


def _facts(match: re.Match[str]) -> Facts:
    split, number, recording = match.groups()
    # Test folders start again at 1, but hold other people.
    return Facts(f"{int(number) + TRAIN_SUBJECTS * (split == 'test'):02}", ATTACKS[recording], split)


CASIA_FASD = Benchmark(
    title="CASIA-FASD",
    example="train_release/12/HR_1.avi",
    pattern=r"(train|test)_release/(\d+)/([1-8]|hr_[1-4])",
    facts=_facts,
    videos=600,
    bona_fide=150,
)

"""Scores a video's stretches one by one, because a mean over the whole would hide a short attack."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from facepad.detector.scoring import Scoring
from facepad.detector.verdict import Stretch
from facepad.detector.watching import Tracks
from facepad.experts.outputs import Outputs
from facepad.frames.decoding import Sample, decode

MOST_FRAMES = 240
"""Of a stretch, whatever the frame rate. They are held in memory."""


def seconds_of(scoring: Scoring) -> float:
    """A stretch's length. Motion takes longer to judge than texture."""
    return 2.0 if any(expert.NEEDS_MOTION for expert in scoring.experts.values()) else 1.0


def stretches(scoring: Scoring, sample: Sample, tracks: Tracks, outputs: dict[str, Outputs]) -> Iterator[Stretch]:
    """Yields each stretch that can be scored. An expert is asked again only where it has scored no frame."""
    times = next(iter(tracks.values())).times
    count = max(round((times[-1] - times[0]) / seconds_of(scoring)), -(-len(times) // MOST_FRAMES))
    if count < 2:
        return
    starts = np.unique(np.searchsorted(times, np.linspace(times[0], times[-1], count, endpoint=False))).tolist()
    frames, position = decode(sample), 0
    for first, stop in pairwise([*starts, len(times)]):
        own = {name: its.scores[(its.frames >= first) & (its.frames < stop)] for name, its in outputs.items()}
        scores = {name: float(rows.mean()) for name, rows in own.items() if len(rows)}
        parts = {name: track.part(first, stop) for name, track in tracks.items()}
        if (asked := outputs.keys() - scores.keys()) and any(part.has_face for part in parts.values()):
            held, position = list(islice(frames, first - position, stop - position)), stop
            again = scoring.outputs(held, parts, sorted(asked))
            scores |= {name: its.overall.item() for name, its in again.items()}
        if combined := scoring.combine(scores):
            yield Stretch(float(times[first]), float(times[stop - 1]), combined.score)

"""Fits `compact`'s two linear heads to a blend of the labels and its teacher's scores."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.experts.baselines.model import FILE, Fitted, scale
from facepad.experts.expert import Labelled, Model, Scorer
from facepad.experts.foundation.heads import FACE_AND_CONTEXT, PADDING, TIGHT_FACE, TIGHT_FILE
from facepad.store.entries import read_entry

MOST_ROWS = 20_000
ROWS_PER_VIDEO = 8
LEAST_SPREAD = 0.1
"""Of the median feature's. Many channels are all but dead, and scaling them up would only amplify rounding."""
SLOPE = 4.0
"""Turns a regression on targets of -1 to 1 into log-odds. It moves no sample across a half."""


def _targets(train: Labelled, teacher: Scorer, weight: float) -> NDArray[np.float64]:
    """From -1 for an attack to 1. Where the teacher found no face, the label stands alone."""

    def has_frames(path: Path) -> bool:
        with read_entry(path) as entry:
            return bool(len(entry.array("frames")))

    labels, first = np.array(train.targets, np.float64), PADDING.stop  # The teacher's entries come last.
    seen = {str(row): its[first:] for row, its in enumerate(train.sources) if all(map(has_frames, its[first:]))}
    taught = teacher(seen).by_video() if seen else {}
    blend = (1 - weight) * labels + weight * np.array([taught.get(str(row), own) for row, own in enumerate(labels)])
    return 2 * blend - 1


def fit_student(train: Labelled, teacher: Scorer, weight: float, penalty: float, seed: int) -> Model:
    from sklearn.linear_model import Ridge
    from sklearn.utils.class_weight import compute_sample_weight

    from facepad.experts.baselines.fitting import draw, scaling_of

    targets = _targets(train, teacher, weight)

    def head(part: slice) -> bytes:
        numbered = Labelled([source[part] for source in train.sources], train.targets, list(range(len(targets))))
        values, labels, videos = draw(numbered, ROWS_PER_VIDEO, MOST_ROWS, np.random.default_rng(seed))
        scaling, weights = scaling_of(values, standardise=True), compute_sample_weight("balanced", labels)
        scaling[1] = np.maximum(scaling[1], LEAST_SPREAD * np.median(scaling[1]))
        ridge = Ridge(penalty * values.shape[1]).fit(
            scale(values, scaling).astype(np.float64), targets[videos], weights
        )
        line = {"weights": ridge.coef_, "bias": np.array([ridge.intercept_])}
        return Fitted(scaling, [line], np.array([SLOPE, 0])).save()[FILE]

    return {FILE: head(FACE_AND_CONTEXT), TIGHT_FILE: head(TIGHT_FACE)}

import re
from statistics import NormalDist

import numpy as np
import pytest

from facepad.evaluation.scores import Scores
from facepad.reporting import figures
from facepad.reporting.embedding import MOST, Point, embed, tsne
from facepad.reporting.groups import pooled


def scored(bona_fide, attacks, threshold):
    positive = np.arange(len(bona_fide) + len(attacks)) < len(bona_fide)
    blank = np.full(len(positive), "")
    return figures.Tested(Scores(positive, blank, np.array([*bona_fide, *attacks], float), blank, blank), threshold)


def points(mark):
    """A path's corners, read as a browser would."""
    found = []
    for command, numbers in re.findall(r"([Mhvl])([-\d ]+)", mark.path):
        step = list(map(int, numbers.split()))
        step = {"h": [*step, 0], "v": [0, *step]}.get(command, step)
        found.append(np.array(step) + (0 if command == "M" else found[-1]))
    return np.array(found)


def test_two_normal_classes_give_a_straight_det_through_their_equal_error_rate():
    quantiles = np.array([NormalDist().inv_cdf((n + 0.5) / 5000) for n in range(5000)])
    gap = -2 * NormalDist().inv_cdf(0.05)
    det, roc = figures.curves({"m": scored(quantiles + gap, quantiles, gap / 2)}, {"m": "c0"}, ("live", "attacks"))
    at = [{text: place for place, text in ticks}["5"] for ticks in (det.x_ticks, det.y_ticks)]
    line = points(det.marks[1])
    assert points(det.marks[2])[0].tolist() == at
    for shift in (-60, 0, 60):
        assert np.interp(at[0] + shift, *line.T) == pytest.approx(at[1] + shift, abs=3)
    assert len(det.marks[1].path) < 500, "ten thousand scores must not make a long path"
    assert points(roc.marks[2])[0] / roc.width == pytest.approx([0.05, 0.05], abs=0.002)


@pytest.mark.parametrize(
    ("bona_fide", "attacks", "threshold"),
    [([0.5, 0.9], [0.2, 0.4999], 0.5), ([1.0, 2e-9], [0.0, 1e-9], 2e-9), ([40, 7], [-3, np.nan], 7)],
)
def test_a_histograms_bars_lie_on_their_own_side_of_the_threshold(bona_fide, attacks, threshold):
    (chart,) = figures.histograms({"m": scored(bona_fide, attacks, threshold).scores}, threshold)
    up, down, line = map(points, chart.marks)
    middle = chart.height // 2
    assert up[up[:, 1] < middle, 0].min() == line[0, 0]
    assert down[down[:, 1] > middle, 0].max() <= line[0, 0]


@pytest.mark.parametrize("score", [0.5, np.nan])
def test_scores_that_tell_nothing_are_still_drawn(score):
    run = scored([score], [score], 0.5)
    for chart in (
        *figures.histograms({"m": run.scores}, run.threshold),
        *figures.curves({"m": run}, {"m": "c0"}, ("a", "b")),
    ):
        assert all(((points(mark) >= 0) & (points(mark) <= chart.width)).all() for mark in chart.marks)


def test_the_embedding_keeps_a_small_domain_whole_and_apart():
    labels = [Point("", "large", "dev")] * 900 + [Point("print", "small", "test")] * 20
    features = np.random.default_rng(0).normal(size=(920, 4)).astype(np.float32)
    features[900:] += 30
    large, small = embed("m", features, labels, tsne)[1].marks
    assert small.name == "small (test only)"
    others, own = (points(mark)[::2] for mark in (large, small))
    assert (len(others), len(own)) == (MOST - 20, 20)
    assert np.linalg.norm(others - own.mean(0), axis=1).min() > np.linalg.norm(own - own.mean(0), axis=1).max()
    assert embed("m", np.zeros_like(features), labels, tsne) == []


def test_rare_names_are_pooled():
    assert pooled(list("cabcb"), 3).tolist() == list("cabcb")
    assert pooled(list("cabcbd"), 3).tolist() == ["c", "(2 others)", "b", "c", "b", "(2 others)"]

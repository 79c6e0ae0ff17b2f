"""The page's charts of scores and of training."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, ndtri

from facepad.evaluation.metrics import distinct, error_rates, roc
from facepad.evaluation.scores import Scores
from facepad.reporting.charts import Axis, Chart

LARGE, SMALL = (660, 660), (380, 170)
BINS = 30
DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
SUREST = 1e-7
ODDS_TICKS = ((1e-6, 0.5, 1 - 1e-6), (0.001, 0.5, 0.999), (0.01, 0.5, 0.99), (0.1, 0.5, 0.9))


class Tested(NamedTuple):
    """One seed of one method on test, and its threshold."""

    scores: Scores
    threshold: float


def curves(methods: dict[str, Tested], styles: dict[str, str], classes: tuple[str, str]) -> list[Chart]:
    """DET and ROC, each with a dot where the threshold falls."""
    positive, negative = (name.capitalize() for name in classes)
    is_positive = next(iter(methods.values())).scores.bona_fide
    rarest = 1 / max(is_positive.sum(), (~is_positive).sum())
    low = next((tick for tick in DET_TICKS[2::-1] if tick < rarest), DET_TICKS[0])
    probit = {tick: f"{100 * tick:g}" for tick in DET_TICKS if tick >= low}
    plain = {tenth / 10: str(10 * tenth) for tenth in range(0, 11, 2)}
    accepted = f"{negative} accepted (%)"
    across, up = (Axis(low, DET_TICKS[-1], probit, label, ndtri) for label in (accepted, f"{positive} rejected (%)"))
    det = Chart("DET", across, up, *LARGE, "rates beyond an axis lie on its edge")
    rising = Chart("ROC", Axis(0, 1, plain, accepted), Axis(0, 1, plain, f"{positive} accepted (%)"), *LARGE)
    det.line([0, 1], [0, 1], "guide")
    rising.line([0, 1], [0, 1], "guide")
    # The best is drawn last, on top.
    for method, (scores, threshold) in reversed(methods.items()):
        false_accepts, true_accepts = roc(scores)
        x, y = error_rates(scores, [threshold])
        det.line(false_accepts, 1 - true_accepts, styles[method], method)
        det.dots(x, y, styles[method], method)
        rising.line(false_accepts, true_accepts, styles[method], method)
        rising.dots(x, 1 - y, styles[method], method)
    return [det, rising]


def histograms(titled: dict[str, Scores], threshold: float) -> list[Chart]:
    """For each split, its two classes' scores, upwards and downwards, on one axis. No bar straddles the threshold."""
    seen = np.concatenate([*map(distinct, titled.values()), [threshold]])
    # Probabilities pile up at the ends, where log-odds spreads them out.
    odds = seen.min() >= 0 and seen.max() <= 1 and np.ptp(seen) > 0.9

    def spread(values: Any) -> Any:
        return logit(np.clip(values, SUREST, 1 - SUREST)) if odds else values

    width = np.ptp(spread(seen)) / BINS or 1 / BINS

    def binned(values: Any) -> Any:
        bins = np.floor((spread(values) - spread(threshold)) / width).astype(int)
        return np.where(values < threshold, np.minimum(bins, -1), bins)

    first, last = binned(seen).min() - 1, binned(seen).max() + 1
    edges = spread(threshold) + width * np.arange(first, last + 1)
    across = _odds_axis(edges[0], edges[-1]) if odds else Axis.linear(edges[0], edges[-1])
    remark, charts = f"threshold {threshold:.4g}" + (", log-odds axis" if odds else ""), []
    for title, scores in titled.items():
        up, down = (
            np.bincount(binned(scores.values[rows]) - first, minlength=last - first) / max(int(rows.sum()), 1)
            for rows in (scores.bona_fide & ~scores.failed, ~scores.bona_fide & ~scores.failed)
        )
        top = max(up.max(), down.max()) or 1
        chart = Chart(title, across, Axis(-top, top, {-top: f"{top:.0%}", 0: "0", top: f"{top:.0%}"}), *SMALL, remark)
        for heights, style in ((up, "positive"), (-down, "negative")):
            chart.line(edges.repeat(2), np.pad(heights.repeat(2), 1), style, tolerance=0)
        chart.line([spread(threshold)] * 2, [-top, top], "chosen")
        charts.append(chart)
    return charts


def _odds_axis(low: float, high: float) -> Axis:
    """A log-odds axis with the widest pair of ticks that fits at each end."""
    fitting = [[tick for tick in column if low <= logit(tick) <= high] for column in zip(*ODDS_TICKS, strict=True)]
    return Axis(low, high, {logit(ticks[0]): f"{ticks[0]:g}" for ticks in fitting if ticks})


def training(method: str, record: dict[str, Any]) -> Chart:
    losses = {split: [epoch[f"{split}_loss"] for epoch in record["curves"]] for split in ("train", "dev")}
    epochs, best = np.arange(1, len(record["curves"]) + 1), record["best_epoch"]
    up = Axis.linear(min(0, *map(min, losses.values())), 1.05 * max(map(max, losses.values())))
    chart = Chart(method, Axis.linear(1, len(epochs), integer=True), up, *SMALL, f"kept epoch {best} of {len(epochs)}")
    for split, values in losses.items():
        chart.line(epochs, values, split)
    chart.dots([best], [losses["dev"][best - 1]], "dev")
    return chart

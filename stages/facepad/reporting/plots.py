"""ROC curves: a table for each method, which `dvc plots` draws, and a picture for each protocol."""

from pathlib import Path

from matplotlib.figure import Figure

from facepad.evaluation.metrics import auc, roc
from facepad.evaluation.scores import Scores
from facepad.store.files import atomically
from facepad.store.tables import write_rows


def write_roc_table(path: Path, scores: Scores) -> None:
    points = zip(*(rates.round(6).tolist() for rates in roc(scores)), strict=True)
    write_rows(path, ("attacks_accepted", "bona_fide_accepted"), points)


def draw_roc(path: Path, title: str, methods: dict[str, Scores]) -> None:
    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], ":", color="0.7")
    for method, scores in methods.items():
        attacks, bona_fide = roc(scores)
        axes.plot(100 * attacks, 100 * bona_fide, alpha=0.8, label=f"{method} (AUC {100 * auc(scores):.1f})")
    axes.set(title=title, xlabel="Attacks accepted (%)", ylabel="Bona fide accepted (%)", aspect="equal")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with atomically(path) as partial:
        figure.savefig(partial, format="png", dpi=100, metadata={"Software": None})

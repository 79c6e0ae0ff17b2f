"""ROC curves: a table for each method, which `dvc plots` draws, and a picture for each protocol."""

from pathlib import Path

from matplotlib.figure import Figure

from facepad.evaluation.metrics import auc, roc
from facepad.evaluation.scores import Scores
from facepad.store.files import atomically
from facepad.store.tables import write_rows

DASHES = ("-", "--", "-.")


def write_roc_table(path: Path, scores: Scores) -> None:
    points = zip(*(rates.round(6).tolist() for rates in roc(scores)), strict=True)
    write_rows(path, ("attacks_accepted", "bona_fide_accepted"), points)


def draw_roc(path: Path, title: str, methods: dict[str, Scores]) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], ":", color="0.7")
    lines, labels = [], []
    for number, (method, scores) in enumerate(methods.items()):
        attacks, bona_fide = roc(scores)
        lines += axes.plot(100 * attacks, 100 * bona_fide, DASHES[number // 10 % len(DASHES)], alpha=0.8)
        labels.append(f"{method} (AUC {100 * auc(scores):.1f})")
    axes.set(xlabel="Attacks accepted (%)", ylabel="Bona fide accepted (%)", aspect="equal")
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    for text in figure.legend(lines, labels, loc="outside right center", fontsize="small", frameon=False).get_texts():
        text.set_parse_math(False)
    with atomically(path) as partial:
        figure.savefig(partial, format="png", dpi=100, metadata={"Software": None})

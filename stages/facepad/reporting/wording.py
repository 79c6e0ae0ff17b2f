"""What the Markdown, LaTeX and HTML leaderboards all say, and in which order."""

import re
from collections import Counter
from typing import NamedTuple

from facepad.datasets.videos import Task
from facepad.evaluation.rows import RATES, SIGNIFICANT, Row

HEADINGS = dict(zip(RATES, ("HTER", "ACER", "APCER", "BPCER", "Test EER", "AUC", "Dev EER"), strict=True))
FRAME_HEADINGS = {"frame_hter": "Frame HTER", "frame_auc": "Frame AUC"}
TOO_FEW = "too few"

DEMO_WARNING = (
    "These videos are simulated from two faces.",
    "Their subjects are reshaped variants of two portraits, so the same two people are in every split. "
    "The table shows that the pipeline works, not how accurate a method is.",
)


class Figure(NamedTuple):
    """A rate as text, in percent. A part that the row lacks is empty."""

    value: str
    spread: str
    low: str
    high: str


def figure(row: Row, rate: str) -> Figure:
    parts = (row.metrics.get(rate + part) for part in ("", "_std", "_low", "_high"))
    return Figure(*("" if part is None else percent(part) for part in parts))


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def ranked(rows: list[Row]) -> list[Row]:
    """The rows with a result: best first, and then those that cannot rank."""
    measured = (row for row in rows if row.metrics)
    return sorted(measured, key=lambda row: (bool(row.unranked), row.metrics["hter"], -row.metrics["auc"]))


def name(row: Row, quote: str = "") -> str:
    """The row's name in a table that has no column for its note."""
    return quote + row.method + quote + " (not ranked)" * bool(row.unranked)


def frame_headings(rows: list[Row]) -> dict[str, str]:
    """The rates over frames that some row has. A still is its only frame, so they would say nothing new of it."""
    shown = (row for row in rows if row.samples != "stills")
    return FRAME_HEADINGS if any("frame_hter" in row.metrics for row in shown) else {}


def p_value(row: Row, best: Row | None) -> str:
    """The adjusted p-value against the best row, unless none could have told the two apart."""
    if best is None or not (result := row.versus.get(best.method)):
        return ""
    return adjusted_p(result)


def adjusted_p(result: dict[str, float]) -> str:
    if result["p_holm_least"] > SIGNIFICANT:
        return TOO_FEW
    return "<0.001" if result["p_holm"] < 0.001 else f"{result['p_holm']:.2g}"


def paired_test(best: Row) -> str:
    """What the paired test says of the best row."""
    if not (results := list(best.versus.values())):
        return ""
    blind = sum(result["p_holm_least"] > SIGNIFICANT for result in results)
    if blind == len(results):
        return f"The paired test could not have told {best.method} from any other row: too few subjects differ."
    apart = sum(result["p_holm"] <= SIGNIFICANT for result in results)
    others = "the other row" if len(results) == 1 else f"the {len(results)} other rows"
    if not apart:
        sentence = (
            f"The paired test does not show that {best.method} differs from {'any of ' * (len(results) > 1)}{others}."
        )
    else:
        some = "" if len(results) == 1 else "all of " if apart == len(results) else f"{apart} of "
        sentence = f"The paired test shows that {best.method} differs from {some}{others}."
    return sentence + f" For {blind} it could not have: too few subjects differ." * bool(blind)


def sizes(row: Row) -> str:
    """How many samples each split has."""
    return ", ".join(f"{count} {split}" for split, count in row.videos.items() if count)


def tested(row: Row) -> str:
    """What test has of each class, and of subjects."""
    (positive, negative), counts = class_names(row.protocol_id.task), row.counts
    subjects = f"{counts['subjects']} subject{'s' * (counts['subjects'] != 1)}"
    return f"{counts['bona_fide']} {positive} and {counts['attacks']} {negative}, of {subjects}"


def departure_count(row: Row) -> int:
    return 0 if row.departures == "none" else len(row.departures.split("; "))


def departures(row: Row) -> str:
    """The row's departures, with only the number of each expert's, which has a row of its own."""
    found = {each: re.match(r"([^\s=]+): ", each) for each in row.departures.split("; ")}
    inherited = Counter(expert[1] for expert in found.values() if expert)
    own = [each for each, expert in found.items() if not expert]
    return "; ".join([*own, *(f"the {count} of {expert}" for expert, count in inherited.items())])


def inapplicable(rows: list[Row]) -> dict[str, list[str]]:
    """The methods without a result, grouped by their reason."""
    reasons: dict[str, list[str]] = {}
    for row in rows:
        if not row.metrics:
            reasons.setdefault(row.note, []).append(row.method)
    return reasons


def is_demo(rows: list[Row]) -> bool:
    return any("two faces" in row.data for row in rows)


def class_names(task: Task) -> tuple[str, str]:
    """The class that scores high, and the other."""
    return ("normal movement", "abnormal movement") if task == "movement" else ("bona fide", "attacks")


def averaging(row: Row) -> str:
    if row.folds:
        return f"Means of {row.folds} folds, ± their standard deviation; counts are sums, but a subject counts once."
    return f"Means of {len(row.seeds)} seeds, ± their standard deviation." if len(row.seeds) > 1 else ""

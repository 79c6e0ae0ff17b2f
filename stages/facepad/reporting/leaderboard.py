"""The leaderboard: fractions in CSV, percentages in Markdown."""

import re
from pathlib import Path

from facepad.evaluation.rows import RATES, Row, by_protocol
from facepad.params.schema import MOVEMENT_SUFFIX
from facepad.store.files import write_text
from facepad.store.tables import write_rows

FIGURES = (*RATES, "hter_low", "hter_high", "auc_low", "auc_high", "hter_std", "auc_std")
COUNTS = ("bona_fide", "attacks", "failures_to_acquire")
REMARKS = ("excluded", "data", "videos_digest", "note", "departures")
HEADINGS = ("Method", "HTER", "ACER", "APCER", "BPCER", "Test EER", "AUC", "Dev EER", "No face", "Note")

DEMO_WARNING = (
    "**These videos are simulated from two faces.** Their subjects are reshaped variants of two portraits, so the "
    "same two people are in every split. The table shows that the pipeline works, not how accurate a method is."
)
LEGEND = (
    "Figures are percentages. Error rates are on test at the threshold from dev; test EER and AUC use no such "
    "threshold. Brackets hold 95% intervals over test subjects. A test video with no usable face counts as rejected, "
    "and `no_face.csv` lists it."
)


def write_csv(path: Path, rows: list[Row]) -> None:
    write_rows(
        path,
        ("protocol", "method", *FIGURES, "seeds", *COUNTS, *REMARKS),
        (
            (
                row.protocol,
                row.method,
                *map(row.metrics.get, FIGURES),
                len(row.seeds),
                *map(row.count, COUNTS),
                *(getattr(row, remark) for remark in REMARKS),
            )
            for row in rows
        ),
    )


def write_markdown(path: Path, rows: list[Row]) -> None:
    blocks = ["# Leaderboard"]
    if any("two faces" in row.data for row in rows):
        blocks.append(DEMO_WARNING)
    blocks.append(LEGEND)
    for protocol, group in by_protocol(rows).items():
        blocks += [f"## `{protocol}`", _description(group), *_table(group)]
    departures = {row.method: row.departures for row in rows}
    blocks.append("## Departures from the papers")
    blocks.append("\n".join(f"- `{method}`: {_text(text)}" for method, text in departures.items()))
    write_text(path, "\n\n".join(blocks) + "\n")


def _description(rows: list[Row]) -> str:
    row = max(rows, key=lambda row: len(row.seeds))
    counts = ", ".join(f"{count} {split}" for split, count in row.videos.items())
    text = f"Data: **{row.data}**. Videos: {counts} (list `{row.videos_digest[:12]}`)."
    if row.excluded:
        text += f" `exclude:` drops {row.excluded} more."
    if row.seeds:
        positive, negative = ("bona fide", "attacks")
        if row.protocol.endswith(MOVEMENT_SUFFIX):
            positive, negative = ("of normal movement", "of abnormal")
        text += f" Test has {row.count('bona_fide')} {positive} and {row.count('attacks')} {negative}."
    if len(row.seeds) > 1:
        text += f" Means of {len(row.seeds)} seeds, ± their standard deviation."
    return text


def _table(rows: list[Row]) -> list[str]:
    """Best first by test HTER, then the methods that do not apply, grouped by their reason."""
    lines = [HEADINGS, ("---", *["---:"] * (len(HEADINGS) - 2), "---")]
    for row in sorted((row for row in rows if row.metrics), key=lambda row: (row.metrics["hter"], -row.metrics["auc"])):
        figures = (_figure(row.metrics, rate) for rate in RATES)
        lines.append((f"`{row.method}`", *figures, str(row.count("failures_to_acquire")), _text(row.note)))
    reasons: dict[str, list[str]] = {}
    for row in rows:
        if not row.metrics:
            reasons.setdefault(row.note, []).append(f"`{row.method}`")
    lines += [(", ".join(names), *["n/a"] * len(RATES), "", _text(note)) for note, names in reasons.items()]
    return ["\n".join(f"| {' | '.join(cells)} |" for cells in lines)]


def _figure(metrics: dict[str, float], rate: str) -> str:
    text = f"{100 * metrics[rate]:.1f}"
    if f"{rate}_std" in metrics:
        text += f" ± {100 * metrics[f'{rate}_std']:.1f}"
    if f"{rate}_low" in metrics:
        text += f" [{100 * metrics[f'{rate}_low']:.1f}, {100 * metrics[f'{rate}_high']:.1f}]"
    return text


def _text(text: str) -> str:
    """Users' words, such as attack types, stay words. An underscore inside a word is not markup."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))

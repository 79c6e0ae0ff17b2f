"""The leaderboard in Markdown, in percentages."""

import re
from collections.abc import Sequence
from pathlib import Path

from facepad.evaluation.rows import FIXED_APCER, RATES, Row, by_protocol
from facepad.params.types import MOVEMENT_SUFFIX
from facepad.store.files import write_text

HEADINGS = ("Method", "HTER", "ACER", "APCER", "BPCER", "Test EER", "AUC", "Dev EER", "No face", "Note")
DETAILS = {rate: f"BPCER at APCER {apcer:.0%}" for rate, apcer in FIXED_APCER.items()}
DETAILS |= {"frame_hter": "Frame HTER", "frame_auc": "Frame AUC"}

DEMO_WARNING = (
    "**These videos are simulated from two faces.** Their subjects are reshaped variants of two portraits, so the "
    "same two people are in every split. The table shows that the pipeline works, not how accurate a method is."
)
LEGEND = (
    "Figures are percentages. Error rates are on test at a threshold from dev; test EER and AUC use no such "
    "threshold. Brackets hold 95% intervals over test subjects. A test video with no usable face counts as rejected, "
    "and `no_face.csv` lists it. p is from a paired test of HTER against the table's first method, adjusted for all "
    "pairs: above 0.05, the test does not tell the two apart."
)


def write_markdown(path: Path, rows: list[Row]) -> None:
    blocks = ["# Leaderboard"]
    if any("two faces" in row.data for row in rows):
        blocks.append(DEMO_WARNING)
    blocks.append(LEGEND)
    for protocol, group in by_protocol(rows).items():
        ranked = sorted((r for r in group if r.metrics), key=lambda row: (row.metrics["hter"], -row.metrics["auc"]))
        blocks += [f"## `{protocol}`", _description((ranked or group)[0]), _main_table(ranked, group)]
        blocks += [_detail_table(ranked)] if ranked else []
    departures = {row.method: row.departures for row in rows}
    blocks.append("## Departures from the papers")
    blocks.append("\n".join(f"- `{method}`: {_text(text)}" for method, text in departures.items()))
    write_text(path, "\n\n".join(blocks) + "\n")


def _description(row: Row) -> str:
    counts = ", ".join(f"{count} {split}" for split, count in row.videos.items())
    sentences = [f"Data: **{row.data}**.", f"Videos: {counts} (list `{row.videos_digest[:12]}`)."]
    if row.incomplete:
        sentences.insert(0, f"**Incomplete data, not comparable with published figures: {_text(row.incomplete)}.**")
    if row.excluded:
        sentences.append(f"`exclude:` drops {row.excluded} more.")
    if row.counts:
        movement = row.protocol.endswith(MOVEMENT_SUFFIX)
        positive, negative = ("of normal movement", "of abnormal") if movement else ("bona fide", "attacks")
        sentences.append(f"Test has {row.counts['bona_fide']} {positive} and {row.counts['attacks']} {negative}.")
    if row.folds:
        sentences.append(f"Means of {row.folds} folds, ± their standard deviation; counts are sums.")
    elif len(row.seeds) > 1:
        sentences.append(f"Means of {len(row.seeds)} seeds, ± their standard deviation.")
    return " ".join(sentences)


def _main_table(ranked: list[Row], rows: list[Row]) -> str:
    """The ranked methods, then those that do not apply, grouped by their reason."""
    lines = [
        (f"`{row.method}`", *(_figure(row, r) for r in RATES), str(row.counts["failures_to_acquire"]), _text(row.note))
        for row in ranked
    ]
    reasons: dict[str, list[str]] = {}
    for row in rows:
        if not row.metrics:
            reasons.setdefault(row.note, []).append(f"`{row.method}`")
    lines += [(", ".join(names), *["n/a"] * len(RATES), "", _text(note)) for note, names in reasons.items()]
    return _table(HEADINGS, lines)


def _detail_table(ranked: list[Row]) -> str:
    best, attacks = ranked[0].method, list(ranked[0].apcer_by_attack)
    lines = [
        (
            f"`{row.method}`",
            *(f"{100 * row.apcer_by_attack[attack]:.1f}" for attack in attacks),
            *(_figure(row, rate) for rate in DETAILS),
            f"{row.versus[best]['p_holm']:.2g}" if best in row.versus else "",
        )
        for row in ranked
    ]
    return _table(("Method", *(f"APCER of {_text(attack)}" for attack in attacks), *DETAILS.values(), "p"), lines)


def _table(headings: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rule = ["---" if heading in ("Method", "Note") else "---:" for heading in headings]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *lines))


def _figure(row: Row, rate: str) -> str:
    percent = {
        name.removeprefix(rate): f"{100 * value:.1f}" for name, value in row.metrics.items() if name.startswith(rate)
    }
    text = percent.get("", "")
    if "_std" in percent:
        text += f" ± {percent['_std']}"
    if "_low" in percent:
        text += f" [{percent['_low']}, {percent['_high']}]"
    return text


def _text(text: str) -> str:
    """Users' words, such as attack types, stay words. An underscore inside a word is not markup."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))

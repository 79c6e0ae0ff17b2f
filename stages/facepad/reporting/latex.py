"""The leaderboard as LaTeX tables, to `\\input` or to copy from."""

import re
from collections.abc import Iterable
from pathlib import Path

from facepad.evaluation.rows import Row
from facepad.reporting import wording
from facepad.reporting.boards import Board
from facepad.store.files import write_text

PREAMBLE = "% Each table can be copied by itself. It needs no package, and uses booktabs' rules where that is loaded."
RULES = r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}"
WITH_SPREAD = ("hter", "acer", "auc")
ATTACKS_A_TABLE = 5
AUTHORS = re.compile(r" \(.*, \d{4}\)")
# LaTeX stops with an error when too many floats are waiting for a page.
TABLES_AT_ONCE = 16
SPECIAL = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "±": r"$\pm$",
}


def write_latex(path: Path, boards: list[Board]) -> None:
    tables = [table for board in boards if board.ranked for table in _tables(board)]
    batches = ("\n\n".join(tables[start : start + TABLES_AT_ONCE]) for start in range(0, len(tables), TABLES_AT_ONCE))
    write_text(path, f"{PREAMBLE}\n\n" + "\n\n\\clearpage\n\n".join(batches) + "\n")


def _tables(board: Board) -> Iterable[str]:
    yield leaderboard_table(board)
    yield from _attacks(board)
    for title, note, headings, lines in board.tables:
        if lines:
            caption = f"{board.name}. {title}. {note} Data: {board.first.data}."
            yield _table(board, caption, list(map(text, headings)), [_line(list(map(text, line))) for line in lines])


def leaderboard_table(board: Board) -> str:
    first = board.first
    rates = [rate for rate in wording.HEADINGS if rate != "hter"]
    # A page is narrow, and dev EER matters only beside a paper that reports it.
    if not (board.published and any("dev_eer" in figures for figures in board.published.rows.values())):
        rates.remove("dev_eer")
    lines = [
        _line([text(wording.name(row)), _cell(row, "hter"), _interval(row), *(_cell(row, rate) for rate in rates)])
        for row in board.ranked
    ]
    headings = ["Method", "HTER", r"95\% CI", *map(wording.HEADINGS.__getitem__, rates)]
    if published := board.published:
        lines += [r"\midrule", _across(len(headings), text(f"Published: {published.source}"))]
        lines += [
            _line([text(AUTHORS.sub("", method)), figures.get("hter", ""), "", *(figures.get(r, "") for r in rates)])
            for method, figures in published.rows.items()
        ]
    faceless = [f"{row.method} {count}" for row in board.ranked if (count := row.counts["failures_to_acquire"])]
    departing = [row.method for row in board.ranked if row.departures != "none"]
    sentences = [
        f"{board.name}: percentages on test, with the threshold from dev unless noted. Data: {first.data}.",
        f"Test {first.samples}: {wording.tested(first)}.",
        *first.caveats.values(),
        wording.averaging(first),
        board.incomparable and f"Incomplete data, not comparable with published figures: {board.incomparable}.",
        faceless and f"{first.samples.capitalize()} without a usable face, counted as rejected: {', '.join(faceless)}.",
        departing and f"Not with their papers' settings: {', '.join(departing)}.",
        *(f"{row.method}: {row.note}." for row in board.ranked if row.note),
        published and f"Published rows: {published.citation} {published.caveat}",
    ]
    return _table(board, " ".join(str(sentence) for sentence in sentences if sentence), headings, lines)


def _attacks(board: Board) -> Iterable[str]:
    attacks = list(board.first.apcer_by_attack)
    for start in range(0, len(attacks), ATTACKS_A_TABLE):
        some = attacks[start : start + ATTACKS_A_TABLE]
        lines = [
            _line([text(wording.name(row)), *(wording.percent(row.apcer_by_attack[attack]) for attack in some)])
            for row in board.ranked
        ]
        caption = f"{board.name}: APCER by attack type, in percent. Data: {board.first.data}."
        yield _table(board, caption, ["Method", *map(text, some)], lines)


def _table(board: Board, caption: str, headings: list[str], lines: list[str]) -> str:
    """One of the board's tables. Its caveats are inside it, since authors write their own captions."""
    caveats = [_across(len(headings), text(phrase.capitalize())) for phrase in board.first.caveats]
    return "\n".join(
        [
            r"\begin{table*}[tp]",
            RULES,
            r"\centering\scriptsize\setlength{\tabcolsep}{2pt}",
            rf"\caption{{{text(caption)}}}",
            r"\smallskip",
            rf"\begin{{tabular}}{{@{{}}l{'r' * (len(headings) - 1)}@{{}}}}",
            r"\toprule",
            *caveats,
            _line(headings),
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
        ]
    )


def _across(columns: int, words: str) -> str:
    return rf"\multicolumn{{{columns}}}{{@{{}}l}}{{\emph{{{words}}}}} \\"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(row: Row, rate: str) -> str:
    value, spread, *_ = wording.figure(row, rate)
    return rf"{value}$\pm${spread}" if spread and rate in WITH_SPREAD else value


def _interval(row: Row) -> str:
    *_, low, high = wording.figure(row, "hter")
    return low and f"{low}--{high}"


def text(words: str) -> str:
    """Escapes users' words for LaTeX: no command, no ligature of dashes, no control character."""
    printable = " ".join("".join(each if each.isprintable() else " " for each in words).split())
    return re.sub("-(?=-)", "-{}", "".join(SPECIAL.get(each, each) for each in printable))

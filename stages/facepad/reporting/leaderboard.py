"""The leaderboard's CSV files, in fractions."""

from pathlib import Path

from facepad.evaluation.rows import COUNTS, FIXED_APCER, FRAME_RATES, RATES, Row
from facepad.store.tables import write_rows

BOUNDS = tuple(f"{rate}_{end}" for rate in ("hter", "acer", "auc") for end in ("low", "high"))
FIGURES = (*RATES, *BOUNDS, *(f"{rate}_std" for rate in RATES), *FIXED_APCER, *FRAME_RATES)
REMARKS = ("folds", "excluded", "incomplete", "data", "videos_digest", "note", "departures")
COMPARED = ("difference", "low", "high", "p", "p_holm")


def write_tables(folder: Path, rows: list[Row]) -> None:
    board = (
        (
            row.protocol,
            row.method,
            *map(row.metrics.get, FIGURES),
            *map(row.counts.get, COUNTS),
            *(getattr(row, remark) for remark in REMARKS),
        )
        for row in rows
    )
    write_rows(folder / "leaderboard.csv", ("protocol", "method", *FIGURES, *COUNTS, *REMARKS), board)
    attacks = ((row.protocol, row.method, *pair) for row in rows for pair in row.apcer_by_attack.items())
    write_rows(folder / "attacks.csv", ("protocol", "method", "attack", "apcer"), attacks)
    pairs = (
        (row.protocol, row.method, other, *map(result.get, COMPARED))
        for row in rows
        for other, result in row.versus.items()
    )
    write_rows(folder / "comparisons.csv", ("protocol", "method", "versus", *COMPARED), pairs)

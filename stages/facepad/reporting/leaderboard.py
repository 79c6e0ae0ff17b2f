"""The leaderboard's CSV files, in fractions."""

from pathlib import Path
from typing import Any

from facepad.evaluation.rows import ACQUIRED_RATES, COUNTS, DEV_POINT_RATES, FIXED_APCER, FRAME_RATES, RATES, Row
from facepad.store.tables import write_rows

BOUNDS = tuple(f"{rate}_{end}" for rate in ("hter", "acer", "auc") for end in ("low", "high"))
FIGURES = (*RATES, *BOUNDS, *(f"{rate}_std" for rate in RATES), *FIXED_APCER, *FRAME_RATES)
SIZES = ("bona_fide", "attacks", "failures_to_acquire")
REMARKS = ("folds", "excluded", "incomplete", "data", "videos_digest", "note", "departures")
# Programs may read the columns by position, so new ones go at the end.
COLUMNS = ["protocol", "method", *FIGURES, *SIZES, *REMARKS, "caveat", "unranked", "control", "samples"]
COLUMNS += [*(name for name in COUNTS if name not in SIZES), *DEV_POINT_RATES, *ACQUIRED_RATES]
COMPARED = ("difference", "low", "high", "p", "p_holm", "p_holm_least")


def cells_of(row: Row) -> list[Any]:
    return list(map((vars(row) | row.metrics | row.counts | {"caveat": row.caveat}).get, COLUMNS))


def write_tables(folder: Path, rows: list[Row]) -> None:
    write_rows(folder / "leaderboard.csv", COLUMNS, map(cells_of, rows))
    attacks = ((row.protocol, row.method, *pair, row.caveat) for row in rows for pair in row.apcer_by_attack.items())
    write_rows(folder / "attacks.csv", ("protocol", "method", "attack", "apcer", "caveat"), attacks)
    pairs = (
        (row.protocol, row.method, other, *map(result.get, COMPARED), row.caveat)
        for row in rows
        for other, result in row.versus.items()
    )
    write_rows(folder / "comparisons.csv", ("protocol", "method", "versus", *COMPARED, "caveat"), pairs)

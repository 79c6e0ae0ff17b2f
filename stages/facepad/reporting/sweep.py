"""A sweep's tables as text, narrow enough for a terminal."""

import json
from collections.abc import Iterator

from facepad.evaluation.sweep import Line, Table
from facepad.reporting.wording import adjusted_p, percent

LEGEND = (
    "Percentages, ranked by dev's EER; the others are of test. ± is the standard deviation over seeds, and [ ] a 95% "
    "interval\nover subjects. ΔHTER is paired against the baseline, and p has Holm's adjustment within the table."
)


def as_text(tables: list[Table]) -> str:
    return "\n\n".join([*("\n".join(_lines(table)) for table in tables), LEGEND])


def _lines(table: Table) -> Iterator[str]:
    headings = ["experiment", *table.lines[0].differs, "seeds", "dev EER", "HTER", "AUC", "ΔHTER", "p"]
    rows = [headings, *map(_cells, table.lines)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield f"{table.method} on {table.protocol}"
    for cells in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()
    for note in dict.fromkeys(line.note for line in table.lines if line.note):
        names = [line.experiments[0] for line in table.lines if line.note == note]
        yield f"Note on {'all' if len(names) == len(table.lines) else ', '.join(names)}: {note}"


def _cells(line: Line) -> list[str]:
    def rate(name: str) -> str:
        metrics, text = line.metrics, percent(line.metrics[name])
        text += f"±{percent(metrics[f'{name}_std'])}" if f"{name}_std" in metrics else ""
        return text + (_interval(metrics[f"{name}_low"], metrics[f"{name}_high"]) if f"{name}_low" in metrics else "")

    name = line.experiments[0] + f" +{len(line.experiments) - 1}" * (len(line.experiments) > 1)
    values = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in line.differs.values()]
    test = ["baseline" if line.baseline else "not paired", ""]
    if versus := line.versus:
        test = [f"{100 * versus['difference']:+.1f}{_interval(versus['low'], versus['high'])}", adjusted_p(versus)]
    return [name, *values, str(len(line.seeds)), rate("dev_eer"), rate("hter"), rate("auc"), *test]


def _interval(low: float, high: float) -> str:
    return f" [{percent(low)}, {percent(high)}]"

"""What a finished run prints: the top of each leaderboard, and where the report is."""

from pathlib import Path

from facepad.evaluation.rows import Row, by_protocol
from facepad.reporting import wording

ROWS_SHOWN = 3
PROTOCOLS_SHOWN = 4


def headline(rows: list[Row], reports: Path) -> str:
    boards = {name: its for name, its in by_protocol(rows).items() if its[0].protocol_id.task == "spoofing"}
    lines = []
    for name, its in list(boards.items())[:PROTOCOLS_SHOWN]:
        best = [row for row in wording.ranked(its) if not row.unranked][:ROWS_SHOWN]
        lines.append(
            f"\nThe best on {name} ({'; '.join([its[0].data, *its[0].caveats])}):" + " none ranks" * (not best)
        )
        width = max((len(row.method) for row in best), default=0)
        for row in best:
            hter, auc = wording.figure(row, "hter"), wording.figure(row, "auc")
            interval = f" [{hter.low}, {hter.high}]" if hter.low else ""
            lines.append(f"  {row.method:{width}}  HTER {hter.value:>4}%{interval}  AUC {auc.value}%")
    more = f", with {len(boards) - PROTOCOLS_SHOWN} more protocols," * (len(boards) > PROTOCOLS_SHOWN)
    return "\n".join([*lines, f"\nThe report{more} is {reports / 'report.html'}"])

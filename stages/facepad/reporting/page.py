"""The report: one HTML page that needs no other file, and no script to be read."""

from dataclasses import dataclass, field
from pathlib import Path

from facepad.experts.method import Method
from facepad.lineage.provenance import provenance
from facepad.lineage.steps import Step
from facepad.params.schema import Params
from facepad.reporting import wording
from facepad.reporting.boards import Board
from facepad.reporting.charts import COLOURS, DASHES, Chart
from facepad.reporting.descriptions import blind_to_replays, description
from facepad.reporting.groups import Groups
from facepad.reporting.latex import leaderboard_table
from facepad.reporting.templating import write_html
from facepad.stacking.stackers import Weights

CURVES_SHOWN = 4
OPEN_UP_TO = 4
"""With more protocols than this, the page starts with their figures folded away."""
CRITERIA = {
    "eer": "at its equal error rate",
    "min_hter": "at its lowest HTER",
    "apcer": "where its worst attack type's APCER is {:.2%}",
    "pooled_apcer": "where {:.2%} of its attacks are accepted",
}


@dataclass
class Evidence:
    """What lies behind one board. A mean over folds has none of its own."""

    fold_of: str = ""
    curves: list[Chart] = field(default_factory=list)
    histograms: list[list[Chart]] = field(default_factory=list)
    """Each method's, of dev and of test."""
    training: list[Chart] = field(default_factory=list)
    embedding: list[Chart] = field(default_factory=list)
    attacks: dict[str, int] = field(default_factory=dict)
    domains: Groups = field(default_factory=lambda: Groups({}, {}))
    subjects: Groups = field(default_factory=lambda: Groups({}, {}))
    weights: dict[tuple[str, str], dict[str, Weights]] = field(default_factory=dict)
    """By title and note, then stacker."""
    faceless: list[str] = field(default_factory=list)


def styles_of(methods: list[str]) -> dict[str, str]:
    """Each method's colour and dash, which it has throughout the page."""
    return {name: f"c{n % COLOURS} d{n % DASHES}" for n, name in enumerate(methods)}


def write_page(
    path: Path,
    params: Params,
    methods: dict[str, Method],
    boards: list[Board],
    evidence: dict[str, Evidence],
    chains: dict[tuple[str, str], Step],
) -> None:
    rows = [row for board in boards for row in board.rows]
    departures = {row.method: wording.departures(row) for row in rows}
    write_html(
        path,
        "report.html",
        params=params,
        boards=boards,
        evidence=evidence,
        lineage=provenance(chains),
        departures=departures,
        descriptions={name: description(method) for name, method in methods.items()},
        blind_to_replays=blind_to_replays(methods),
        latex=leaderboard_table,
        styles=styles_of(list(departures)),
        demo=wording.is_demo(rows),
        criterion=CRITERIA[params.evaluate.criterion].format(params.evaluate.apcer),
        unfolded=sum(not each.fold_of for each in evidence.values()) <= OPEN_UP_TO,
        curves_shown=CURVES_SHOWN,
        wording=wording,
    )

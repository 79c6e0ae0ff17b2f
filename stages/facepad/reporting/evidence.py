"""Gathers from results/ what the report shows beneath each protocol's table."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from facepad.datasets.identities import RunId
from facepad.datasets.videos import SCORED, Splits, Video, domains_of
from facepad.experts.expert import Expert
from facepad.experts.outputs import Outputs
from facepad.reporting import figures, wording
from facepad.reporting.boards import Board
from facepad.reporting.charts import Chart
from facepad.reporting.embedding import Layout, Point, embed
from facepad.reporting.figures import Tested
from facepad.reporting.groups import MOST_GROUPS, by_group, commonest, worst
from facepad.reporting.page import Evidence, styles_of
from facepad.results.reader import Results
from facepad.stacking.stackers import Stacker


def tested_of(results: Results, run: RunId) -> Tested:
    return Tested(results.scores(run, "test"), results.metrics(run)["threshold"])


def gather_evidence(results: Results, board: Board, firsts: dict[str, Tested], layout: Layout) -> Evidence:
    """What lies behind a board. `firsts` has the first seed of each scored method, which the charts show."""
    protocol = board.first.protocol_id
    parent = results.index.parent(protocol)
    found = Evidence(str(parent) if parent != protocol else "")
    if not firsts:
        return found
    splits, rows = results.index.splits[protocol.name], board.ranked
    best_first = {row.method: firsts[row.method] for row in rows}
    styles = styles_of([row.method for row in board.rows])
    found.curves = figures.curves(best_first, styles, wording.class_names(protocol.task))
    for chart in found.curves:
        chart.remark = "; ".join(filter(None, [board.first.caveat, chart.remark]))
    for row, (test, threshold) in zip(rows, best_first.values(), strict=True):
        both = {f"{row.method}, dev": results.scores(row.runs[0], "dev"), f"{row.method}, test": test}
        found.histograms.append(figures.histograms(both, threshold))
    scores = firsts[rows[0].method].scores
    found.attacks = Counter(scores.attacks[~scores.bona_fide].tolist())
    found.faceless = sorted({n for s, _ in firsts.values() for n in s.names[np.isnan(s.values)].tolist()})

    domain_of = domains_of([video for videos in splits.values() for video in videos])
    tested = [video for video, _ in results.classes(protocol, "test")]
    seeds = {row.method: [firsts[row.method], *(tested_of(results, run) for run in row.runs[1:])] for row in rows}
    named = {wording.name(row): seeds[row.method] for row in rows}
    found.domains = by_group(named, commonest([domain_of(video) or video.dataset for video in tested], MOST_GROUPS))
    several = len({video.dataset for video in tested}) > 1
    subjects = [f"{video.dataset}/" * several + video.subject for video in tested]
    detectors = [seeds[row.method] for row in rows if not row.control] or list(seeds.values())
    found.subjects = by_group(named, worst(subjects, detectors, MOST_GROUPS))
    moving = {name for name, each in results.methods.items() if isinstance(each, Expert) and each.NEEDS_MOTION}
    for row in rows:
        first = row.runs[0]
        # A movement protocol's models are shown with their own protocol.
        if results.runs[first].holds_model:
            if (training := results.document(first, "training.json")).get("curves"):
                found.training.append(figures.training(row.method, training))
            if isinstance(method := results.methods[row.method], Stacker):
                models = [results.document(run, "model.json") for run in row.runs]
                if table := method.describe_weights(models, moving):
                    found.weights.setdefault((table.title, table.note), {})[row.method] = table
            found.embedding += _embedding(row.method, results.outputs(first), splits, domain_of, layout)
    return found


def _embedding(
    method: str, outputs: Outputs, splits: Splits, domain_of: Callable[[Video], str], layout: Layout
) -> list[Chart]:
    if not outputs.features.size:
        return []
    points = {v.sha256: Point(v.attack, domain_of(v) or v.dataset, split) for split in SCORED for v in splits[split]}
    return embed(method, outputs.features, [points[sha256] for sha256 in outputs.sha256.tolist()], layout)

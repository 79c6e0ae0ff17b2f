"""Gathers from results/ what the report shows beneath each protocol's table."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from facepad.datasets.videos import Splits, Video
from facepad.evaluation.rows import Row
from facepad.evaluation.scores import read_scores
from facepad.experts.outputs import Outputs
from facepad.methods import resolve_experts
from facepad.pipeline.index import read_parents, read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, OUTPUTS, SCORED, STACKS, Run, classes_of, read_runs
from facepad.reporting import figures, wording
from facepad.reporting.boards import Board
from facepad.reporting.charts import Chart
from facepad.reporting.embedding import Point, embed
from facepad.reporting.figures import Tested
from facepad.reporting.groups import MOST_DOMAINS, errors_by_domain, pooled
from facepad.reporting.page import Evidence, styles_of
from facepad.reporting.weights import trust_of, weights_of
from facepad.store.files import read_json


class Results:
    def __init__(self, project: Project) -> None:
        self._project, self._parents = project, read_parents(project)
        self.splits = read_splits(project)
        runs = read_runs(project, EXPERTS, STACKS)
        self._folders = {(run.protocol, run.method, str(run.seed)): folder for run, folder in runs.items()}

    def _seeds(self, row: Row) -> list[Path]:
        return [self._folders[row.protocol, row.method, seed] for seed in row.seeds]

    def tested(self, row: Row, number: int = 0) -> Tested:
        """By default the first seed, which is the one that the charts show."""
        threshold = list(row.seeds.values())[number]["threshold"]
        return Tested(read_scores(self._seeds(row)[number] / "test.csv"), threshold)

    def fold_of(self, protocol: str) -> str:
        """Empty if it is no fold."""
        base = Run(protocol, "", 0).base_protocol
        parent = self._parents.get(base, base)
        return "" if parent == base else parent + protocol.removeprefix(base)

    def evidence(self, board: Board, firsts: dict[str, Tested]) -> Evidence:
        """`firsts` has the first seed of each method that was scored."""
        run, found = Run(board.name, "", 0), Evidence(self.fold_of(board.name))
        if not firsts:
            return found
        splits, rows = self.splits[run.base_protocol], board.ranked
        best_first = {row.method: firsts[row.method] for row in rows}
        styles = styles_of([row.method for row in board.rows])
        found.curves = figures.curves(best_first, styles, wording.class_names(board.name))
        found.histograms = [figures.histogram(method, tested) for method, tested in best_first.items()]
        scores = firsts[rows[0].method].scores
        found.attacks = Counter(scores.attacks[~scores.bona_fide].tolist())
        found.faceless = sorted({n for s, _ in firsts.values() for n in s.names[np.isnan(s.values)].tolist()})

        domain = _domains(splits)
        domains = pooled([domain[video] for video, _ in classes_of(self._project, run, splits["test"])], MOST_DOMAINS)
        found.domains = Counter(sorted(domains.tolist()))
        for row in rows:
            if len(found.domains) > 1:
                seeds = [firsts[row.method], *(self.tested(row, number) for number in range(1, len(row.seeds)))]
                found.errors[row.method] = errors_by_domain(seeds, domains)
            # A movement protocol's folders hold scores alone: its models are shown with their own protocol.
            folders = self._seeds(row)
            if (record := _optional(folders[0] / "training.json")).get("curves"):
                found.training.append(figures.training(row.method, record))
            stacked = folders[0].is_relative_to(self._project.results / STACKS)
            if stacked and "coefficients" in _optional(folders[0] / "model.json"):
                found.weights[row.method] = weights_of([read_json(folder / "model.json") for folder in folders])
            if stacked and "regressions" in (model := _optional(folders[0] / "model.json")):
                moving = {name for name, each in resolve_experts(self._project.params).items() if each.NEEDS_MOTION}
                found.trust[row.method] = trust_of(model, moving)
            if (folders[0] / OUTPUTS).exists():
                found.embedding += _embedding(row.method, Outputs.load(folders[0] / OUTPUTS), splits, domain)
        return found


def _optional(path: Path) -> dict[str, Any]:
    return read_json(path) if path.exists() else {}


def _domains(splits: Splits) -> dict[Video, str]:
    """The dataset where a protocol has several, else the manifest's domain."""
    videos = [video for split in splits.values() for video in split]
    several = len({video.dataset for video in videos}) > 1
    return {video: video.dataset if several else video.domain or video.dataset for video in videos}


def _embedding(method: str, outputs: Outputs, splits: Splits, domain: dict[Video, str]) -> list[Chart]:
    if not outputs.features.size:
        return []
    points = {video.sha256: Point(video.attack, domain[video], split) for split in SCORED for video in splits[split]}
    return embed(method, outputs.features, [points[sha256] for sha256 in outputs.sha256.tolist()])

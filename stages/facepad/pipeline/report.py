"""The report stage: the leaderboard, the page, the ROC curves, and the videos in which no face was found."""

import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from facepad.experts.inputs import TRACK
from facepad.pipeline.preprocess import EXTRACT
from facepad.pipeline.project import Project
from facepad.pipeline.stage import Stage, State
from facepad.reporting import templating
from facepad.reporting.boards import boards_of
from facepad.reporting.latex import write_latex
from facepad.reporting.leaderboard import write_tables
from facepad.reporting.markdown import write_markdown
from facepad.reporting.published import benchmarks_of
from facepad.reporting.tables import faces, padding
from facepad.results.reader import Results
from facepad.store.keys import digest
from facepad.store.tables import write_rows

Listed = tuple[str, str, str, str]


class ReportStage(Stage):
    """Writes `reports/`."""

    name = "report"

    def settings(self, project: Project) -> dict[str, Any]:
        return {
            "shown": project.params.model_dump(include={"recipe", "seeds", "evaluate", "movement", "protocols"}),
            "benchmarks": benchmarks_of(project.params),
            "made_by": templating.made_by(),
        }

    def finish(self, project: Project, state: State) -> None:
        write_reports(project, project.reports)


def write_reports(project: Project, reports: Path) -> None:
    """Writes all of the stage's files in that folder, from `results/` alone."""
    # Matplotlib takes as long to load and draw as the rest to write, so it gets the other core.
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        plots = pool.submit(_write_curves, project.root, reports)
        _write_leaderboard(project, reports)
        plots.result()


def _write_curves(root: Path, reports: Path) -> None:
    """Writes the first seed's ROC curves, as tables and as a picture for each protocol."""
    from facepad.reporting.plots import draw_roc, write_roc_table

    results = Results(root)
    for folder in ("roc", "plots"):
        (reports / folder).mkdir(parents=True, exist_ok=True)
    for board in boards_of(list(results.rows.values()), {}):
        if firsts := {row.method: results.scores(row.runs[0], "test") for row in board.rows if row.seeds}:
            for method, scores in firsts.items():
                write_roc_table(reports / "roc" / board.name / f"{method}.csv", scores)
            title = "\n".join([f"{board.name}, seed {results.params.seeds[0]}", board.first.data, *board.first.caveats])
            draw_roc(reports / "plots" / f"{board.name}.png", title, firsts)


def _write_leaderboard(project: Project, reports: Path) -> None:
    from facepad.lineage.graph import LineageGraph
    from facepad.reporting.evidence import gather_evidence, tested_of
    from facepad.reporting.page import write_page

    results = project.results
    rows = list(results.rows.values())
    boards = boards_of(rows, benchmarks_of(project.params))
    tracks, views = results.stored(EXTRACT.table), results.stored("views.csv")
    for board in boards:
        if splits := results.index.splits.get(board.name):
            board.data_tables.extend([*faces(splits, tracks, board.first.samples), *padding(splits, views)])
    write_tables(reports, rows)
    write_markdown(reports / "leaderboard.md", boards)
    write_latex(reports / "leaderboard.tex", boards)

    evidence, unscored = {}, []
    for board in boards:
        firsts = {row.method: tested_of(results, row.runs[0]) for row in board.rows if row.seeds}
        evidence[board.name] = gather_evidence(results, board, firsts, partial(_remembered_tsne, project))
        for method, (scores, _) in firsts.items():
            videos = zip(scores.names.tolist(), scores.values.tolist(), strict=True)
            unscored += [(board.name, "test", video, method) for video, score in videos if math.isnan(score)]
    faceless = {track.video for track in tracks.values() if track.name == TRACK and not (track.frames or track.boxes)}
    labels = {video.name: video.label for video in results.index.videos}
    lines = ((*listed, labels[listed[2]]) for listed in _without_face(results, faceless, unscored))
    write_rows(reports / "no_face.csv", ("protocol", "split", "video", "method", "label"), lines)
    graph = LineageGraph(results)
    lineage = {(row.protocol, row.method): graph.of_row(row.protocol, row.method) for row in rows if row.metrics}
    write_page(reports / "report.html", project.params, results.methods, boards, evidence, lineage)


def _remembered_tsne(project: Project, features: Any) -> list[list[float]]:
    """A model's t-SNE, which is kept with the store because it is most of a report's time."""
    from facepad.reporting.embedding import tsne

    code = digest(project.code.fingerprint(tsne))
    return project.store_memos.cached(f"tsne-{digest(features.tolist())}", code, partial(tsne, features))


def _without_face(results: Results, faceless: set[str], unscored: list[Listed]) -> list[Listed]:
    """Videos of any split with no face at all, then test videos with too little of one for some method."""
    found = [
        (protocol, split, video.name, "all")
        for protocol, splits in results.index.splits.items()
        for split, videos in splits.items()
        for video in videos
        if video.sha256 in faceless
    ]
    named = {video for _, _, video, _ in found}
    return sorted(found + [listed for listed in unscored if listed[2] not in named])

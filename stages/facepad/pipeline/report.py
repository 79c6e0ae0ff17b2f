"""The report stage: the leaderboard, the page, the ROC curves, and the videos in which no face was found."""

import math
from typing import Any

from facepad.datasets.videos import Splits
from facepad.evaluation.rows import load_rows
from facepad.pipeline import evaluate, extract
from facepad.pipeline.project import Project
from facepad.pipeline.stored import TRACK, read_stored
from facepad.reporting import templating
from facepad.reporting.boards import boards_of
from facepad.reporting.latex import write_latex
from facepad.reporting.leaderboard import write_tables
from facepad.reporting.markdown import write_markdown
from facepad.reporting.published import benchmarks_of
from facepad.store.tables import write_rows

Listed = tuple[str, str, str, str]


def settings(project: Project) -> dict[str, Any]:
    params = project.params
    return {
        "shown": params.model_dump(include={"recipe", "seeds", "evaluate", "movement", "protocols"}),
        "benchmarks": benchmarks_of(params),
        "made_by": templating.made_by(),
    }


def finish(project: Project) -> None:
    from facepad.pipeline.chain import Chains
    from facepad.pipeline.evidence import Results
    from facepad.reporting.page import write_page
    from facepad.reporting.plots import draw_roc, write_roc_table

    reports, rows = project.reports, load_rows(project.results / evaluate.ROWS)
    boards = boards_of(rows, benchmarks_of(project.params))
    write_tables(reports, rows)
    write_markdown(reports / "leaderboard.md", rows)
    write_latex(reports / "leaderboard.tex", boards)

    for folder in ("roc", "plots"):
        (reports / folder).mkdir(exist_ok=True)
    results, evidence, unscored = Results(project), {}, []
    for board in boards:
        firsts = {row.method: results.tested(row) for row in board.rows if row.seeds}
        evidence[board.name] = results.evidence(board, firsts)
        for method, (scores, _) in firsts.items():
            write_roc_table(reports / "roc" / board.name / f"{method}.csv", scores)
            videos = zip(scores.names.tolist(), scores.values.tolist(), strict=True)
            unscored += [(board.name, "test", video, method) for video, score in videos if math.isnan(score)]
        if firsts:
            title = f"{board.name}, seed {project.params.seeds[0]}\n{board.first.data}"
            draw_roc(reports / "plots" / f"{board.name}.png", title, {m: t.scores for m, t in firsts.items()})
    faceless = _without_face(project, results.splits, unscored)
    write_rows(reports / "no_face.csv", ("protocol", "split", "video", "method"), faceless)
    chains = Chains(project)
    lineage = {(row.protocol, row.method): chains.of(row.protocol, row.method) for row in rows if row.metrics}
    write_page(reports / "report.html", project.params, boards, evidence, lineage)


def _without_face(project: Project, protocols: dict[str, Splits], unscored: list[Listed]) -> list[Listed]:
    """Videos of any split with no face at all, then test videos with too little of one for some method."""
    tracks = read_stored(project, extract.TABLE)
    found = [
        (protocol, split, video.name, "all")
        for protocol, splits in protocols.items()
        for split, videos in splits.items()
        for video in videos
        if not tracks[video.sha256, TRACK].frames
    ]
    faceless = {video for _, _, video, _ in found}
    return sorted(found + [listed for listed in unscored if listed[2] not in faceless])

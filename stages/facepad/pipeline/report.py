"""The report stage: the leaderboard, the ROC curves, and the videos in which no face was found."""

from typing import Any

from facepad.evaluation.rows import by_protocol, load_rows
from facepad.pipeline import evaluate, extract
from facepad.pipeline.index import read_splits
from facepad.pipeline.project import Project
from facepad.pipeline.runs import EXPERTS, STACKS, read_runs
from facepad.pipeline.stored import TRACK, read_stored
from facepad.reporting.leaderboard import write_tables
from facepad.reporting.markdown import write_markdown
from facepad.store.tables import read_saved_rows, write_rows


def settings(project: Project) -> dict[str, Any]:
    return {}


def finish(project: Project) -> None:
    from facepad.evaluation.scores import read_scores
    from facepad.reporting.plots import draw_roc, write_roc_table

    reports, rows = project.reports, load_rows(project.results / evaluate.ROWS)
    write_tables(reports, rows)
    write_markdown(reports / "leaderboard.md", rows)

    seed = project.params.seeds[0]
    runs = read_runs(project, EXPERTS, STACKS)
    tests = {(r.protocol, r.method): folder / "test.csv" for r, folder in runs.items() if r.model and r.seed == seed}
    for folder in ("roc", "plots"):
        (reports / folder).mkdir(exist_ok=True)
    for protocol, group in by_protocol(rows).items():
        curves = {row.method: read_scores(tests[protocol, row.method]) for row in group if row.seeds}
        for method, scores in curves.items():
            write_roc_table(reports / "roc" / protocol / f"{method}.csv", scores)
        if curves:
            draw_roc(reports / "plots" / f"{protocol}.png", f"{protocol}, seed {seed}\n{group[0].data}", curves)
    write_rows(reports / "no_face.csv", ("protocol", "split", "video", "method"), _without_face(project, tests))


def _without_face(project: Project, tests: dict[tuple[str, str], Any]) -> list[tuple[str, ...]]:
    """Videos of any split with no face at all, then test videos with too little of one for some method."""
    tracks = read_stored(project, extract.TABLE)
    found = [
        (protocol, split, video.name, "all")
        for protocol, splits in read_splits(project).items()
        for split, videos in splits.items()
        for video in videos
        if not tracks[video.sha256, TRACK].frames
    ]
    faceless = {video for _, _, video, _ in found}
    for (protocol, method), path in tests.items():
        unscored = (row["test_label"] for _, row in read_saved_rows(path, ["score"]) if not row["score"])
        found += [(protocol, "test", video, method) for video in unscored if video not in faceless]
    return sorted(found)

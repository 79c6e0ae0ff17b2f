"""Metrics from score files, and from the experiments of a sweep."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from facepad.cli import AsJson

app = Typer()
Criterion = Annotated[
    Literal["eer", "min_hter", "apcer", "pooled_apcer"], Option(help="How dev chooses the threshold.")
]
Apcer = Annotated[float, Option(help="The most that the two APCER criteria accept on dev.")]


@app.command()
def score(
    dev: Annotated[Path, Argument(metavar="DEV.csv", help="Chooses the threshold.")],
    test: Annotated[Path, Argument(metavar="TEST.csv", help="Is measured at it.")],
    as_json: AsJson = False,
    criterion: Criterion = "eer",
    apcer: Apcer = 0.01,
    threshold: Annotated[float | None, Option(help="The least score that is accepted, in place of dev's.")] = None,
    by_video: Annotated[bool, Option("--by-video", help="First average the rows of each test_label.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="Add 95% intervals over claimed_id.")] = False,
) -> None:
    """Compute the metrics from two score files with the columns is_bonafide, attack_type and score."""
    from facepad.evaluation.summary import score_files
    from facepad.params.schema import Evaluate

    params = Evaluate.parse({"criterion": criterion, "apcer": apcer}, source="options")
    print(score_files(dev, test, params, threshold, by_video, intervals, as_json))


@app.command()
def compare(
    first: Annotated[tuple[Path, Path], Argument(metavar="DEV_A.csv TEST_A.csv")],
    second: Annotated[tuple[Path, Path], Argument(metavar="DEV_B.csv TEST_B.csv")],
    as_json: AsJson = False,
    criterion: Criterion = "eer",
    apcer: Apcer = 0.01,
) -> None:
    """Test whether one method's HTER really beats another's on the same videos, paired by subject."""
    from facepad.evaluation.summary import compare_files
    from facepad.params.schema import Evaluate

    params = Evaluate.parse({"criterion": criterion, "apcer": apcer}, source="options")
    print(compare_files(first, second, params, as_json))


@app.command()
def sweep(
    names: Annotated[
        list[str] | None, Argument(metavar="[EXPERIMENT]...", help="Or Git revisions. By default all run from HEAD.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="EXPERIMENT", help="By default HEAD, if it has results; else the best on dev.")
    ] = None,
    protocol: Annotated[str | None, Option(help="Only this one.")] = None,
    method: Annotated[str | None, Option(help="Only this one. By default those that the experiments vary.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare DVC's experiments in a table: what differs, their figures, and paired tests against a baseline."""
    import json
    from dataclasses import asdict

    from facepad.evaluation.sweep import chosen, tables
    from facepad.lineage.versions import experiments_at
    from facepad.reporting.sweep import as_text

    with experiments_at(Path.cwd(), names or [], baseline) as experiments:
        found = chosen(list(tables(experiments, baseline or "HEAD")), protocol, method)
    if as_json:
        print(json.dumps([table._asdict() | {"lines": list(map(asdict, table.lines))} for table in found]))
    else:
        print(as_text(found))

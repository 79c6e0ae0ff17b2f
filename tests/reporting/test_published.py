import pytest

from facepad.evaluation.rows import COUNTS, RATES, Row
from facepad.experts.baselines.config import Lbp
from facepad.params.protocols import LETTERS
from facepad.params.schema import Params
from facepad.reporting.boards import MEAN, boards_of
from facepad.reporting.latex import write_latex
from facepad.reporting.markdown import write_markdown
from facepad.reporting.page import Evidence, write_page
from facepad.reporting.published import benchmarks_of

DATASETS = {letter.lower(): {"kind": kind, "path": "x"} for letter, kind in LETTERS.items()}
DATASETS |= {"mine": {"path": "x"}, "copy": DATASETS["i"], "made": DATASETS["i"] | {"simulated": True}}
DATASETS |= {kind: {"kind": kind, "path": "x"} for kind in ("nuaa", "nuaa_clips")}


def experiment(protocols, **changes):
    params = Params.parse({"datasets": DATASETS, "protocols": protocols, "methods": ["gcn"]})
    counts = dict.fromkeys(COUNTS, 1)
    rows = [
        Row(name, "m", "real", {}, "0", 0, "none", "", metrics=dict.fromkeys(RATES, n / 10), counts=counts, **changes)
        for n, name in enumerate(params.protocols, 1)
    ]
    return params, boards_of(rows, benchmarks_of(params))


def across(train, test, **more):
    return {"train": train.split(), "test": test.split()} | more


@pytest.mark.parametrize(
    ("protocol", "method", "figures"),
    [
        (across("o m i", "c"), "SSDG-R* + GAIN", {"hter": "8.52", "auc": "96.02"}),
        (across("m i", "c"), "MADDG", {"hter": "41.02", "auc": "64.33"}),
        (across("c m i", "o"), "CT", {"hter": "63.59", "auc": "32.71"}),
        (across("i m", "o"), "SSDG-M", {"hter": "36.01", "auc": "66.88"}),
        (across("i", "i", official="grandtest"), "Deep stack", {"dev_eer": "0.13", "hter": "0.63"}),
        (across("c", "c"), "LSTM (Xu et al., 2016)", {"eer": "5.17"}),
        (across("nuaa", "nuaa"), "Multi-scale LBP + SVM", {"eer": "2.9"}),
    ],
)
def test_a_benchmarks_protocol_has_its_papers_rows_under_any_name(protocol, method, figures):
    assert experiment({"anything": protocol})[1][0].published.rows[method] == figures


@pytest.mark.parametrize(
    "protocol",
    [
        across("mine", "mine"),
        across("o m i mine", "c"),
        across("o c i", "m"),
        across("i", "i", official="print"),
        across("c", "c", unseen_attack="print"),
        across("m i", "c", test_domains=["a"]),
        across("i", "copy"),
        across("m made", "c"),
        across("nuaa", "nuaa", official="by_person"),
        across("nuaa_clips", "nuaa_clips"),
    ],
)
def test_another_protocol_has_none_even_under_a_benchmarks_name(protocol):
    assert experiment({"OMI_to_C": protocol})[1][0].published is None


def test_published_rows_are_cited_and_stay_apart_from_the_measured_ones(tmp_path, visit):
    four = {target: across(" ".join(sorted(set("ocim") - {target})), target) for target in "ocim"}
    assert MEAN not in [board.name for board in experiment(dict(list(four.items())[:3]))[1]]
    params, boards = experiment(four, incomplete="9 of 600 videos")
    assert (boards[0].name, boards[0].first.metrics["hter"]) == (MEAN, pytest.approx(0.25))

    write_page(tmp_path / "a.html", params, {"m": Lbp()}, boards, {board.name: Evidence() for board in boards}, {})
    page = visit(tmp_path / "a.html")
    page.locator("#protocol-c .board").get_by_role("button", name="HTER").click()
    assert page.locator("#protocol-c .board tbody").first.locator("th").all_inner_texts() == ["m"]
    cells = page.locator("#protocol-c .published tr").last.locator("> *").all_inner_texts()
    under = dict(zip(page.locator("#protocol-c .board thead tr > *").all_inner_texts(), cells, strict=False))
    assert (under["HTER"], under["AUC"]) == ("8.52", "96.02")
    write_latex(tmp_path / "a.tex", boards)
    write_markdown(tmp_path / "a.md", boards)
    for text in (page.inner_text("#protocol-c"), *((tmp_path / name).read_text() for name in ("a.tex", "a.md"))):
        for words in ("Geometric Temporal Dynamics", "threshold on the test set", "not comparable"):
            assert words in text

import csv
import html
import json
import re
import shutil
import string
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from facepad.evaluation.rows import load_rows
from facepad.methods import KINDS
from facepad.pipeline.report import ReportStage
from facepad.reporting import latex, templating
from facepad.reporting.descriptions import DESCRIPTIONS

SECTION = "#protocol-_mine"


@pytest.fixture
def page(invented, visit):
    return visit(invented.reports / "report.html")


def table(page, selector):
    """Each cell's first piece of text."""
    rows = "[...t.tBodies].flatMap(body => [...body.rows])"
    script = f"t => {rows}.map(r => [...r.cells].map(c => c.firstChild?.textContent.trim() ?? ''))"
    return page.locator(selector).first.evaluate(script)


def saved(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_table_has_the_leaderboards_figures_best_first(invented, page):
    rows = [row for row in saved(invented.reports / "leaderboard.csv") if row["protocol"] == "_mine" and row["hter"]]
    rates = ("hter", "acer", "apcer", "bpcer", "eer", "auc", "dev_eer")
    expected = [
        [row["method"], *(f"{100 * float(row[rate]):.1f}" for rate in rates), "1"]
        for row in sorted(rows, key=lambda row: (row["method"] == "shortcut", float(row["hter"])))
    ]
    assert [line[:2] + line[3:10] for line in table(page, f"{SECTION} .board")] == expected
    assert "n/a masks: train has no attack of its family (mask)" in page.inner_text(SECTION)


def test_a_heading_sorts_by_number_both_ways_and_blanks_come_last(page):
    def after_clicking(heading, column):
        page.locator(f"{SECTION} .board").get_by_role("button", name=heading, exact=True).click()
        return [line[column] for line in table(page, f"{SECTION} .board")]

    page.eval_on_selector_all(
        f"{SECTION} .board tbody tr",
        "rows => rows.forEach((r, n) => r.cells[4].textContent = ['9.5', '', '10.0', '0.1'][n])",
    )
    # The last row is the control's, which no order ranks among the others.
    assert after_clicking("APCER", 4) == ["9.5", "10.0", "", "0.1"]
    assert after_clicking("APCER", 4) == ["10.0", "9.5", "", "0.1"]
    assert after_clicking("Method", 0) == ["gcn", "other", "stack", "shortcut"]


def test_users_names_stay_text(page):
    text = page.text_content(SECTION)
    for name in ("<script>alert(1)</script>", "=1+1", "a|b", "$(x)", 'it\'s "so" & {{7*7}} 100%', "<b>$(x) 'a|b\" "):
        assert name in text
    assert page.locator("script").count() == 1
    assert "<script>alert(1)</script>" in page.locator(f"{SECTION} svg title").all_text_contents()


def test_errors_by_domain_are_those_of_the_score_files(invented, page):
    row = next(
        r for r in load_rows(invented.results.folder / "evaluation.json") if (r.protocol, r.method) == ("_mine", "gcn")
    )
    domains = {
        f"_mine/{video['path']}": video["domain"] for video in saved(invented.results.folder / "index/videos.csv")
    }
    wrong = {}
    for seed, metrics in row.seeds.items():
        for video in saved(invented.results.folder / f"experts/_mine/gcn/seed{seed}/test.csv"):
            accepted = bool(video["score"]) and float(video["score"]) >= metrics["threshold"]
            group = domains[video["test_label"]].lstrip("'"), video["is_bonafide"]
            wrong.setdefault(group, []).append(str(accepted) != video["is_bonafide"])
    expected = [f"{100 * sum(each) / len(each):.1f}" for _, each in sorted(wrong.items())]
    assert ["gcn", *expected] in table(page, f"{SECTION} table:has(.group)")


def test_errors_by_subject_come_worst_first_and_dev_is_drawn_beside_test(invented, page):
    errors = Counter()
    for row in load_rows(invented.results.folder / "evaluation.json"):
        for run in row.runs if row.protocol == "_mine" and not row.control else []:
            scores, threshold = invented.results.scores(run, "test"), row.seeds[str(run.seed)]["threshold"]
            errors.update(scores.subjects[(scores.values >= threshold) != scores.bona_fide].tolist())
    headings = page.locator(f"{SECTION} details:has-text('Errors by subject') th.group").all_inner_texts()
    counts = [errors[f"_mine/{heading.split('n = ')[0].strip()}"] for heading in headings]
    assert counts == sorted(errors.values(), reverse=True)
    dev, test = page.locator(f"{SECTION} .pairs .charts").first.locator("figure").all()
    assert "dev" in dev.inner_text() and dev.bounding_box()["y"] == test.bounding_box()["y"]
    assert dev.locator("path.chosen").get_attribute("d") == test.locator("path.chosen").get_attribute("d")


def test_a_stacks_weight_is_how_its_score_follows_the_expert(invented, page):
    def scores(folder):
        return [float(row["score"]) for row in saved(invented.results.folder / folder / "seed3/dev.csv")]

    experts = np.column_stack([scores("experts/_mine/gcn"), scores("experts/_mine/other")])
    slopes = np.linalg.lstsq(np.c_[experts, np.ones(len(experts))], scores("stacks/_mine/stack"))[0]
    shown = table(page, f"{SECTION} table:has(.weight)")
    assert [line[:2] for line in shown] == [["gcn", f"{slopes[0]:.2f}"], ["other", f"{slopes[1]:.2f}"]]


def test_every_chart_is_drawn_and_a_curve_can_be_hidden(page):
    titles = page.eval_on_selector_all(f"{SECTION} svg", "all => all.map(svg => svg.ariaLabel)")
    networks = ["gcn", "other", "shortcut"]
    histograms = [f"{method}, {split}" for method in ("stack", *networks) for split in ("dev", "test")]
    assert sorted(titles) == sorted(["DET", "ROC", *histograms, *networks, "gcn by class", "gcn by domain"])
    page.locator(f"{SECTION} summary", has_text="DET").evaluate("summary => summary.parentNode.open = true")
    page.locator(f"{SECTION} label", has_text="other").uncheck()
    assert page.locator(f"{SECTION} path.off").all_text_contents() == ["other"] * 4
    # The pointer is still on it.
    assert page.locator(f"{SECTION} path.off").first.evaluate("path => getComputedStyle(path).visibility") == "hidden"
    page.locator(f"{SECTION} span:has(label:has-text('other')) button").click()
    assert set(page.locator(f"{SECTION} .curves path:has(title):not(.off)").all_text_contents()) == {"other"}


def test_it_says_what_each_method_is_and_has_its_latex(invented, page):
    assert set(DESCRIPTIONS) == set(KINDS) and "Chang et al., 2023" in page.inner_text("#method-gcn + dd")
    assert "By design, gcn accepts replays" in page.inner_text(SECTION) and "2 (seeds 3, 1)" in page.inner_text(
        ".facts"
    )
    source = page.locator(f"{SECTION} pre").text_content()
    assert source in (invented.reports / "leaderboard.tex").read_text("utf-8")
    assert source.index(r"\providecommand{\toprule}") < source.index("\n\\toprule")


def test_the_best_auc_comes_first_and_the_chosen_lineage_is_in_the_address(page):
    page.locator(f"{SECTION} .board th", has_text="AUC").click()
    areas = page.eval_on_selector_all(
        f"{SECTION} .board tbody:first-of-type tr", "rows => rows.map(row => parseFloat(row.cells[7].textContent))"
    )
    assert areas == sorted(areas, reverse=True) and areas[0] > areas[-1] > 50
    page.click("#about-lineage summary")
    (chosen,) = page.select_option("#about-lineage select", index=2)
    page.reload()
    assert page.url.endswith(f"#{chosen}") and page.input_value("#about-lineage select") == chosen


def test_it_has_a_dark_theme_and_its_links_work_inside_another_page(invented, visit, tmp_path):
    content = html.escape((invented.reports / "report.html").read_text("utf-8"))
    (tmp_path / "outer.html").write_text(f'<iframe sandbox="allow-scripts" srcdoc="{content}"></iframe>', "utf-8")
    inner = visit(tmp_path / "outer.html", color_scheme="dark").frames[1]
    assert inner.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    inner.click("nav >> text=Lineage")
    assert abs(inner.evaluate("document.getElementById('about-lineage').getBoundingClientRect().top")) < 2


def test_folds_lie_inside_their_protocol(page):
    assert page.locator("#protocol-unseen > .fold").count() == 4
    assert "Means of 4 folds" in page.inner_text("#protocol-unseen")


def test_a_rows_link_shows_its_own_lineage_alone(invented, page):
    page.locator(f"{SECTION} .board tr", has=page.locator("th", has_text=re.compile("^other"))).get_by_text(
        "lineage"
    ).click()
    shown = page.inner_text("#about-lineage .steps")
    record = json.loads((invented.results.folder / "experts/_mine/other/seed1/record.json").read_text())
    assert record["files"]["outputs.npz"][:12] in shown
    assert record["recipe"]["made_by"]["code"][:12] in shown
    assert "videos: 300" in shown
    assert "/gcn/" not in shown
    assert page.evaluate("[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length") == 0


def test_it_fits_a_phone_and_needs_no_script(invented, visit):
    page = visit(invented.reports / "report.html", viewport={"width": 360, "height": 700})
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    plain = visit(invented.reports / "report.html", java_script_enabled=False)
    assert plain.locator(f"{SECTION} .board tbody tr").count() == 4


@pytest.mark.slow
def test_a_moved_project_gives_the_same_bytes(invented, tmp_path, shell):
    shutil.copytree(invented.results.folder, tmp_path / "results")
    code = "from facepad.pipeline import project, report; report.ReportStage().finish(project.Project(), None)"
    shell(sys.executable, "-c", code, cwd=tmp_path, PYTHONHASHSEED="7", OMP_NUM_THREADS="3")
    for name in ("report.html", "leaderboard.tex"):
        assert (tmp_path / "reports" / name).read_bytes() == (invented.reports / name).read_bytes()


def test_an_edit_to_a_template_changes_the_stages_settings(invented, tmp_path, monkeypatch):
    before = ReportStage().settings(invented)
    monkeypatch.setattr(templating, "TEMPLATES", shutil.copytree(templating.TEMPLATES, tmp_path / "templates"))
    assert ReportStage().settings(invented) == before
    (tmp_path / "templates/style.css").write_text("p { color: red; }")
    assert ReportStage().settings(invented) != before


def test_the_latex_compiles_with_users_names(invented, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    tables = (invented.reports / "leaderboard.tex").read_text(encoding="utf-8")
    assert r"\textless{}script\textgreater{}" in tables
    tables += latex.text(f"{string.printable} $(x) \\undefined é \x00")
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}")
    said = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert said.returncode == 0, said.stdout[-1500:]

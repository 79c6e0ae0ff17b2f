import json
import runpy
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from evaluation.made_up import scores_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import Video
from facepad.errors import FacepadError
from facepad.evaluation.comparison import compare, holm
from facepad.evaluation.evaluator import Evaluator, evaluate_means
from facepad.evaluation.intervals import bootstrap, intervals
from facepad.evaluation.metrics import auc, choose_threshold, hter, measure, roc
from facepad.evaluation.rows import COUNTS, RATES, Row, over_folds
from facepad.evaluation.scores import read_scores, write_scores
from facepad.experts.outputs import Outputs
from facepad.params.schema import Evaluate
from facepad.reporting.boards import boards_of
from facepad.reporting.markdown import write_markdown

TIED = st.lists(st.integers(0, 8).map(float), min_size=1, max_size=15)
CLEAN = "is_bonafide,attack_type,score\nTrue,,0.5\nFalse,print,-1.25\nFalse,replay,\n"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("eer", []),
        ("min-hter", ["--criterion", "min_hter"]),
        *((f"far{rate}", ["--criterion", "pooled_apcer", "--apcer", rate]) for rate in (0.1, 0.01)),
        *((f"bpcer{n}", ["--criterion", "apcer", "--apcer", 1 / n]) for n in (10, 20, 100)),
    ],
)
def test_facepad_score_equals_bob(data, shell, name, options):
    folder = data / "scores"
    expected = json.loads((folder / "expected.json").read_text())
    found = json.loads(shell("facepad", "score", folder / "dev.csv", folder / "test.csv", "--json", *options))
    criterion = expected["criteria"][name]
    truth = {rate: criterion["eval"][rate] for rate in ("hter", "acer", "bpcer")} | {
        "threshold": criterion["threshold_from_dev"],
        "apcer": criterion["eval"]["apcer_max"],
        "eer": expected["eval_own_eer"]["hter"],
        "dev_eer": expected["criteria"]["eer"]["dev"]["hter"],
        "auc": expected["eval"]["auc_sklearn"],
    }
    for n in (10, 20, 100):
        reached = expected["criteria"][f"bpcer{n}"]["eval"]
        truth |= {f"apcer_at_dev{n}": reached["apcer_max"], f"bpcer_at_dev{n}": reached["bpcer"]}
    assert {key: found[key] for key in truth} == pytest.approx(truth, abs=1e-12)
    assert found["apcer_by_attack"] == pytest.approx(criterion["eval"]["apcer_per_type"], abs=1e-12)


def test_facepad_score_takes_a_methods_own_threshold(shell, tmp_path):
    (tmp_path / "scores.csv").write_text("is_bonafide,attack_type,score\nTrue,,0.9\nTrue,,0.4\nFalse,print,0.1\n")
    command = ["facepad", "score", "scores.csv", "scores.csv", "--json"]
    from_dev, given = (json.loads(shell(*command, *more, cwd=tmp_path)) for more in ([], ["--threshold", 0.5]))
    assert (from_dev["threshold"], from_dev["bpcer"]) == (0.25, 0)
    assert (given["threshold"], given["bpcer"]) == (0.5, 0.5)


@given(TIED, TIED)
def test_the_threshold_follows_its_definition(bona_fide, attacks):
    def gap(threshold):
        accepted = Fraction(sum(score >= threshold for score in attacks), len(attacks))
        return abs(accepted - Fraction(sum(score < threshold for score in bona_fide), len(bona_fide)))

    values = sorted({*bona_fide, *attacks})
    candidates = [values[0], *((low + high) / 2 for low, high in pairwise(values))]
    assert choose_threshold(scores_of(bona_fide, attacks)) == min(reversed(candidates), key=gap)


@given(TIED, TIED)
def test_auc_is_scikit_learns_and_the_area_under_the_curve(bona_fide, attacks):
    scores = scores_of(bona_fide, attacks)
    x, y = roc(scores)
    assert auc(scores) == pytest.approx(roc_auc_score(scores.bona_fide, scores.values))
    assert auc(scores) == pytest.approx(np.trapezoid(y, x))


def test_neighbouring_floats_are_still_separated():
    scores = scores_of([np.nextafter(1, 2)], [1.0])
    assert hter(scores, choose_threshold(scores)) == 0


def test_a_failure_to_acquire_is_a_rejection_that_stays_in_the_denominator():
    metrics = measure(scores_of([1], [0]), scores_of([1, 1, 1, np.nan], [1, np.nan]))
    assert (metrics["bpcer"], metrics["apcer"], metrics["failures_to_acquire"]) == (0.25, 0.5, 2)
    assert metrics["auc"] == roc_auc_score([1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 1, 0])
    assert (metrics["acquired_bpcer"], metrics["acquired_apcer"], metrics["acquired_auc"]) == (0, 1, 0.5)


def test_failures_are_counted_by_split_and_label():
    metrics = measure(scores_of([1, np.nan], [0, *[np.nan] * 2]), scores_of([1, *[np.nan] * 3], [np.nan] * 4))
    counts = [metrics[f"failed_{name}"] for name in ("dev_bona_fide", "dev_attacks", "bona_fide", "attacks")]
    assert counts == [1, 2, 3, 4]
    assert "acquired_hter" not in metrics


@given(TIED, st.lists(st.lists(st.sampled_from([*range(9), np.nan]), min_size=8, max_size=25), min_size=1, max_size=2))
def test_bpcer_at_an_apcer_is_the_best_point_of_tests_own_curve_if_every_type_resolves_it(bona_fide, types):
    test = scores_of(bona_fide, [score for each in types for score in each])
    test.attacks[len(bona_fide) + len(types[0]) :] = "mask"
    metrics = measure(scores_of([1], [0]), test)
    for n in (10, 20, 100):
        allowed = [t for t in range(10) if all(n * sum(s >= t for s in each) <= len(each) for each in types)]
        least = min(sum(score < t for score in bona_fide) for t in allowed) / len(bona_fide)
        assert metrics.get(f"bpcer{n}") == (least if min(map(len, types)) >= n else None)
        assert f"bpcer_at_dev{n}" not in metrics


def test_a_threshold_from_dev_that_does_not_carry_over_shows_in_its_pair_of_rates():
    attacks = np.linspace(0, 1, 100)
    metrics = measure(scores_of([2], attacks), scores_of([1.5] * 9 + [0], [*attacks[:22], *[3] * 78]))
    assert (metrics["apcer_at_dev100"], metrics["bpcer_at_dev100"], metrics["bpcer100"]) == (0.78, 0.1, 1)


def test_intervals_resample_subjects_not_videos():
    """Of 50 subjects 10 are wrong in every trial, so the interval is Clopper and Pearson's for 10 in 50."""
    bona_fide, subjects = [0] * 10 + [1] * 40, list(range(50))
    found = intervals(bootstrap([(scores_of(bona_fide * 9, [1] * 10 + [0] * 40, subjects * 10), 0.5)], 20_000))
    exact = stats.binomtest(10, 50).proportion_ci()
    for rate in ("hter", "acer"):
        assert (found[f"{rate}_low"], found[f"{rate}_high"]) == pytest.approx(exact, abs=0.003)


@pytest.mark.parametrize("subjects", [1, 8, 3000])
def test_with_no_error_the_interval_is_the_exact_one_for_so_many_subjects(subjects):
    scores = scores_of([1] * subjects * 2, [0] * subjects * 3, [*range(subjects)] * 5)
    found = intervals(bootstrap([(scores, 0.5)], 1000))
    most = stats.binomtest(0, subjects).proportion_ci().high
    assert (found["hter_low"], found["hter_high"], found["acer_high"]) == pytest.approx((0, most, most), rel=0.03)
    assert found["auc_high"] == 1 and found["auc_low"] == pytest.approx((1 - found["hter_high"]) ** 2, rel=0.01)


def test_drawing_very_many_subjects_in_groups_keeps_the_interval():
    wrong = np.arange(20_000) < 2000
    found = intervals(bootstrap([(scores_of(~wrong, wrong, [*range(20_000)] * 2), 0.5)], 4000))
    exact = stats.binomtest(2000, 20_000).proportion_ci()
    assert (found["hter_low"], found["hter_high"]) == pytest.approx(exact, abs=0.0004)


@pytest.fixture(scope="module")
def simulation():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/intervals.py"))


@pytest.mark.parametrize("subjects", [1, 8])
def test_the_intervals_hold_the_truth_on_few_simulated_subjects(simulation, subjects):
    for population in simulation.POPULATIONS.values():
        found = simulation.coverage(population, subjects, 60)
        assert min(found[rate] for rate in ("hter", "acer", "auc", "difference")) >= 0.95


def test_chance_rarely_sets_off_the_shortcuts_warning(simulation):
    assert simulation.false_alarms(simulation.Population(0, 0, 4, 1), 1, 300) <= 0.01


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.upper(), CLEAN.replace(",", ";").replace(".", ","), CLEAN[:-1] + "NaN"]
)
def test_a_score_file_as_people_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    scores = read_scores(tmp_path / "a.csv")
    assert (scores.bona_fide.tolist(), scores.attacks.tolist()) == ([True, False, False], ["", "print", "replay"])
    np.testing.assert_array_equal(scores.values, [0.5, -1.25, np.nan])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("True", "1", "line 2: is_bonafide is '1'"),
        ("0.5", "high", "line 2: the score 'high'"),
        ("0.5", "0,5", "line 2: 4 cells under 3 columns"),
        ("True", "False", "no bona fide row"),
    ],
)
def test_a_bad_score_file_is_named(tmp_path, old, new, message):
    (tmp_path / "a.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(FacepadError, match=message):
        read_scores(tmp_path / "a.csv")


def test_users_words_stay_text_in_markdown(tmp_path):
    from markdown_it import MarkdownIt

    row = Row("p", "m", "real", {"test": 1}, "0", 0, "", "a|b <script> *c* _d_ e_f")
    write_markdown(tmp_path / "a.md", boards_of([row], {}))
    page = MarkdownIt().enable("table").render((tmp_path / "a.md").read_text(encoding="utf-8"))
    assert "<td>a|b &lt;script&gt; *c* _d_ e_f</td>" in page


@given(TIED, TIED, st.integers(0, 8))
def test_on_one_subject_the_interval_holds_the_figure_and_nearly_every_other(bona_fide, attacks, threshold):
    scores = scores_of([*bona_fide, np.nan], [np.nan, *attacks], [0] * (len(bona_fide) + len(attacks) + 2))
    scores.attacks[-1] = "mask"
    metrics = measure(scores_of([threshold + 1], [threshold - 1]), scores)
    found = intervals(bootstrap([(scores, threshold)], 1000))
    # The one subject's share of the weight is uniform, and at each bound it is 2.5%.
    for rate, share in (("hter", 0.025), ("acer", 0.025), ("auc", 0.025**2)):
        assert found[f"{rate}_low"] <= metrics[rate] <= found[f"{rate}_high"]
        assert found[f"{rate}_high"] == pytest.approx(1 - share * (1 - metrics[rate]), abs=0.015)
        assert found[f"{rate}_low"] < 0.04


def test_the_auc_interval_is_that_of_resampling_by_hand():
    rng = np.random.default_rng(1)
    live, spoof = rng.normal(1, 1, (20, 2)), rng.normal(0, 1, (20, 3))
    scores = scores_of(live.ravel(), spoof.ravel(), [*np.repeat(range(20), 2), *np.repeat(range(20), 3)])
    beaten = (live[:, None, :, None] > spoof[None, :, None, :]).mean(axis=(2, 3))
    weights = rng.dirichlet(np.ones(21), 4000)
    # The last subject loses every pair that it is in, or wins it.
    low, high = (((weights @ np.pad(beaten, (0, 1), constant_values=won)) * weights).sum(axis=1) for won in (0, 1))
    found = intervals(bootstrap([(scores, 0.5)], 4000))
    assert (found["auc_low"], found["auc_high"]) == pytest.approx(
        [np.percentile(low, 2.5), np.percentile(high, 97.5)], abs=0.01
    )


def paired(first, second):
    """Each is (subjects, 2): a bona fide score and an attack's."""
    a, b = ([(scores_of(*each.T, [*range(len(each))] * 2), 0.5)] for each in (first, second))
    return compare(a, b, bootstrap(a, 200), bootstrap(b, 200))


@given(st.integers(2, 9), st.integers(0, 999))
def test_the_paired_test_is_scipys_exact_permutation_test(subjects, seed):
    first, second = np.random.default_rng(seed).random((2, subjects, 2))
    errors = [((each[:, 0] < 0.5) * 1.0 + (each[:, 1] >= 0.5)) / 2 for each in (first, second)]
    truth = stats.permutation_test(errors, lambda a, b, axis: (a - b).mean(axis), permutation_type="samples")
    found = paired(first, second)
    assert (found["difference"], found["p"]) == pytest.approx((truth.statistic, truth.pvalue))


def test_with_many_subjects_it_is_the_sign_test():
    first, second = np.tile([1.0, 0.0], (2, 60, 1))
    first[:10, 0], second[10:32, 0] = 0, 0
    found = paired(first, second)
    assert found["p"] == pytest.approx(stats.binomtest(10, 32).pvalue, abs=0.005)
    assert found["low"] < found["difference"] == pytest.approx(-0.1) and found["difference"] < found["high"] < 0.01


def test_holms_adjustment():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_folds_give_a_mean_and_sample_deviation_only_if_all_have_a_result():
    counts = dict.fromkeys(COUNTS, 2)
    folds = [
        Row(f"p.{i}", "m", "real", {"test": 5}, "0", 0, "", "", metrics=dict.fromkeys(RATES, rate), counts=counts)
        for i, rate in enumerate([0.1, 0.2, 0.6])
    ]
    mean = over_folds("p", folds)
    assert (mean.metrics["acer"], mean.metrics["acer_std"]) == pytest.approx((0.3, 0.07**0.5))
    folds[2].metrics = {}
    assert (over_folds("p", folds).metrics, over_folds("p", folds).note) == ({}, "n/a on p.2")


def test_frames_are_averaged_by_video_and_methods_compared_from_files(tmp_path, shell):
    header = "claimed_id,test_label,is_bonafide,attack_type,score\n"
    rows = [f"s{s},{s}live,True,,{v}\ns{s},{s}fake,False,print,0.2\n" for s in range(6) for v in (0.1, 0.9, "")]
    (tmp_path / "frames.csv").write_text(header + "".join(rows))
    found = json.loads(
        shell("facepad", "score", *["frames.csv"] * 2, "--json", "--by-video", "--intervals", cwd=tmp_path)
    )
    assert (found["bona_fide"], found["threshold"], found["hter"], found["subjects"]) == (6, pytest.approx(0.35), 0, 6)
    assert (found["hter_high"], found["bpcer10"]) == (pytest.approx(1 - 0.025 ** (1 / 6), abs=0.02), None)

    (tmp_path / "good.csv").write_text(header + "".join(rows[1::3]))
    (tmp_path / "bad.csv").write_text(header + "".join(rows[::3][::-1]))
    found = json.loads(
        shell("facepad", "compare", "good.csv", "good.csv", "good.csv", "bad.csv", "--json", cwd=tmp_path)
    )
    assert [found[name] for name in ("difference", "p", "p_least")] == pytest.approx([-0.5, 2 / 2**6, 2 / 2**6])
    assert found["low"] < -0.5 < found["high"] and "could not have separated" not in str(found["notes"])
    (tmp_path / "close.csv").write_text(header + "".join(rows[:15:3] + rows[16:17]))
    said = shell("facepad", "compare", "good.csv", "good.csv", "good.csv", "close.csv", cwd=tmp_path)
    assert "could not have separated them: too few subjects differ for a p under 0.062" in said
    assert "same videos" in shell("facepad", "compare", *["good.csv"] * 3, "frames.csv", cwd=tmp_path, fails=True)


def test_folds_of_the_same_people_give_the_intervals_and_comparison_of_their_pooled_videos(tmp_path):
    """Every fold is balanced alike and has one threshold, so the mean of the folds' HTER is the pooled HTER."""
    rng, dev = (
        np.random.default_rng(0),
        [(Video("d", "a", "a", ""), True, 1.0), (Video("d", "b", "a", ""), False, -1.0)],
    )
    no_frames = Outputs.averaging(["x"], np.array([0]), np.array([-1]), np.array([0.0]))
    write_scores(tmp_path / "dev.csv", dev)
    test = [(Video("d", f"{s}{k}", f"s{s}", "", "print"), k == 0) for s in range(9) for k in range(3)]
    results = SimpleNamespace(
        params=SimpleNamespace(evaluate=Evaluate()),
        classes=lambda protocol, split: test,
        scores=lambda run, split: read_scores(tmp_path / f"{split}.csv"),
        outputs=lambda run: no_frames,
    )
    evaluators, folds, pooled = (
        [Evaluator(results, ProtocolId("p")) for _ in range(2)],
        {"a": [], "b": []},
        {"a": [], "b": []},
    )
    for evaluator, (method, skill) in product(evaluators, (("a", 2), ("b", 0.5))):
        rows = [(video, kind, rng.normal(skill * (kind - 0.5))) for video, kind in test]
        write_scores(tmp_path / "test.csv", rows)
        pooled[method] += rows
        folds[method].append(row := Row("p", method, "", {}, "", 0, "", ""))
        evaluator.measure(row, [RunId(ProtocolId("p"), method, 0)])
    means = [over_folds("p", rows) for rows in folds.values()]
    evaluate_means(means, evaluators)

    tests = []
    for rows in pooled.values():
        write_scores(tmp_path / "test.csv", rows)
        tests.append([(read_scores(tmp_path / "test.csv"), 0.0)])
    draws = [bootstrap(each, 1000) for each in tests]
    assert means[0].counts["subjects"] == 9
    assert means[0].metrics["hter_low"] == pytest.approx(intervals(draws[0])["hter_low"])
    expected = compare(*tests, *draws)
    assert means[0].versus["b"] == pytest.approx(
        expected | {"p_holm": expected["p"], "p_holm_least": expected["p_least"]}
    )

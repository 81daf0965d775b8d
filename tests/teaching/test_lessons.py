"""Every notebook runs, its exercises mark rightly, and what its prose claims is so."""

import html
import json
import math
import re
import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import marimo
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import conjugate as cj
from conjugate.teaching.explorer import survey

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "lessons"
NOTEBOOKS = sorted(path.stem for path in FOLDER.glob("*.py"))
EXPLORERS = survey()[0]

# Worked out apart from the library, and written as a student would type them.
ANSWERS = {
    "1_pencil_factory": ["1/12", "25", "5/30", "30/930", "Given the model"],
    "2_choosing_a_prior": ["8", "32%", "32/6", "Report both"],
    "3_counts_and_waits": ["12/24", "4/16", "0.410", "Gamma(2, 480)"],
    "4_mean_and_variance": ["3.75", "4.12", "13", "The interval for the next"],
    "5_ab_test": ["2/3", "0.013", "0.651", "Their rules' error rates"],
    "6_many_groups": ["6/45", "22/240", "160", "Their shrunken"],
    "7_your_own_family": ["5/8", "−log x", "1.30", "Bayes' rule"],
    "8_why_conjugate_priors_exist": ["9", "−log(1", "0.75", "No fixed list"],
}


def run(name, **replaced):
    """The notebook's HTML and its variables, with those of some cells replaced."""
    matplotlib.use("Agg")
    app = runpy.run_path(str(FOLDER / f"{name}.py"))["app"]
    plt.close("all")
    with plt.rc_context(), mock.patch.object(plt, "close"):  # marimo would close the figures
        outputs, names = app.run(defs=replaced or None)
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.close("all")
    page = "".join(it.text for it in outputs if isinstance(it, marimo.Html))
    return SimpleNamespace(page=page, figures=figures, **names)


opened = cache(run)


def test_the_index_has_the_command_for_each_notebook():
    index = (FOLDER / "README.md").read_text("utf-8")
    assert re.findall(r"`marimo run docs/lessons/(\w+)\.py`", index) == NOTEBOOKS
    assert [*ANSWERS, "explorer"] == NOTEBOOKS


@pytest.mark.parametrize("name", ANSWERS)
def test_a_lesson_runs_with_no_answer_given(name):
    page = opened(name).page
    assert f"0 of {len(ANSWERS[name])} right" in page
    assert not re.search(r"\b(nan|inf|np\.float64)\b", page)
    # A line that starts with "+" or "4." is read as a list, which also breaks a formula.
    assert "<ol start" not in page
    assert not re.search(r"\$\$|\\frac", re.sub(r"(?s)<(marimo-[\w-]+).*?</\1>", "", page))
    assert opened(name).figures
    for figure in opened(name).figures:
        figure.draw_without_rendering()


@pytest.mark.parametrize("name", ANSWERS)
def test_only_the_right_answers_are_accepted(name):
    for exercise, right in zip(opened(name).exercises, ANSWERS[name], strict=True):
        wrong = [str(it) for it in exercise.mistakes]
        if exercise.choices:
            (right,) = (it for it in exercise.choices if it.startswith(right))
        else:
            wrong += [str(exercise.answer * factor) for factor in (0, -1, 0.99, 1.01)]
        assert exercise.mark(right).verdict == "right", exercise.question
        assert {exercise.mark(it).verdict for it in wrong} == {"wrong"}, exercise.question
        assert exercise.mark("").verdict == "blank"


def test_the_pencil_factory():
    it = opened("1_pencil_factory")
    assert it.area == pytest.approx(1 / 630) == it.by_gamma
    assert it.next_by_hand == pytest.approx(it.next_by_integrator, rel=1e-8)
    assert it.box_by_hand == pytest.approx(it.box_by_integrator, rel=1e-8)
    assert np.mean(it.kept < 0.3) == pytest.approx(it.worth_ordering, abs=0.015)
    assert it.holds(it.credible, it.kept).mean() == pytest.approx(0.95, abs=0.01)
    assert it.coverage("confidence", np.linspace(0, 1, 201)).min() >= 0.95
    assert it.coverage("credible", 0.1) < 0.8
    assert it.coverage("credible", it.factories[:20_000]).mean() == pytest.approx(0.95, abs=0.005)
    assert it.report.ok
    assert it.report.prior_conflict_p < 0.05
    assert not it.clumped.ok


def test_choosing_a_prior():
    it = opened("2_choosing_a_prior")
    assert it.paths["wary"][1] < 0.95 < it.paths["reference"][1]
    assert it.second_thoughts.probabilities[1] == pytest.approx(it.factor / (it.factor + 9))
    assert round(it.for_bias[1], 2) == 0.48  # MacKay's figure


def test_counts_and_waits():
    it = opened("3_counts_and_waits")
    assert (it.timed.shape, it.timed.rate) == pytest.approx((it.counted.shape, it.counted.rate))
    assert min(it.means, key=lambda name: abs(it.means[name] - it.true_rate)) == "censored"
    assert it.report.predictive_p["sd"] < 0.001


def test_the_shortcuts_are_further_from_the_truth_however_long_you_stay():
    it = opened("3_counts_and_waits")
    for hours in np.arange(it.stay.start, it.stay.stop + 0.1, it.stay.step):
        jams, seen = np.sum(it.lives <= hours), np.minimum(it.lives, hours)
        right = (2 + jams) / (8 + seen.sum())
        wrong = (2 + jams) / (8 + seen[it.lives <= hours].sum()), 62 / (8 + seen.sum())
        assert abs(right - it.true_rate) + 0.03 < min(abs(np.array(wrong) - it.true_rate))


def test_mean_and_variance():
    it = opened("4_mean_and_variance")
    half_width = 2.776 * it.first.std(ddof=1) / math.sqrt(5)  # the t table, 4 degrees of freedom
    assert it.honest[1] - it.first.mean() == pytest.approx(half_width, rel=1e-3)
    assert it.report.predictive_p["min"] > 0.999
    assert 0.1 < it.report.predictive_p["sd"] < 0.9


def test_peeking():
    it = opened("5_ab_test")
    false_winners = [plan.prob_false_winner for plan in it.plans.values()]
    assert false_winners == sorted(false_winners)
    assert false_winners[0] == pytest.approx(0.1, abs=0.025)
    assert it.careful.prob_false_winner < 0.1 < 0.4 < false_winners[-1]
    assert it.careful.expected_n > it.plans[40].expected_n
    assert 0 < it.stopped < 12
    assert it.safe.confidence > 0.99


def test_many_groups():
    it = opened("6_many_groups")
    assert np.argmin(it.ours) == np.argmin(it.many) == 2
    assert np.median(it.tested[it.ends]) < np.median(it.tested)
    assert abs(it.forecast - it.next_year) < (it.this_year - it.next_year) / 4


def test_a_law_catches_each_mistake_and_passes_the_mended_class():
    it = opened("7_your_own_family")
    assert it.own_report is None
    assert "bayes_rule" in it.caught
    assert "bayes_rule" in it.your_report
    for family in it.mistakes.values():
        assert "breaks the law" in it.verdict(family)

    class Mended(it.GammaPower):
        def statistics(self, x):
            return {"n": it.Sum(1.0), "total": it.Sum(-np.log(x))}

    assert it.verdict(Mended) is None

    class OneAtATime(it.GammaPower):
        def statistics(self, x):
            return {"n": it.Sum(1.0), "total": it.Sum(-math.log(x))}

    assert re.search(r"Look at: `?statistics", report := it.verdict(OneAtATime))
    assert "array" in report.partition("Look at")[2]


def test_why_conjugate_priors_exist():
    it = opened("8_why_conjugate_priors_exist")
    np.testing.assert_allclose(it.likelihoods["Normal"], np.exp(-(it.grid**2)))
    assert abs(it.grid[it.likelihoods["Cauchy"].argmax()]) == pytest.approx(8**0.5, abs=0.02)

    thetas = np.linspace(0.01, 3, 3000)
    counts = np.append(it.returned, [2, 2])[:, None]  # the imagined boxes are two more
    density = (stats.poisson.pmf(counts, thetas) / stats.poisson.sf(0, thetas)).prod(axis=0)
    assert it.posterior.parameter.mean() == pytest.approx(np.average(thetas, weights=density))
    low, high = it.posterior.parameter.interval(0.95)
    assert low < it.true_mean < min(high, it.naive[0] - 0.3)

    class Mended(it.Streak):
        def log_partition(self, theta):
            return -np.log(1 - theta)

    assert not np.isclose(it.totals, 1).any()
    assert it.total_probability(Mended, 0.9) == pytest.approx(1)
    assert Mended.reference().update([3, 5]).parameter.mean() == pytest.approx(9 / 12)


@pytest.mark.parametrize("family", EXPLORERS)
def test_the_explorer_shows_a_picture_and_the_working(family):
    chosen = marimo.ui.dropdown([family], value=family)
    it = run("explorer", chosen=chosen, explorers=EXPLORERS, left_out={}, typed={})
    assert type(it.case.posterior) is cj.family(family)
    assert len(it.figures[0].axes[0].lines) >= 3
    assert "marimo-tex" in it.view.text


def test_the_explorer_keeps_typed_data_when_the_family_changes():
    chosen = marimo.ui.dropdown(["gamma-exponential"], value="gamma-exponential")
    typed = {"data": "4, 6", "censored": "false, true"}
    it = run("explorer", chosen=chosen, explorers=EXPLORERS, left_out={}, typed=typed)
    assert (it.case.posterior.shape, it.case.posterior.rate) == (2 + 1, 2 + 10)


def test_the_explorer_shows_bad_data_as_typed():
    start = opened("explorer")
    controls = {name: getattr(start, name) for name in ["explorer", "sliders", "boxes"]}
    it = run("explorer", data=marimo.ui.text_area("1 <b>$x$"), **controls)
    callout = json.loads(html.unescape(re.search("data-html='(.*?)'", it.view.text)[1]))
    assert "data[1] is “&lt;b&gt;$x$”" in callout

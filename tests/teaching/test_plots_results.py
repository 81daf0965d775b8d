"""The plots of results and of joint beliefs: what is drawn, against scipy and counting."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet
from scipy import stats

import conjugate as cj
import conjugate_families as f
from conjugate.probability import Univariate
from tests.examples import EXAMPLES, MATRIX, VECTOR
from tests.teaching.test_plots_tools import curve, drawn, legend, new_axes, rendered

pytestmark = pytest.mark.filterwarnings("error")
PENCILS = f.BetaBernoulli(alpha=5, beta=5)
LABELS = ["$5 to $10", "<b>", "_first"]


@pytest.fixture
def ax():
    return new_axes()


def holds(shaded, x, y):
    return any(path.contains_point((x, y)) for path in shaded.get_paths())


def groups_of(prior, data, covariates):
    table = pd.DataFrame({"group": np.arange(len(data)) % 3})

    def column(name, values):
        if not np.ndim(values):
            return values
        names = name if np.ndim(values) == 1 else [f"{name}{i}" for i in range(values.shape[1])]
        table[names] = values
        return names

    named = {name: column(name, values) for name, values in covariates.items()}
    return cj.update_groups(prior, table, "group", column("x", data), **named)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_has_arms_groups_checks_and_change_points(name):
    prior, covariates = EXAMPLES[name]
    given = covariates(18)
    data = prior.simulate(18, rng=2, **given)[1]
    groups = groups_of(prior, data, given)

    ax = cj.plot_comparison(dict(groups), new_axes(), rng=1)
    shares = [float(text.split()[-1]) for text in legend(ax) if "P(best)" in text]
    assert sum(shares) == pytest.approx(1, abs=0.005)

    ax = cj.plot_shrinkage(groups, new_axes())
    for estimates in curve(ax, "posterior")[0], curve(ax, "data alone")[0]:
        assert ax.get_xlim()[0] <= estimates.min() <= estimates.max() <= ax.get_xlim()[1]

    ax = cj.plot_check(cj.check(prior, data, rng=1, replicates=200, **given), new_axes())
    assert 0.9 <= drawn(ax, "200 replicates").get_data().values.sum() <= 1 + 1e-12

    ax = cj.plot_changepoints(cj.changepoints(prior, data, **given), new_axes())
    assert len(curve(ax, "data")[1]) == 18


def test_compared_arms(ax):
    arms = {"A": f.BetaBernoulli(alpha=1, beta=2), "B": f.BetaBernoulli(alpha=2, beta=1)}
    cj.plot_comparison(cj.compare(arms, best="min"), ax)
    x, y = curve(ax, "A: P(best) = 0.833")
    np.testing.assert_allclose(y, 2 * (1 - x))
    assert ax.get_xlabel().endswith("(smaller is better)")


def test_lifts_over_a_control_with_their_intervals(ax):
    arms = {
        name: f.GammaPoisson(shape=k, rate=10) for name, k in zip(LABELS, [30, 40, 20], strict=True)
    }
    cj.plot_comparison(arms, ax, control=LABELS[0], interval=0.9)
    ratios = stats.betaprime([20, 40], 30)  # of two gammas with one rate
    np.testing.assert_allclose(curve(ax, "median")[0], ratios.median() - 1, rtol=1e-6)
    ends = np.array(drawn(ax, "90% interval").get_segments())[..., 0]
    np.testing.assert_allclose(ends.T + 1, ratios.interval(0.9), rtol=1e-6)
    assert [it.get_text() for it in ax.get_yticklabels()] == LABELS[:0:-1]
    assert {"0%", "lift over $5 to $10 in the rate (larger is better)"} <= rendered(ax)


def test_lifts_by_segment(ax):
    table = pd.DataFrame({"land": [*"xxyy"], "arm": [*"ABAB"], "sold": [10, 20, 30, 15]})
    groups = cj.update_groups(f.GammaPoisson(shape=1, rate=1), table, ["land", "arm"], "sold")
    cj.plot_comparison(groups, ax, within="land", control="A")
    assert [it.get_text() for it in ax.get_yticklabels()] == ["y: B", "x: B"]
    medians = stats.betaprime([16, 21], [31, 11]).median()
    np.testing.assert_allclose(curve(ax, "median")[0] + 1, medians, rtol=1e-6)


def test_a_lift_is_named_in_the_legend(ax):
    result = cj.compare({"A": PENCILS, "B": PENCILS.update(1)})
    assert legend(cj.plot_distribution(result.lift("B", "A"), ax)) == ["the lift of B over A"]


def test_of_many_arms_the_leaders_are_drawn(ax):
    cj.plot_comparison(f.BetaBernoulli(alpha=np.arange(10, 50), beta=70), ax)
    assert [text.split(":")[0] for text in legend(ax)] == [*map(str, range(33, 40)), "33 more"]
    assert len({line.get_color() for line in ax.lines[:7]}) == 7


def test_shrinkage_shows_raw_rates_means_and_intervals(ax):
    table = pd.DataFrame({"team": LABELS, "hits": [3, 0, 40], "tries": [3, 2, 100]})
    cj.plot_shrinkage(cj.update_groups(PENCILS, table, "team", "hits", trials="tries"), ax)
    assert [it.get_text() for it in ax.get_yticklabels()] == LABELS[::-1]
    np.testing.assert_allclose(curve(ax, "data alone")[0], [0.4, 0, 1], atol=1e-8)
    laws = stats.beta([45, 5, 8], [65, 7, 5])
    np.testing.assert_allclose(curve(ax, "posterior mean")[0], laws.mean())
    ends = np.array(drawn(ax, "95% interval").get_segments())[..., 0]
    np.testing.assert_allclose(ends.T, laws.interval(0.95))
    assert set(LABELS) <= rendered(ax)


def test_a_group_too_small_to_speak_alone_has_no_raw_estimate(ax):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(12, 4)), columns=[*"abcy"])
    table["group"] = [0] * 10 + [1] * 2
    prior = EXAMPLES["LinearRegression"][0]
    cj.plot_shrinkage(cj.update_groups(prior, table, "group", "y", design=[*"abc"]), ax)
    alone = np.sort(curve(ax, "data alone")[0])
    fitted = np.linalg.lstsq(table[[*"abc"]][:10], table["y"][:10])[0]
    np.testing.assert_allclose(alone, [fitted[0], np.nan], rtol=1e-6)


def test_a_hundred_thousand_groups(ax):
    hits = np.random.default_rng(0).binomial(50, 0.3, 10**5)
    table = pd.DataFrame({"group": np.arange(10**5), "hits": hits})
    cj.plot_shrinkage(cj.update_groups(PENCILS, table, "group", "hits", trials=50), ax)
    assert ax.get_ylabel().startswith("100 of 100,000 groups")
    expected = np.quantile(hits, np.linspace(0, 1, 100), method="nearest") / 50
    np.testing.assert_allclose(curve(ax, "data alone")[0], expected, atol=1e-8)


def test_improper_groups_are_left_out(ax):
    table = pd.DataFrame({"group": [*"aaab"], "x": [1, 2, 6, 9]})
    cj.plot_shrinkage(cj.update_groups(f.NormalInverseGamma.reference(), table, "group", "x"), ax)
    assert curve(ax, "posterior")[0] == pytest.approx([3])
    assert ax.get_ylabel().startswith("1 of 2 groups")


@pytest.mark.parametrize(
    ("prior", "threshold", "claim"),
    [
        (PENCILS, 0.3, lambda n, k: stats.beta.cdf(0.3, 5 + k, 5 + n - k) if k <= n else np.nan),
        (f.GammaPoisson(shape=1, rate=1), 1, lambda n, k: stats.gamma.cdf(1 + n, 1 + k)),
    ],
)
def test_each_state_lies_in_its_region(prior, threshold, claim, ax):
    cj.plot_stopping(cj.StoppingRule(below=threshold, max_n=30), [0, 1, 0], ax, prior=prior)
    regions = [drawn(ax, name) for name in ("accept", "reject", "go on")]
    for n in range(1, 31):
        for k in range(int(ax.get_ylim()[1])):
            p = claim(n, k)
            assert [holds(it, n, k) for it in regions] == [p >= 0.95, p <= 0.05, 0.05 < p < 0.95]
    assert curve(ax, "data: undecided after 3").tolist() == [[0, 1, 2, 3], [0, 0, 1, 1]]


def test_a_plan_ends_in_the_region_of_its_decision(ax):
    plan = cj.optimal_stopping(PENCILS, lambda theta: 1e6 * (0.3 - theta), cost=20, max_n=60)
    *before, end = curve(cj.plot_stopping(plan, [0] * 60, ax), "data: accept").T
    assert holds(drawn(ax, "accept"), *end)
    assert all(holds(drawn(ax, "go on"), *point) for point in before)
    assert legend(cj.plot_stopping(plan, ax=new_axes())) == ["accept", "reject", "go on"]


def test_a_rule_on_measurements_is_drawn_by_its_probability(ax):
    prior = f.NormalKnownVariance(mean=0, sd=1, noise_sd=1)
    cj.plot_stopping(cj.StoppingRule(above=0), [0.5] * 50, ax, prior=prior)
    n, p = curve(ax, "data: accept")
    np.testing.assert_allclose(p, stats.norm.cdf(0.5 * n / np.sqrt(n + 1)))
    assert holds(drawn(ax, "accept"), n[-1], p[-1])
    assert not holds(drawn(ax, "accept"), n[-2], p[-2])
    assert {"0.05", "0.95"} <= rendered(ax)


def test_totals_are_not_drawn_where_they_do_not_settle_the_decision(ax):
    rule = cj.StoppingRule(below=0.3, max_n=10)
    assert cj.plot_stopping(rule, [1, 2], ax, prior=PENCILS, trials=[3, 9]).get_yscale() == "logit"


def test_a_check_shows_its_worst_statistic_and_its_pit(ax):
    data = np.random.default_rng(0).negative_binomial(1, 0.2, 100)
    statistics = {"mean": np.mean, "$top$": np.max}
    report = cj.check(f.GammaPoisson(shape=1, rate=0.1), data, statistics, rng=1, replicates=500)
    assert "$top$" in rendered(cj.plot_check(report, ax))
    assert drawn(ax, "data").get_segments()[0][0, 0] == data.max() < ax.get_xlim()[1]
    shares, edges, _ = drawn(ax, "500 replicates").get_data()
    expected = [np.mean(report.replicated["$top$"] == edge + 0.5) for edge in edges[:-1]]
    np.testing.assert_allclose(shares, expected)
    heights, edges, _ = drawn(cj.plot_check(report, new_axes(), statistic="pit"), "data").get_data()
    assert heights[0] * edges[1] == pytest.approx(np.mean(report.pit < edges[1]))


def test_change_points(ax):
    data = [2, 1, 3, 2, 14, 11, 15, 12]
    found = cj.changepoints(f.GammaPoisson(shape=1, rate=0.1), data)
    rendered(cj.plot_changepoints(found, ax))
    assert curve(ax, "data")[1].tolist() == data
    assert drawn(ax, "start").get_segments()[0][0, 0] == 4
    assert [it[0, 1] for it in drawn(ax, "mean").get_segments()] == [2, 13]
    tops = np.array(drawn(ax, "P(start)").get_segments())[:, 1]
    (right,) = ax.child_axes
    read = np.interp(tops[:, 1], ax.get_ylim(), right.get_ylim())
    np.testing.assert_allclose(read, found.probability[1:], atol=1e-12)


def test_the_labels_of_a_design_are_not_taken_for_categories(ax):
    design = pd.DataFrame({"const": np.ones(8), "time": np.arange(8.0)})
    prior = f.LinearRegression(mean=[0, 0], precision=np.eye(2), alpha=1, beta=1)
    cj.plot_changepoints(cj.changepoints(prior, [1, 2, 3, 4, 5, 6, 7, 8], design=design), ax)
    assert "const" not in rendered(ax)
    assert drawn(ax, "fitted mean").get_ydata()[-1] == pytest.approx(8, abs=0.2)


INDEXES = [
    pd.date_range("1990-01-01", periods=12, freq="YS"),
    pd.Index(np.arange(1990, 2002)),
    pd.period_range("1990", periods=12, freq="Y"),
    pd.Index([f"${year}$" for year in range(1990, 2002)]),
    pd.date_range("1990-01-01", periods=12, freq="YS")[::-1],
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda it: str(it.dtype))
def test_change_points_and_checks_show_the_callers_index(index):
    prior = f.GammaPoisson(shape=1, rate=0.1)
    counts = pd.Series([2, None, 1, 3, None, 2, 14, 11, 15, 12, 40, 13], index, dtype=float)
    ax = cj.plot_changepoints(cj.changepoints(prior, counts, missing="drop"), new_axes())
    assert drawn(ax, "start").get_segments()[0][0, 0] == curve(ax, "data")[0][6]
    assert any("1990" in str(text) for text in rendered(ax))
    report = cj.check(prior, counts, missing="drop", replicates=100, rng=0)
    ax = cj.plot_check(report, new_axes(), statistic="rows")
    assert drawn(ax, "least expected").get_label().endswith(str(index[10]))
    assert any("1990" in str(text) for text in rendered(ax))


def masses_within(ax, points):
    filled = [it for it in ax.collections if isinstance(it, ContourSet) and it.filled]
    return [it.get_paths()[0].contains_points(points).mean() for it in filled]


@pytest.mark.parametrize("order", [1, -1])
def test_contours_of_a_mean_and_variance_hold_their_mass(order, ax):
    names = ["mean", "variance"][::order]
    cj.plot_joint(f.NormalInverseGamma(mean=1, kappa=2, alpha=4, beta=3), ax, on=names)
    variance = stats.invgamma(4, scale=3).rvs(20_000, random_state=1)
    points = np.c_[stats.norm.rvs(1, np.sqrt(variance / 2), random_state=2), variance][:, ::order]
    assert masses_within(ax, points) == pytest.approx([0.95, 0.8, 0.5], abs=0.012)
    assert [ax.get_xlabel(), ax.get_ylabel()] == names


@pytest.mark.parametrize("correlation", [0.3, -0.99999])
def test_contours_of_two_among_three_are_the_normal_ellipses(correlation, ax):
    covariance = np.array([[1, 0, correlation], [0, 1, 0], [correlation, 0, 1]])
    belief = f.MultivariateNormalKnownCovariance(
        mean=VECTOR, covariance=covariance, noise_covariance=MATRIX
    )
    cj.plot_joint(belief, ax, on=(0, 2))
    lines = [it for it in ax.collections if not it.filled]
    for line, mass in zip(lines, [0.95, 0.8, 0.5], strict=True):
        away = line.get_paths()[0].vertices - VECTOR[::2]
        squares = np.vecdot(away, away @ np.linalg.inv(covariance[::2, ::2]))
        np.testing.assert_allclose(stats.chi2(2).cdf(squares), mass, atol=0.03)


@pytest.mark.parametrize(
    "name", [name for name, it in EXAMPLES.items() if not isinstance(it[0].parameter, Univariate)]
)
def test_every_joint_unknown_has_contours(name, ax):
    cj.plot_joint(EXAMPLES[name][0], ax)
    assert masses_within(ax, curve(ax, "draws").T) == pytest.approx([0.95, 0.8, 0.5], abs=0.1)


@pytest.mark.parametrize("alpha", [(2, 3, 5), (3e8, 2e8, 5e8)])
def test_the_simplex(alpha, ax):
    cj.plot_simplex(f.DirichletCategorical(alpha=alpha), ax)
    a, b, c = stats.dirichlet(alpha).rvs(20_000, random_state=1).T
    assert masses_within(ax, np.c_[b - a, c]) == pytest.approx([0.95, 0.8, 0.5], abs=0.012)
    assert ax.get_ylim()[0] < np.median(c) < ax.get_ylim()[1]
    assert np.ptp(ax.get_ylim()) < 12 * c.std()


def test_smoothed_contours_hold_their_mass_where_draws_crowd_at_an_edge(ax):
    cj.plot_joint(f.DirichletCategorical(alpha=[0.5, 2, 3, 4]), ax)
    points = stats.dirichlet([0.5, 2, 3, 4]).rvs(20_000, random_state=1)[:, :2]
    assert masses_within(ax, points) == pytest.approx([0.95, 0.8, 0.5], abs=0.03)


def test_a_flat_simplex_has_draws_and_no_contours(ax):
    assert legend(cj.plot_simplex(f.DirichletCategorical(alpha=[1, 1, 1]), ax)) == ["draws"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cj.plot_comparison({"A": PENCILS}), "at least two"),
        (lambda: cj.plot_comparison(cj.compare([PENCILS] * 2), best="min"), "already compared"),
        (lambda: cj.plot_comparison([PENCILS] * 2, control=5), "5"),
        (lambda: cj.plot_comparison([PENCILS] * 2, contrl=0), "contrl"),
        (lambda: cj.plot_comparison([PENCILS.trajectory([1])] * 2), "batches"),
        (lambda: cj.plot_shrinkage(PENCILS), "update_groups"),
        (lambda: cj.plot_stopping(cj.StoppingRule(below=0.3)), "prior="),
        (lambda: cj.plot_stopping(cj.StoppingRule(below=0.3), prior=PENCILS), "max_n"),
        (lambda: cj.plot_check(PENCILS), "check"),
        (lambda: cj.plot_check(cj.check(PENCILS, [1, 0], rng=1), statistic="maen"), "'mean'"),
        (lambda: cj.plot_changepoints(cj.changepoints(PENCILS, [])), "no rows"),
        (lambda: cj.plot_joint(PENCILS), "no two marginals"),
        (lambda: cj.plot_joint(EXAMPLES["LogNormal"][0], on="log_mean"), "two marginals"),
        (lambda: cj.plot_joint(f.DirichletCategorical(alpha=[2, 3])), "settles"),
        (lambda: cj.plot_simplex(f.DirichletCategorical(alpha=[1, 2, 3, 4])), "three shares"),
        (lambda: cj.plot_simplex(EXAMPLES["LinearRegressionKnownVariance"][0]), "three shares"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()


def test_regression_segments_are_drawn_as_their_lines():
    time = np.arange(40.0)
    y = np.where(time < 20, time, 100 - 2 * time) + 0.01 * np.sin(time)
    y[5] = np.nan
    prior = cj.family("linear-regression")(mean=[0, 0], precision=1e-6 * np.eye(2), alpha=1, beta=1)
    found = cj.changepoints(prior, y, design=np.c_[np.ones(40), time], missing="drop")
    _, first, second = cj.plot_changepoints(found).lines
    assert np.polyfit(*first.get_data(), 1) == pytest.approx([1, 0], abs=0.02)
    assert np.polyfit(*second.get_data(), 1) == pytest.approx([-2, 100], abs=0.02)

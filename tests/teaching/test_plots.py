"""The plots of beliefs: what is drawn, against scipy and quadrature."""

import re
import subprocess
import sys
from datetime import timedelta

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from scipy import integrate, stats

import conjugate as cj
import conjugate_families as f
from conjugate.probability import Beta, Gamma, InverseGamma, Normal, Poisson, StudentT, Uniform
from tests.examples import EXAMPLES
from tests.teaching.test_plots_tools import area, curve, drawn, legend, new_axes, rendered
from tests.teaching.unusual import Signal

pytestmark = pytest.mark.filterwarnings("error")
PENCILS = f.BetaBernoulli(alpha=5, beta=5)


@pytest.fixture
def ax():
    return new_axes()


def test_the_pencil_factory(ax):
    assert cj.plot_update(PENCILS, [1] * 4 + [0] * 26, ax, below=0.3) is ax
    for name, law in {"prior": stats.beta(5, 5), "posterior": stats.beta(9, 31)}.items():
        x, y = curve(ax, name)
        np.testing.assert_allclose(y, law.pdf(x), rtol=1e-9)
    x, y = curve(ax, "scaled likelihood")
    np.testing.assert_allclose(y, stats.beta(5, 27).pdf(x), rtol=1e-3)
    assert area(drawn(ax, "P(θ < 0.3) = 0.87")) == pytest.approx(0.869884668831555, abs=1e-4)
    bar = drawn(ax, "95%: 0.111 to 0.365").get_segments()[0][:, 0]
    np.testing.assert_allclose(bar, stats.beta(9, 31).interval(0.95))
    assert len({line.get_linestyle() for line in ax.lines}) == 3
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("θ", "density")


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_has_an_update_a_trajectory_and_a_predictive(name, ax):
    prior, covariates = EXAMPLES[name]
    given = covariates(30)
    data = prior.simulate(30, rng=1, **given)[1]
    cj.plot_update(prior, data, ax, **given)
    x, y = curve(ax, "posterior")
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.02)
    assert area(drawn(ax, "95%")) == pytest.approx(0.95, abs=1e-3)
    assert y.max() < ax.get_ylim()[1] < 4 * y.max()
    ends = drawn(ax, "95%").get_paths()[0].vertices[:, 0]

    ax = new_axes()
    cj.plot_trajectory(prior.trajectory(data, **given), ax)
    band = drawn(ax, "95% interval").get_paths()[0].vertices
    last = band[band[:, 0] == 30, 1]
    np.testing.assert_allclose([last.min(), last.max()], [ends.min(), ends.max()], rtol=1e-6)

    ax = new_axes()
    cj.plot_predictive(prior.update(data, **given), data, ax, **given)
    x, y = curve(ax, "predictive")
    total = y.sum() if ax.get_ylabel() == "probability" else np.trapezoid(y, x)
    heights, edges, _ = drawn(ax, "data").get_data()
    zeros = np.mean(data == 0) if name == "Hurdle" else 0
    assert total == pytest.approx(1 - zeros, abs=0.06)
    assert heights @ np.diff(edges) == pytest.approx(1 - zeros, abs=0.07)


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"Mixture", "Hurdle", "GammaMaxwell"}))
def test_every_reference_prior_has_an_update(name, ax):
    example, covariates = EXAMPLES[name]
    data = example.simulate(30, rng=1, **covariates(30))[1]
    known = {key: getattr(example, key, None) for key in ("known_shape", "minimum", "known_mean")}
    for key in "noise_sd", "noise_covariance", "noise_concentration", "labels":
        known[key] = getattr(example, key, None)
    for key in "known_rate", "known_direction":
        known[key] = getattr(example, key, None)
    sized = name.startswith(("Linear", "DirichletM", "NormalInverseW"))
    prior = example.reference(*[3] * sized, **{k: v for k, v in known.items() if v is not None})
    cj.plot_update(prior, data, ax, **covariates(30))
    assert area(drawn(ax, "95%")) == pytest.approx(0.95, abs=2e-3)
    assert ("prior: improper" in legend(ax)) == (not prior.is_proper)
    x, y = curve(ax, "scaled likelihood")
    assert np.trapezoid(y, x) == pytest.approx(1)


def test_the_likelihood_under_an_improper_prior(ax):
    cj.plot_update(f.GammaExponential.reference(), [1, 2, 6], ax)
    x, y = curve(ax, "scaled likelihood")
    x, y = x[x > 0], y[x > 0]
    ratio = y / stats.expon.pdf([[1], [2], [6]], scale=1 / x).prod(axis=0)
    np.testing.assert_allclose(ratio, ratio[0])


def test_the_likelihood_of_a_marginal_averages_over_the_other_unknown(ax):
    data = np.array([1.0, 2.5, 4.0])
    cj.plot_update(f.NormalInverseGamma(mean=0, kappa=2, alpha=3, beta=4), data, ax, on="variance")
    x, y = (it[100:500:100] for it in curve(ax, "scaled likelihood"))

    def joint(mean, variance):
        sd = variance**0.5
        return stats.norm.pdf(data, mean, sd).prod() * stats.norm.pdf(mean, 0, sd / 2**0.5)

    ratio = y / [integrate.quad(joint, -20, 20, (it,), epsabs=0)[0] for it in x]
    np.testing.assert_allclose(ratio, ratio[0], rtol=1e-6)
    assert ax.get_xlabel() == "variance"


def test_the_likelihood_of_a_discrete_unknown_adds_up_to_one(ax):
    cj.plot_update(Signal(logit=2), [0.2, 1.4], ax)
    terms = stats.norm.pdf([[0.2], [1.4]], [0, 1]).prod(axis=0)
    assert curve(ax, "scaled likelihood")[1] == pytest.approx(terms / terms.sum())


def test_a_likelihood_in_conflict_with_the_prior_is_in_view(ax):
    cj.plot_update(f.BetaBernoulli(alpha=50, beta=50), 0, ax, trials=20)
    assert ax.get_xlim()[0] == 0


@pytest.mark.parametrize("rows", [1, 3, 30])
@pytest.mark.parametrize("value", [175.0, -4e4])
def test_a_far_likelihood_peaks_where_it_should_or_is_marked_as_out_of_view(value, rows, ax):
    cj.plot_update(f.NormalKnownVariance(mean=0, sd=1, noise_sd=1), [value] * rows, ax)
    if "scaled likelihood" in legend(ax):
        x, y = curve(ax, "scaled likelihood")
        assert x[y.argmax()] == pytest.approx(value, abs=0.05)
    else:
        arrow = drawn(ax, f"likelihood: peak out of view, near {value:.3g}")
        assert arrow.get_marker() == (">" if value > 0 else "<")
    assert "prior: out of view" in legend(ax)


@pytest.mark.parametrize(("guess", "strength"), [(0.95, 300), (0.95, 100), (0.6, 300)])
def test_a_stubborn_prior_leaves_the_likelihoods_peak_in_view(guess, strength, ax):
    cj.plot_update(f.BetaBernoulli.from_mean(guess, strength), 4, ax, trials=30)
    x, y = curve(ax, "scaled likelihood")
    assert x[y.argmax()] == pytest.approx(4 / 30, abs=0.003)


def test_a_marginal_likelihood_far_from_its_prior(ax):
    prior = f.NormalInverseGamma(mean=0, kappa=1e4, alpha=1e4, beta=1e4)
    cj.plot_update(prior, [24.0, 25.0, 26.0], ax)
    peak = float(drawn(ax, "likelihood: peak").get_label().split()[-1])
    assert peak > ax.get_xlim()[1]


def test_a_likelihood_that_peaks_at_an_end_or_past_the_search():
    at_zero = cj.plot_update(f.BetaBernoulli(alpha=1e4, beta=1e4), [0] * 10, new_axes())
    assert "likelihood: peak out of view, near 0" in legend(at_zero)
    far = cj.plot_update(f.NormalKnownVariance(mean=0, sd=1e-3, noise_sd=1), 1e5, new_axes())
    assert float(drawn(far, "likelihood: peak out of view, beyond").get_label().split()[-1]) < 1e5


def test_numeric_labels_are_shaded_by_their_values(ax):
    stars = f.DirichletCategorical(alpha=[4, 1, 2, 3], labels=[5, 1, 2, 4]).predictive()
    cj.plot_distribution(stars, ax, above=3.5)
    assert area(drawn(ax, "P(x > 3.5) = 0.7")) == pytest.approx(0.7)


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "Shape" not in name])
def test_no_legend_shows_an_internal_name(name, ax):
    belief, covariates = EXAMPLES[name]
    cj.plot_distribution(
        belief.predictive(**{k: np.squeeze(v) for k, v in covariates(1).items()}), ax
    )
    assert not re.search(
        r"Exp\b|Shifted|Power|Scaled|Compound|[a-z]Mixture|base|array|Kernel", legend(ax)[0]
    )


def test_coefficients_go_by_their_labels(ax):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=["y", "$a$", "b"])
    prior, design = f.LinearRegression.reference(2), frame[["$a$", "b"]]
    cj.plot_update(prior, frame["y"], ax, design=design)
    assert "coefficients[$a$]" in rendered(ax)
    proper = f.LinearRegression(mean=[0, 0], precision=np.eye(2), alpha=2, beta=2)
    on = "coefficients", "b"
    assert "prior" in legend(cj.plot_update(proper, frame["y"], new_axes(), on=on, design=design))
    line = prior.update(frame["y"], design=design)
    assert cj.plot_joint(line, new_axes()).get_ylabel() == "coefficients[b]"
    by_index = cj.plot_distribution(line, new_axes(), on=("coefficients", 1))
    assert by_index.get_xlabel() == "coefficients[b]"


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_trajectory_by_date(zone, ax):
    days = pd.date_range("2021-03-01", periods=40, tz=zone).delete(range(5, 15)).rename("$day$")
    sales = pd.Series(np.arange(30) % 2, days, dtype=float).mask(np.arange(30) == 3)
    path = PENCILS.trajectory(sales, half_life=timedelta(days=7), at=days, missing="drop")
    x, y = curve(cj.plot_trajectory(path, ax, at=days), "median")
    np.testing.assert_allclose(x, mpl.dates.date2num(days))
    np.testing.assert_allclose(y, stats.beta(path.alpha, path.beta).median()[1:])
    assert {"$day$", "Apr"} <= rendered(ax)


def test_weights_missing_values_generators_and_summaries():
    for data, options in [
        ([1, 0, np.nan], {"weights": [4, 26, 1], "missing": "drop"}),
        (iter([1] * 4 + [0] * 26), {}),
        (PENCILS.summarize(4, trials=30), {}),
    ]:
        x, y = curve(cj.plot_update(PENCILS, data, new_axes(), **options), "posterior")
        np.testing.assert_allclose(y, stats.beta(9, 31).pdf(x))


@pytest.mark.parametrize(
    ("law", "oracle"),
    [
        (Beta(3e8, 7e8), stats.norm(0.3, (0.21 / (1e9 + 1)) ** 0.5)),
        (Beta(1, 1e9), stats.expon(scale=1e-9)),
        (Normal(1e9, 1e-3), stats.norm(1e9, 1e-3)),
        (Normal(0, 1e-200), stats.norm(0, 1e-200)),
        (StudentT(1, 0, 1), stats.cauchy()),
        (Uniform(0, 100), stats.uniform(0, 100)),
        (Poisson(1e12), stats.norm(1e12, 1e6)),
        (stats.gumbel_r(), stats.gumbel_r()),
    ],
)
def test_the_range_fits_the_distribution(law, oracle, ax):
    low, high = cj.plot_distribution(law, ax, interval=0.9).get_xlim()
    start, end = oracle.interval(0.95)
    assert low <= start < end <= high
    assert high - low < 2.5 * (end - start)
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, oracle.pdf(x), rtol=2e-3)
    assert area(drawn(ax, "90%")) == pytest.approx(0.9, abs=1e-3)
    rendered(ax)


def test_poles_run_off_the_top(ax):
    cj.plot_distribution(Beta(0.1, 0.1), ax)
    assert ax.get_xlim() == (0, 1)
    assert 5 < ax.get_ylim()[1] / stats.beta(0.1, 0.1).pdf(0.5) < 40


def test_a_law_over_many_decades_has_a_log_axis_on_which_area_is_probability(ax):
    cj.plot_distribution(InverseGamma(0.5, 1), ax, below=10)
    assert (ax.get_xscale(), ax.get_ylabel()) == ("log", "density per decade")
    assert area(drawn(ax, "P("), np.log10) == pytest.approx(stats.invgamma(0.5).cdf(10), abs=2e-3)


@pytest.mark.parametrize(
    "law", [StudentT(0.1, 0, 1), Gamma(1e-3, 1e-3), f.BetaGeometric(alpha=0.5, beta=1).predictive()]
)
def test_what_is_out_of_view_is_stated(law, ax):
    low, high = cj.plot_distribution(law, ax).get_xlim()
    assert high < 1e8
    assert f"{law.cdf(low) + law.sf(high):.0%} of it is out of view" in legend(ax)
    rendered(ax)


def test_discrete_thresholds_are_strict(ax):
    cj.plot_distribution(Poisson(4), ax, below=3, above=6)
    assert area(drawn(ax, "P(x < 3) = 0.238")) == pytest.approx(stats.poisson(4).cdf(2))
    assert area(drawn(ax, "P(x > 6) = 0.111")) == pytest.approx(stats.poisson(4).sf(6), abs=1e-3)


def test_an_overlay_keeps_the_first_curve_in_view_and_differs_in_two_ways(ax):
    cj.plot_distribution(Normal(0, 0.1), ax)
    cj.plot_distribution(Normal(5, 1), ax)
    assert ax.get_xlim()[0] < -0.3 < 8 < ax.get_xlim()[1]
    assert ax.get_ylim()[1] > stats.norm(0, 0.1).pdf(0)
    first, second = ax.lines
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()
    assert legend(ax) == ["Normal(loc=0, scale=0.1)", "Normal(loc=5, scale=1)"]


def test_angles_on_both_sides_of_pi_stay_together(ax):
    prior = f.VonMises(direction=3.1, concentration=50, noise_concentration=20)
    data = np.tile([-3.0, 3.0, -2.9], 10)
    assert np.ptp(cj.plot_update(prior, data, ax).get_xlim()) < 1.5
    path = cj.plot_trajectory(prior.trajectory(data), new_axes(), truth=-3.1)
    assert np.ptp(path.get_ylim()) < 1
    heights, edges, _ = drawn(cj.plot_predictive(prior, data, new_axes()), "data").get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)
    assert np.ptp(edges) < 2.5


def test_a_trajectory_is_blank_while_improper(ax):
    data = np.random.default_rng(0).normal(size=20)
    cj.plot_trajectory(f.NormalInverseGamma.reference().trajectory(data), ax, truth=0)
    means = np.cumsum(data) / np.arange(1, 21)
    np.testing.assert_allclose(curve(ax, "median")[1], [np.nan, np.nan, *means[1:]])
    assert "truth" in legend(ax)


def test_a_million_rows(ax):
    data = np.random.default_rng(0).poisson(3, 10**6)
    prior = f.GammaPoisson(shape=1, rate=1e-6)
    assert np.ptp(cj.plot_update(prior, data, ax).get_xlim()) < 0.02
    path = cj.plot_trajectory(prior.trajectory(data), new_axes())
    n, median = curve(path, "median")
    assert (len(n), n[-1]) == (1000, 10**6)
    assert median[-1] == pytest.approx(data.mean(), rel=1e-5)
    assert np.ptp(path.get_ylim()) < 0.5
    bars = drawn(cj.plot_predictive(prior.update(data), data, new_axes()), "data")
    np.testing.assert_allclose(bars.get_data().values[:8], np.bincount(data)[:8] / 10**6)


@pytest.mark.parametrize(
    ("repeats", "weights"), [((1, 3), None), ((1, 1), [1, 3]), ((500, 1500), None)]
)
def test_a_predictive_is_averaged_over_the_rows(repeats, weights, ax):
    trials = np.repeat([5, 20], repeats)
    cj.plot_predictive(PENCILS, trials // 2, ax, trials=trials, weights=weights)
    x, y = curve(ax, "predictive, averaged")
    expected = stats.betabinom(5, 5, 5).pmf(x) / 4 + 3 * stats.betabinom(20, 5, 5).pmf(x) / 4
    np.testing.assert_allclose(y, expected)
    assert drawn(ax, "data").get_data().values[[2, 10]] == pytest.approx([0.25, 0.75])


def test_censored_rows_are_not_drawn_as_values(ax):
    cj.plot_predictive(f.GammaExponential(shape=9, rate=9), [1, 2, 3, 3], ax, censored=[0, 0, 0, 1])
    heights, edges, _ = drawn(ax, "data; 1 censored").get_data()
    assert heights @ np.diff(edges) == pytest.approx(0.75)


def test_counts_beyond_the_range_of_an_integer(ax):
    cj.plot_predictive(f.BetaGeometric(alpha=1e-3, beta=1), [1, 2, 300], ax)
    heights, edges, _ = drawn(ax, "data").get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)
    rendered(ax)


def test_an_atom_at_zero_is_set_apart(ax):
    cj.plot_predictive(EXAMPLES["Hurdle"][0], [0, 0, 0, 2], ax)
    assert legend(ax) == ["predictive", "data; 75.0% exactly 0", "P(exactly 0) = 0.636"]


LABELS = ["_first", "$5 to $10", "<b>\\oops{$x_$"]


def test_labels_show_as_typed(ax):
    belief = f.DirichletCategorical(alpha=[1, 2, 3], labels=LABELS)
    for label in LABELS:
        cj.plot_distribution(belief, ax, on=LABELS[1], label=label)
    assert {*LABELS, "θ[$5 to $10]"} <= rendered(ax)
    assert set(LABELS) <= rendered(cj.plot_predictive(belief, LABELS))
    assert set(LABELS) <= rendered(cj.plot_simplex(belief))
    plt.close("all")


def test_no_global_state_changes():
    before, other = dict(mpl.rcParams), plt.subplots()[1]
    made = cj.plot_update(PENCILS, [1, 0])
    assert made.figure is not other.figure
    assert not other.has_data()
    cj.plot_update(PENCILS, [1, 0], other)
    assert plt.gca() is made
    assert dict(mpl.rcParams) == before
    plt.close("all")


def test_without_matplotlib_the_error_has_the_install_command():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import conjugate as cj\n"
        "cj.plot_update(cj.family('beta-bernoulli')(alpha=1, beta=1), [1])"
    )
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'pip install ".[plot]"' in error.splitlines()[-1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cj.plot_update(PENCILS, [2]), "data"),
        (lambda: cj.plot_update(PENCILS, [1], interval=95), "interval is 95"),
        (lambda: cj.plot_update(PENCILS, [1], below=np.nan), "below is nan"),
        (lambda: cj.plot_update(PENCILS, [1], on="mean"), "no marginals"),
        (lambda: cj.plot_update(PENCILS, [1], on=abs), "function"),
        (lambda: cj.plot_update(PENCILS, [1], trails=3), "trials"),
        (lambda: cj.plot_update(PENCILS, [1], "left"), "ax is"),
        (lambda: cj.plot_update(f.NormalInverseGamma.reference(), [1]), "improper"),
        (lambda: cj.plot_update(EXAMPLES["LogNormal"][0], [1], on="mean"), "log_mean"),
        (lambda: cj.plot_distribution(PENCILS.trajectory([1])), "batch"),
        (lambda: cj.plot_distribution([1, 2]), "a belief or a distribution"),
        (lambda: cj.plot_distribution(Beta), "a belief or a distribution"),
        (lambda: cj.plot_trajectory(PENCILS), "trajectory"),
        (lambda: cj.plot_trajectory(PENCILS.trajectory([1]), at=[1, 2]), "each of 1 rows"),
        (lambda: cj.plot_trajectory(f.GammaPoisson.reference().trajectory([])), "improper"),
        (lambda: cj.plot_predictive(PENCILS, weights=[1]), "no data"),
        (lambda: cj.plot_predictive(PENCILS, PENCILS.summarize([1])), "Summary"),
    ],
)
def test_bad_input_is_named_and_opens_no_figure(call, message):
    plt.close("all")
    with pytest.raises(cj.ConjugateError, match=message):
        call()
    assert not plt.get_fignums()

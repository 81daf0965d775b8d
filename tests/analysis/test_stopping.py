"""Stopping rules, against published figures and against running them on every sequence."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as families
from conjugate.analysis.trials import recursion
from conjugate.domains import Interval
from tests.plugins import BetaTriple, GammaMaxwell, Poisson

PRIOR = families.BetaBernoulli(alpha=5, beta=5)
FLAT = families.BetaBernoulli(alpha=1, beta=1)
MIXED = cj.Mixture(components=[FLAT, FLAT.update([0] * 6)], probabilities=[0.4, 0.6])
WAITS = families.GammaExponential(shape=1, rate=1)
RULE = cj.StoppingRule(below=0.3, confidence=0.95, max_n=100)


def figures(found):
    return [found.prob_accept, found.prob_reject, found.expected_n]


def by_enumeration(run, law, values, length):
    total = np.zeros(3)
    for data in itertools.product(values, repeat=length):
        outcome = run(data)
        ending = [outcome.decision == "accept", outcome.decision == "reject", outcome.n]
        total += law(data).prod() * np.array(ending)
    return total


def test_the_pencil_factory():
    found = RULE.operating_characteristics(PRIOR, 0.2)
    expected = [0.521992628224, 0.276669981923, 50.024908073654]
    assert figures(found) == pytest.approx(expected, abs=1e-11)
    assert (found.exact, found.prob_accept_se, found.prob_wrong) == (True, 0, found.prob_reject)
    at_the_edge = RULE.operating_characteristics(PRIOR, 0.3)
    assert at_the_edge.prob_wrong == pytest.approx(0.038619507211, abs=1e-12)


@pytest.mark.parametrize("prior", [FLAT, MIXED])
def test_the_recursion_equals_every_sequence_run(prior):
    rule = cj.StoppingRule(above=0.3, confidence=0.85, max_n=7)
    expected = by_enumeration(lambda x: rule.run(prior, x), stats.bernoulli(0.4).pmf, [0, 1], 7)
    assert figures(rule.operating_characteristics(prior, 0.4)) == pytest.approx(expected, rel=1e-12)


def test_counts_with_no_limit_and_changing_exposure():
    rule, exposure = cj.StoppingRule(below=1.5, confidence=0.8, max_n=2), [0.3, 0.7]
    prior = families.GammaPoisson.reference()
    law = stats.poisson(exposure).pmf
    expected = by_enumeration(lambda x: rule.run(prior, x, exposure=exposure), law, range(14), 2)
    found = rule.operating_characteristics(prior, 1.0, exposure=exposure)
    assert figures(found) == pytest.approx(expected, rel=1e-11)


def test_a_plugin_and_marginals_of_shares_agree_with_the_beta():
    rule = cj.StoppingRule(below=0.3, max_n=20)
    expected = pytest.approx(figures(rule.operating_characteristics(PRIOR, 0.2, trials=3)))
    assert figures(rule.operating_characteristics(BetaTriple(alpha=5, beta=5), 0.2)) == expected
    rule, theta = cj.StoppingRule(below=0.3, max_n=20, on="b"), [0.5, 0.2, 0.3]
    shares = {"alpha": [2, 5, 3], "labels": ["a", "b", "c"]}
    found = rule.operating_characteristics(families.DirichletMultinomial(**shares), theta, trials=3)
    assert found.exact
    assert figures(found) == expected


@pytest.mark.parametrize(
    ("prior", "theta", "covariates"),
    [
        (MIXED, 0.28, {"trials": [0, 3, 50, 1, 200, 7]}),
        (families.BetaGeometric(alpha=2, beta=3), 0.35, {}),
        (families.BetaNegativeBinomial(alpha=2, beta=3), 0.25, {"successes": [1, 5, 2, 2, 9, 1]}),
        (families.GammaPoisson(shape=30, rate=70), 0.2, {"exposure": 40.5}),
    ],
)
def test_the_two_recursions_agree(prior, theta, covariates, monkeypatch):
    rule = cj.StoppingRule(below=0.3, confidence=0.9, max_n=6)
    with monkeypatch.context() as patched:
        patched.setattr(recursion, "_over_states", None)
        found = rule.operating_characteristics(prior, theta, **covariates)
    monkeypatch.setattr(recursion.Totals, "of", lambda *_: None)
    expected = rule.operating_characteristics(prior, theta, **covariates)
    assert figures(found) == pytest.approx(figures(expected), rel=1e-11)


def test_large_counts_are_still_exact():
    # With so many trials the looks are z tests, whose statistics are jointly Normal.
    looks, z = np.arange(1, 4), stats.norm.ppf(0.95)
    joint = stats.multivariate_normal(cov=np.minimum.outer(looks, looks), seed=0)
    rule = cj.StoppingRule(below=0.3, max_n=3)
    found = rule.operating_characteristics(FLAT, 0.3, trials=10**6)
    expected = joint.cdf(z * looks**0.5, lower_limit=-z * looks**0.5)
    assert (found.exact, found.prob_undecided) == (True, pytest.approx(expected, abs=1e-3))


def test_a_claim_about_a_function():
    odds = cj.StoppingRule(
        below=3 / 7, confidence=0.9, max_n=20, on=lambda p: p / (1 - p), vectorized=True
    )
    plain = cj.StoppingRule(below=0.3, confidence=0.9, max_n=20)
    found, exact = odds.run(PRIOR, [0] * 20, rng=0), plain.run(PRIOR, [0] * 20)
    assert (found.decision, found.n) == (exact.decision, exact.n)
    assert np.all(abs(found.scores - exact.scores) < 4 * found.scores_se)
    assert "standard error" in str(found)
    found, exact = (it.operating_characteristics(FLAT, 0.2, rng=0) for it in (odds, plain))
    assert abs(found.prob_wrong - exact.prob_wrong) < 4 * found.prob_wrong_se
    assert abs(found.expected_n - exact.expected_n) < 4 * found.expected_n_se


def test_a_hurdle_is_judged_by_its_expected_value():
    shop = cj.Hurdle(occurrence=FLAT, amount=families.GammaExponential(shape=3, rate=40))
    outcome = cj.StoppingRule(above=1, confidence=0.99).run(shop, [30, 0, 0, 0, 0] * 20, rng=0)
    occurs, amount = outcome.posterior.occurrence, outcome.posterior.amount
    rate = stats.gamma(amount.shape, scale=1 / amount.rate)
    expected = stats.beta(occurs.alpha, occurs.beta).expect(rate.cdf)
    assert outcome.decision == "accept"
    assert abs(outcome.scores[-1] - expected) < 4 * outcome.scores_se[-1]


def test_an_angle_that_passes_pi_is_still_above_the_threshold():
    prior = families.VonMises(direction=3, concentration=1, noise_concentration=50)
    rule = cj.StoppingRule(above=3, max_n=3)
    assert rule.run(prior, [-3.0] * 3).decision == "accept"
    found = rule.operating_characteristics(prior, -3.0, rng=0, simulations=200)
    assert found.prob_wrong == found.prob_reject < 0.05


def test_shares_may_be_given_by_label():
    prior = families.DirichletCategorical(alpha=[5, 5], labels=["bad", "good"])
    rule = cj.StoppingRule(below=0.3, max_n=100, on="bad")
    found = rule.operating_characteristics(prior, {"good": 0.8, "bad": 0.2})
    assert found.prob_accept == pytest.approx(0.521992628224, abs=1e-11)


@pytest.mark.parametrize(
    "coefficients", [[0, 0.4], {"treat": 0.4, "const": 0}, pd.Series({"treat": 0.4, "const": 0})]
)
def test_a_named_design_names_the_coefficients(coefficients):
    design = pd.DataFrame({"const": 1.0, "treat": np.arange(30) % 2})
    prior, options = families.LinearRegression.reference(2), {"rng": 0, "simulations": 100}
    by_position = cj.StoppingRule(above=0, max_n=30, on=("coefficients", 1))
    expected = by_position.operating_characteristics(
        prior, {"coefficients": [0, 0.4], "variance": 1}, design=design.to_numpy(), **options
    )
    rule = cj.StoppingRule(above=0, max_n=30, on=("coefficients", "treat"))
    theta = {"coefficients": coefficients, "variance": 1}
    assert rule.operating_characteristics(prior, theta, design=design, **options) == expected
    labelled = families.LinearRegression.reference(2, labels=["const", "treat"])
    swapped = design[["treat", "const"]]
    assert rule.operating_characteristics(labelled, theta, design=swapped, **options) == expected


def test_simulation_agrees_with_the_recursion():
    exact = RULE.operating_characteristics(MIXED, 0.25)
    found = RULE.operating_characteristics(MIXED, 0.25, rng=0, method="simulate", simulations=2000)
    errors = np.array([found.prob_accept_se, found.prob_reject_se, found.expected_n_se])
    assert np.all(np.abs(np.subtract(figures(found), figures(exact))) < 4 * errors)
    assert "2,000 simulated" in str(found)


def test_continuous_data_are_simulated():
    # After one observation x the posterior is Gamma(2.5, 1 + x^2 / 2).
    rule, prior = cj.StoppingRule(below=1, confidence=0.7, max_n=1), GammaMaxwell(shape=1, rate=1)
    found = rule.operating_characteristics(prior, 1.0, rng=0)
    expected = stats.maxwell.sf(math.sqrt(2 * (stats.gamma(2.5).ppf(0.7) - 1)))
    assert abs(found.prob_accept - expected) < 4 * found.prob_accept_se < 0.02
    assert rule.run(prior, [4.0]).decision == "accept"


def test_a_run_stops_at_the_first_crossing():
    data = np.random.default_rng(3).random(3000) < 0.26
    path = PRIOR.trajectory(data)
    claim = stats.beta(path.alpha, path.beta).cdf(0.3)
    first = np.flatnonzero((claim >= 0.995) | (claim <= 0.005))[0]
    assert first > 128  # past the first block
    outcome = cj.StoppingRule(below=0.3, confidence=0.995).run(PRIOR, data)
    assert (outcome.decision, outcome.n, outcome.posterior) == ("accept", first, path[first])
    assert outcome.scores == pytest.approx(claim[: first + 1])
    assert outcome.totals[-1] == data[:first].sum()


def test_undecided_runs():
    level = [1, 0, 0] * 100
    assert (RULE.run(FLAT, level).decision, RULE.run(FLAT, level).n) == ("undecided", 100)
    assert RULE.run(FLAT, level[:5]).n == 5
    assert RULE.run(FLAT, []).posterior == FLAT
    assert RULE.run(FLAT, iter([])).n == 0


def test_a_probability_equal_to_the_confidence_is_enough():
    rule = cj.StoppingRule(above=0.5, confidence=0.75)
    assert [rule.run(FLAT, [x]).decision for x in (1, 0)] == ["accept", "reject"]


def test_a_run_reads_no_more_than_it_needs():
    source = iter([0] * 50)
    assert RULE.run(PRIOR, source).n == 19 == 50 - len(list(source))
    assert RULE.run(PRIOR, itertools.repeat(0), trials=itertools.repeat(2)).n == 10
    assert RULE.run(PRIOR, np.broadcast_to(0, 10**12)).n == 19


def test_weights_and_missing_values():
    outcome = RULE.run(PRIOR, [0, None, 1, 0], weights=[10, 1, 0, 10], missing="drop")
    assert (outcome.decision, outcome.n) == ("accept", 2)
    assert outcome.posterior == PRIOR.update([0] * 20)


def test_no_look_is_taken_while_the_belief_is_improper():
    rule = cj.StoppingRule(above=0, on="mean")
    outcome = rule.run(families.NormalInverseGamma.reference(), [10.0, 10.1, 9.9])
    assert (outcome.decision, outcome.n) == ("accept", 2)
    assert np.isnan(outcome.scores).tolist() == [True, True, False]


@pytest.mark.parametrize("on", [None, "maen", ("mean", 0)])
def test_a_wrong_marginal_of_an_improper_prior_is_named(on):
    rule, prior = cj.StoppingRule(above=0, max_n=3, on=on), families.NormalInverseGamma.reference()
    with pytest.raises(cj.UnknownNameError, match="must name a number"):
        rule.operating_characteristics(prior, {"mean": 0, "variance": 1})


def test_the_boundary_is_where_the_probability_crosses():
    boundary, totals = RULE.boundary(PRIOR), np.arange(61)
    claim = stats.beta(5 + totals, 65 - totals).cdf(0.3)
    assert boundary.accept[60].tolist() == [0, totals[claim >= 0.95].max()]
    assert boundary.reject[60].tolist() == [totals[claim <= 0.05].min(), 60]
    counts = cj.StoppingRule(above=2, max_n=10).boundary(families.GammaPoisson(shape=1, rate=1))
    claim = stats.gamma(1 + totals, scale=1 / 11).sf(2)
    assert counts.accept[10].tolist() == [totals[claim >= 0.95].min(), math.inf]
    assert boundary == RULE.boundary(PRIOR) != counts


def test_the_boundary_reaches_totals_that_are_far_from_likely():
    rule, totals = cj.StoppingRule(above=1.2, max_n=1), np.arange(400)
    claim = stats.gamma(1000 + totals, scale=1 / 1001).sf(1.2)
    boundary = rule.boundary(families.GammaPoisson(shape=1000, rate=1000))
    assert boundary.reject[1].tolist() == [0, totals[claim <= 0.05].max()]
    assert boundary.accept[1].tolist() == [totals[claim >= 0.95].min(), math.inf]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cj.StoppingRule(below=0.3, confidence=0.5), "confidence is 0.5.*above 0.5"),
        (lambda: cj.StoppingRule(below=0.3, confidence=1), "confidence is 1.*below 1"),
        (lambda: cj.StoppingRule(below=0.3, confidence=math.nan), "confidence"),
        (lambda: cj.StoppingRule(), "exactly one"),
        (lambda: cj.StoppingRule(below=0.3, above=0.1), "exactly one"),
        (lambda: cj.StoppingRule(below="0.3"), "below is '0.3'"),
        (lambda: cj.StoppingRule(below=0.3, max_n=0), "max_n is 0"),
        (
            lambda: cj.StoppingRule(below=0.3).operating_characteristics(PRIOR, 0.2),
            "`max_n` is None",
        ),
        (lambda: cj.StoppingRule(below=0.3, max_n=10**9).boundary(PRIOR), "at most 100,000"),
        (lambda: RULE.run(PRIOR, [0, 2]), r"data\[1\] is 2"),
        (lambda: RULE.run(PRIOR, iter([0, 0, 2])), r"data\[2\] is 2"),
        (lambda: RULE.run(PRIOR, iter([0, 0]), trials=[1]), "`trials` has length 1"),
        (lambda: RULE.run(PRIOR, [0], trails=1), "did you mean 'trials'"),
        (lambda: RULE.run(PRIOR, PRIOR.summarize([0])), "Summary"),
        (lambda: RULE.run(cj.stack([PRIOR, FLAT]), [0]), "single belief"),
        (lambda: RULE.operating_characteristics(PRIOR, 1.2), "theta is 1.2"),
        (lambda: RULE.operating_characteristics(PRIOR, [[0.1, 0.2]]), "flat array"),
        (lambda: RULE.operating_characteristics(PRIOR, 0.2, method="fast"), "`method` is 'fast'"),
        (
            lambda: RULE.operating_characteristics(WAITS, 1, censored=True),
            "censored rows",
        ),
        (
            lambda: RULE.operating_characteristics(PRIOR, 0.2, method="exact", trials=1e200),
            "values",
        ),
        (
            lambda: cj.StoppingRule(below=1, confidence=0.9999, on=abs).run(PRIOR, 0),
            "at most 0.999",
        ),
        (lambda: RULE.operating_characteristics(PRIOR, WAITS), "share the likelihood"),
        (lambda: RULE.boundary(GammaMaxwell(shape=1, rate=1)), "single counts"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(cj.ConjugateError, match=message):
        call()


def test_the_probability_of_success():
    """As in RBesT's documentation: one look at 155 trials, with theta ~ Beta(21, 31)."""
    rule, belief = cj.StoppingRule(below=0.4, max_n=1), families.BetaBernoulli(alpha=21, beta=31)
    found = rule.operating_characteristics(FLAT, belief, trials=155)
    assert (found.exact, found.prob_accept) == (True, pytest.approx(0.182195396629, abs=1e-11))


def test_a_belief_averages_the_figures_at_each_theta():
    rule, belief = cj.StoppingRule(below=0.3, max_n=20), families.BetaBernoulli(alpha=3, beta=6)
    # The figures are polynomials in theta on each side of the threshold, so this rule is exact.
    nodes, weights = np.polynomial.legendre.leggauss(15)
    thetas = np.r_[0.15 + 0.15 * nodes, 0.65 + 0.35 * nodes]
    weights = np.r_[0.15 * weights, 0.35 * weights] * stats.beta(3, 6).pdf(thetas)
    each = rule.operating_characteristics(FLAT, thetas)
    exact = rule.operating_characteristics(FLAT, belief)
    simulated = rule.operating_characteristics(FLAT, belief, rng=0, method="simulate")
    for name in "prob_accept", "prob_wrong", "expected_n":
        assert getattr(exact, name) == pytest.approx(weights @ getattr(each, name), rel=1e-10)
        error = getattr(simulated, f"{name}_se")
        assert getattr(simulated, name) == pytest.approx(getattr(exact, name), abs=4 * error)


def test_a_belief_about_a_normal_mean():
    # One observation, of variance 1 + 2^2 under the belief, must pass the z threshold.
    prior = families.NormalKnownVariance.reference(noise_sd=1)
    belief = families.NormalKnownVariance(mean=1, sd=2, noise_sd=1)
    found = cj.StoppingRule(above=0, max_n=1).operating_characteristics(prior, belief, rng=0)
    expected = stats.norm(1, 5**0.5).sf(stats.norm.ppf(0.95))
    assert found.prob_accept == pytest.approx(expected, abs=4 * found.prob_accept_se)


def test_arrays_of_vectors_and_of_joint_values():
    prior = families.DirichletCategorical(alpha=[5, 5])
    rule = cj.StoppingRule(below=0.3, max_n=100, on=0)
    found = rule.operating_characteristics(prior, [[0.2, 0.8], [0.3, 0.7]])
    assert found.prob_accept == pytest.approx([0.521992628224, 0.038619507211], abs=1e-11)
    rule, prior = (
        cj.StoppingRule(above=0, max_n=3, on="mean"),
        families.NormalInverseGamma.reference(),
    )
    found = rule.operating_characteristics(prior, {"mean": [-50, 50], "variance": 1}, rng=0)
    assert found.prob_accept.tolist() == pytest.approx([0, 1])


def test_every_result_has_a_frame():
    data = pd.Series([0, None] * 30, index=pd.date_range("2020-01-01", periods=60, name="day"))
    outcome = RULE.run(PRIOR, data, missing="drop")
    frame = outcome.to_frame()
    assert frame["row"].tolist() == outcome.positions.tolist() == list(range(0, 38, 2))
    assert frame["day"].tolist() == data.index[:38:2].tolist()
    frame = RULE.run(PRIOR, data.rename_axis("n"), missing="drop").to_frame()
    assert (frame["n"][1], frame["index"][1]) == (2, data.index[2])
    assert frame["score"].iloc[-1] == pytest.approx(stats.beta(5, 24).cdf(0.3))
    assert RULE.boundary(PRIOR).to_frame().loc[60, "accept_high"] == 10
    frame = RULE.operating_characteristics(PRIOR, [0.2, 0.3]).to_frame().set_index("theta")
    assert frame.loc[0.2, "expected_n"] == pytest.approx(50.024908073654)


def test_a_long_generator_is_not_read_past_the_decision():
    data = [0, 0, 1, None] * 60 + [0] * 100
    rule, source = cj.StoppingRule(below=0.3), iter(data)
    outcome = rule.run(PRIOR, source, missing="drop")
    assert outcome == rule.run(PRIOR, data, missing="drop")
    assert len(list(source)) == len(data) - 1 - outcome.positions[-1] == 280 - outcome.n


def test_a_generator_keeps_step_with_a_named_design():
    rng = np.random.default_rng(0)
    design = pd.DataFrame({"x": rng.normal(size=300), "c": 1.0}, index=range(5, 305))
    y = 0.2 * design["x"] + rng.normal(size=300)
    prior = families.LinearRegression.reference(2).update(y[:3], design=design[["c", "x"]][:3])
    rule = cj.StoppingRule(above=0, confidence=0.999, on=("coefficients", "x"))
    outcome, live = rule.run(prior, y, design=design), rule.run(prior, iter(y), design=design)
    assert 128 < outcome.n == live.n == len(live.to_frame())
    expected = prior.update(y[: outcome.n], design=design[: outcome.n])
    assert cj.allclose(outcome.posterior, expected)
    assert cj.allclose(live.posterior, expected)


def test_an_exponential_family_equals_its_closed_form():
    found, expected = Poisson(total=0, strength=1), families.GammaPoisson(shape=1, rate=1)
    rule = cj.StoppingRule(below=2, max_n=10)
    assert rule.boundary(found) == rule.boundary(expected)
    assert figures(rule.operating_characteristics(found, 1.5)) == pytest.approx(
        figures(rule.operating_characteristics(expected, 1.5)), rel=1e-10
    )


def test_a_total_that_speaks_for_no_one_direction_is_not_cut_in_two():
    class Wave(Poisson):
        unknown = Interval(0, 6, open=True)

        def natural(self, theta):
            return np.log(self.log_partition(theta))

        def log_partition(self, theta):
            return 1.1 + np.sin(theta)

    rule, prior = cj.StoppingRule(below=2, confidence=0.6, max_n=1), Wave(total=0, strength=0.1)
    count = stats.poisson(1.1 + np.sin(1))
    expected = by_enumeration(lambda x: rule.run(prior, x), count.pmf, range(20), 1)
    assert figures(rule.operating_characteristics(prior, 1.0)) == pytest.approx(expected)

"""Bayes factors and sensitivity, against published figures and scipy's densities."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import conjugate as cj
import conjugate_families as f
from tests.examples import EXAMPLES

FLAT, WARY = f.BetaBernoulli(alpha=1, beta=1), f.BetaBernoulli(alpha=5, beta=5)
NORMAL = f.NormalInverseGamma(mean=0, kappa=1, alpha=2, beta=3)


def test_the_euro_coin_mackay():
    spins = [1] * 140 + [0] * 110
    for data, columns in (spins, {}), (140, {"trials": 250}), ([1, 0], {"weights": [140, 110]}):
        factor = cj.log_bayes_factor(FLAT, data, against=0.5, **columns)
        assert type(factor) is float
        assert math.exp(factor) == pytest.approx(0.476723359161, abs=1e-12)


def test_values_on_the_boundary():
    assert cj.log_bayes_factor(FLAT, [1] * 12, against=1.0) == pytest.approx(-math.log(13))
    assert cj.log_bayes_factor(FLAT, np.zeros(5000, int), 0) == pytest.approx(-math.log(5001))
    assert cj.log_bayes_factor(FLAT, [1, 0], against=1.0) == math.inf
    assert cj.log_bayes_factor(FLAT, [1, 0], 1, weights=[1, 0]) == pytest.approx(-math.log(2))
    assert cj.log_bayes_factor(f.GammaPoisson(shape=1, rate=1), 0, 0) == pytest.approx(-math.log(2))
    assert cj.log_bayes_factor(FLAT, [], against=0.3) == 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_gives_the_ratio_of_savage_and_dickey(name):
    prior, covariates = EXAMPLES[name]
    theta, data = prior.simulate(9, rng=0, **covariates(9))
    after = prior.update(data, **covariates(9))
    expected = prior.parameter.logpdf(theta) - after.parameter.logpdf(theta)
    assert cj.log_bayes_factor(prior, data, theta, **covariates(9)) == pytest.approx(expected)
    answers = cj.sensitivity([prior, after], data, lambda belief: belief, **covariates(9))
    assert cj.allclose(answers[0], after)


def test_a_joint_value_is_a_dict():
    data = [0.3, 2.0, -1.0]
    expected = NORMAL.log_evidence(data) - stats.norm(1, 2).logpdf(data).sum()
    factor = cj.log_bayes_factor(NORMAL, data, {"mean": 1, "variance": 4})
    assert factor == pytest.approx(expected)


def test_a_fixed_value_may_lie_outside_the_prior():
    prior = f.ParetoUniform(shape=1, scale=10)
    assert cj.log_bayes_factor(prior, 1, against=2) == pytest.approx(math.log(0.05 / 0.5))


def test_against_another_prior_reads_a_generator_once():
    expected = stats.betabinom(3, 1, 1).logpmf(2) - stats.betabinom(3, 5, 5).logpmf(2)
    assert cj.log_bayes_factor(FLAT, iter([1, 0, 1]), WARY) == pytest.approx(expected)


def test_each_family_takes_its_own_covariates():
    poisson = f.GammaPoisson(shape=2, rate=1)
    expected = stats.nbinom(2, 0.5).logpmf(3) - math.log(1 / 11)
    assert cj.log_bayes_factor(poisson, 3, FLAT, trials=10) == pytest.approx(expected)


def test_two_models_must_see_the_same_data():
    waits, sizes = EXAMPLES["GammaExponential"][0], EXAMPLES["LogNormal"][0]
    with pytest.raises(cj.ConjugateError, match="LogNormal has no covariate 'censored'"):
        cj.log_bayes_factor(waits, [3, 1], sizes, censored=[0, 1])
    with pytest.raises(cj.ConjugateError, match="LogNormal has no covariate 'censored'"):
        cj.sensitivity([sizes, waits], [3, 1], repr, censored=[0, 1])
    hurdle = cj.Hurdle(occurrence=FLAT, amount=waits)
    assert cj.log_bayes_factor(hurdle, [3, 1], waits) == pytest.approx(math.log(1 / 3))
    with pytest.raises(cj.UnsupportedError, match="density"):
        cj.log_bayes_factor(hurdle, [3, 0], waits)


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_shares_are_matched_by_label(kind):
    prior = f.DirichletCategorical(alpha=[1, 1], labels=["red", "blue"])
    factor = cj.log_bayes_factor(prior, ["red"], kind({"blue": 0.9, "red": 0.1}))
    assert factor == pytest.approx(math.log(5))
    with pytest.raises(cj.InvalidPriorError, match="green"):
        cj.log_bayes_factor(prior, ["red"], kind({"green": 0.9, "red": 0.1}))


def test_sensitivity_reads_a_grid_of_priors_row_by_row():
    grid = f.BetaBernoulli(alpha=[[1], [2]], beta=[3, 4])
    result = cj.sensitivity(grid, [1, 1, 0], lambda it: (it.alpha, it.beta))
    assert list(result) == [(3, 4), (3, 5), (4, 4), (4, 5)]


def test_batches_and_arrays_of_values_broadcast():
    data, values = np.array([1, 0, 1]), [0.2, 0.5, 0.9]
    each = [cj.log_bayes_factor(FLAT, data, it) for it in values]
    np.testing.assert_allclose(cj.log_bayes_factor(FLAT, data, values), each)
    each = [cj.log_bayes_factor(it, data, 0.3) for it in (FLAT, WARY)]
    np.testing.assert_allclose(
        cj.log_bayes_factor(cj.stack([FLAT, WARY]), data[:, None], 0.3), each
    )


@pytest.mark.parametrize(
    ("prior", "against", "words"),
    [(FLAT, it, "against") for it in (1.5, -0.1, np.nan, "0.5", None, {"p": 0.5}, type(FLAT))]
    + [(NORMAL, it, "against") for it in (0.5, {"mean": 0}, {"mean": 0, "variance": -1})]
    + [
        (f.GammaPoisson(shape=1, rate=1), -1, "against"),
        (f.GammaExponential(shape=1, rate=1), -1, "against"),
        (f.DirichletCategorical(alpha=[1, 1]), [0.5, 0.6], "against"),
        (f.DirichletCategorical(alpha=[1, 1]), [0.5, 0.25, 0.25], "against"),
        (FLAT, NORMAL, "density"),
        (NORMAL, f.NormalInverseGamma.reference(), "improper"),
        (f.GammaPoisson.reference(), 1, "improper"),
        (0.5, FLAT, "prior"),
    ],
)
def test_bad_models_are_named(prior, against, words):
    with pytest.raises(cj.ConjugateError, match=words):
        cj.log_bayes_factor(prior, [0, 1], against)


def below(posterior):
    return posterior.parameter.cdf(0.3)


def test_sensitivity_keeps_the_form_of_its_priors():
    data, expected = [1] * 4 + [0] * 26, [stats.beta(5, 27).cdf(0.3), stats.beta(9, 31).cdf(0.3)]
    for priors in [FLAT, WARY], cj.stack([FLAT, WARY]), iter([FLAT, WARY]):
        result = cj.sensitivity(priors, iter(data), below)
        assert list(result) == pytest.approx(expected)
        np.testing.assert_allclose(result, expected)
    named = cj.sensitivity({"flat": FLAT, "<wary>": WARY}, FLAT.summarize(data), below)
    assert dict(named) == pytest.approx({"flat": expected[0], "<wary>": expected[1]})
    assert named.range == pytest.approx((expected[1], expected[0]))
    assert "&lt;wary&gt;" in named._repr_html_()
    with pytest.raises(cj.UnknownNameError, match="did you mean 'flat'"):
        named["flatt"]


def test_sensitivity_makes_a_frame_of_every_prior():
    alphas = np.arange(1.0, 51)
    result = cj.sensitivity(f.BetaBernoulli(alpha=alphas, beta=1), [1, 0], lambda it: it.alpha)
    assert isinstance(result, cj.Sensitivity)
    assert result.to_frame()["answer"].tolist() == list(alphas + 1)
    assert result.to_frame("polars")["prior"][0] == "BetaBernoulli(alpha=1, beta=1)"


def test_sensitivity_takes_other_constants_reference_priors_and_intervals():
    priors = [f.NormalKnownVariance.reference(noise_sd=it) for it in (1, 2)]
    result = cj.sensitivity(priors, [1, 3], lambda it: it.parameter.interval(0.9))
    np.testing.assert_allclose(result, [stats.norm(2, sd / 2**0.5).interval(0.9) for sd in (1, 2)])
    assert "NormalKnownVariance" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"priors": []}, "at least one"),
        ({"priors": {}}, "at least one"),
        ({"priors": [FLAT, 3]}, r"priors\[1\]"),
        ({"question": 0.3}, "question"),
        ({"trails": 2}, "trials"),
    ],
)
def test_bad_arguments_to_sensitivity_are_named(arguments, words):
    with pytest.raises(cj.ConjugateError, match=words):
        cj.sensitivity(**{"priors": [FLAT], "data": [1], "question": below, **arguments})

"""Comparing, stopping and planning on every kind of belief, each against a plainer route."""

import numpy as np
import pytest

import conjugate as cj
from tests.examples import EXAMPLES

ON = {
    "NormalInverseGamma": "variance",
    "LogNormal": "log_mean",
    "DirichletCategorical": "green",
    "DirichletMultinomial": 1,
    "MultivariateNormalKnownCovariance": 1,
    "MultivariateNormalKnownMean": (0, 0),
    "NormalInverseWishart": ("mean", 1),
    "LinearRegression": ("coefficients", 1),
    "LinearRegressionKnownVariance": 2,
    "GammaShapeRate": "shape",
    "BetaShapes": "alpha",
    "Hurdle": "amount",
}
every_example = pytest.mark.parametrize("name", EXAMPLES)


def law_of(belief, name):
    on, law = ON.get(name), belief.parameter
    return law if on is None else law.marginal(*on if isinstance(on, tuple) else [on])


@every_example
def test_comparisons_agree_with_draws(name):
    prior, covariates = EXAMPLES[name]
    arms = [prior, prior.update(prior.simulate(3, rng=1, **covariates(3))[1], **covariates(3))]
    result = cj.compare(arms, on=ON.get(name))
    a, b = (law_of(arm, name).rvs(40_000, seed) for seed, arm in enumerate(arms))
    for found, draws in [
        (result.prob_best[0], a > b),
        (result.expected_loss[0], (b - a).clip(0)),
        (result.difference(0, 1).cdf(gap := np.quantile(a - b, 0.3)), a - b <= gap),
        (result.ratio(0, 1).cdf(lift := np.quantile(a / b, 0.3)), a / b <= lift),
    ]:
        assert abs(found - draws.mean()) < 4 * draws.std() / 200


@every_example
def test_a_run_agrees_with_updating_row_by_row(name):
    prior, covariates = EXAMPLES[name]
    data, threshold = prior.simulate(12, rng=2, **covariates(12))[1], law_of(prior, name).ppf(0.4)
    rule = cj.StoppingRule(below=threshold, confidence=0.9, on=ON.get(name))
    for n in range(1, 13):
        posterior = prior.update(data[:n], **covariates(n))
        if not 0.1 < (claim := law_of(posterior, name).cdf(threshold)) < 0.9:
            break
    outcome = rule.run(prior, data, **covariates(12))
    assert (outcome.n, outcome.scores[-1]) == (n, pytest.approx(claim))
    assert cj.allclose(outcome.posterior, posterior)


@every_example
def test_operating_characteristics_agree_with_many_trajectories(name):
    prior, covariates = EXAMPLES[name]
    theta, threshold, runs = prior.parameter.centre(), law_of(prior, name).ppf(0.6), 1500
    rule = cj.StoppingRule(below=threshold, confidence=0.7, max_n=3, on=ON.get(name))
    found = rule.operating_characteristics(prior, theta, rng=0, **covariates(3))
    likelihood = cj.probability.adapt(prior.likelihood(theta, **defaults(prior) | covariates(3)))
    data = np.swapaxes(likelihood.rvs((runs, 3), random_state=1), 0, 1)
    given = {key: np.expand_dims(it, 1) if np.ndim(it) else it for key, it in covariates(3).items()}
    batch = prior[None][np.zeros(runs, int)]
    claims = law_of(batch.trajectory(data, **given)[1:], name).cdf(threshold)
    first = (abs(claims - 0.5) >= 0.2).argmax(axis=0)
    accepted = np.mean(claims[first, np.arange(runs)] >= 0.7)
    assert abs(found.prob_accept - accepted) < 4 * np.hypot(found.prob_accept_se, 0.5 / runs**0.5)


def defaults(prior):
    declared = {name: it.default for name, it in prior.covariates.items() if it.default is not None}
    return {name: prior.known.get(it, it) for name, it in declared.items() if not callable(it)}


@every_example
def test_equal_arms_win_equally_often(name):
    prior, covariates = EXAMPLES[name]
    options = {"max_n": 4, "look_every": 2, "confidence": 0.6, "simulations": 300, "rng": 0}
    thetas = [prior.parameter.centre()] * 2
    plan = cj.plan_comparison(prior, thetas, on=ON.get(name), **options, **covariates(4))
    first, second = plan.prob_winner.values()
    assert first > 0.1
    assert abs(first - second) < 4 / 300**0.5
    assert abs(first + second - plan.prob_false_winner) < 6 * plan.prob_false_winner_se

"""The distributions of a difference and a ratio, against closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

import conjugate as cj
from conjugate_families import ParetoUniform
from tests.analysis.test_comparing import beta, close, gamma, normal, student
from tests.plugins import GammaMaxwell


def contrasts(first, second, **options):
    result = cj.compare([first, second], **options)
    return result.difference(0, 1), result.ratio(0, 1)


def assert_same(found, expected, points):
    for method in "cdf", "sf", "pdf":
        assert getattr(found, method)(points) == close(getattr(expected, method)(points))
    assert found.interval(0.99) == close(expected.interval(0.99), 1e-8)


def test_uniform_shares():
    difference, ratio = contrasts(beta(1, 1), beta(1, 1))
    assert_same(difference, stats.triang(0.5, -1, 2), [-2, -0.99, -0.3, 0, 1e-9, 0.6, 1.5])
    assert difference.std() == close(6**-0.5)
    assert ratio.cdf([-1, 1e-9, 0.5, 1, 4]) == close([0, 5e-10, 0.25, 0.5, 0.875])
    assert ratio.pdf([0.5, 4]) == close([0.5, 1 / 32])
    assert ratio.mean() == math.inf
    assert cj.compare([beta(1, 1)] * 2).prob_tie(0, 1, within=0.1) == close(0.19)


def test_rates():
    difference, _ = contrasts(gamma(1, 2), gamma(1, 2))
    assert_same(difference, stats.laplace(0, 0.5), [-100, -1, 0, 0.2, 30])
    _, ratio = contrasts(GammaMaxwell(shape=3, rate=1), GammaMaxwell(shape=5, rate=2))
    expected = stats.betaprime(3, 5, scale=2)
    assert_same(ratio, expected, [1e-20, 0.3, 2, 1e9])
    assert [ratio.mean(), ratio.var()] == close(expected.stats())


def test_real_unknowns():
    difference, _ = contrasts(normal(1e9, 3), normal(1e9 + 1, 4))
    assert_same(difference, stats.norm(-1, 5), [-100, -1, 0, 7])
    _, ratio = contrasts(normal(0, 2), normal(0, 1))
    assert_same(ratio, stats.cauchy(0, 2), [-1e6, -1, 0, 3])
    assert math.isnan(ratio.mean())
    difference, _ = contrasts(student(1, 2), student(1), on="mean")
    assert_same(difference, stats.cauchy(2, 2), [-1e6, 0, 3])


def test_the_mean_lift():
    _, ratio = contrasts(beta(30, 70), beta(40, 60))
    assert ratio.mean() == close(0.3 * 99 / 39)


@pytest.mark.parametrize(
    "arms",
    [
        (beta(8503, 36199), beta(8280, 37211)),
        (beta(1e-3, 2e-3), beta(1e-3, 1e-3)),
        (beta(2, 1), beta(3e8, 7e8)),
        (gamma(1e-3, 1e-3), gamma(1e9, 1e9)),
        (ParetoUniform(shape=1e9, scale=3), ParetoUniform(shape=2e9, scale=3 + 1e-9)),
        (
            cj.Mixture(components=[beta(4, 10), beta(1e5, 1e5)], probabilities=[0.5, 0.5]),
            beta(9, 9),
        ),
    ],
)
def test_the_sign_agrees_with_the_probability_of_being_best(arms):
    first, second = cj.compare(arms).prob_best.values()
    difference, ratio = contrasts(*arms)
    assert [difference.sf(0), ratio.sf(1)] == close([first] * 2)
    assert [difference.cdf(0), ratio.cdf(1)] == close([second] * 2)


@pytest.mark.parametrize(
    "arms",
    [
        (beta(0.5, 0.5), beta(0.7, 0.3)),
        (ParetoUniform(shape=3, scale=20), ParetoUniform(shape=5, scale=30)),
    ],
)
def test_draws_and_densities_match_the_quantiles(arms):
    for law in contrasts(*arms):
        low, high = law.ppf([0.1, 0.2])
        assert np.mean(law.rvs(40_000, random_state=0) <= high) == pytest.approx(0.2, abs=0.008)
        nodes, weights = np.polynomial.legendre.leggauss(30)
        heights = law.pdf(low + (high - low) * (nodes + 1) / 2)
        assert heights @ weights * (high - low) / 2 == close(0.1, 1e-7)


def test_a_pole_at_zero():
    difference, _ = contrasts(gamma(0.2, 1), gamma(0.2, 1))
    assert np.isinf(difference.pdf([0, 1])).tolist() == [True, False]


def test_the_loss_is_the_mean_of_the_positive_part():
    result = cj.compare([beta(30, 70), beta(40, 60)])
    positive_part = result.difference(0, 1).expect(lambda gap: np.maximum(gap, 0))
    assert positive_part == close(result.expected_loss[1])

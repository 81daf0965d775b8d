"""The distributions of a difference and a ratio, against closed forms."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, special, stats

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
    positive_part = result.difference(0, 1).expect(lambda gap: np.maximum(gap, 0), vectorized=True)
    assert positive_part == close(result.expected_loss[1])


def test_the_lift_of_negative_arms_is_positive_for_the_larger():
    result = cj.compare({"A": normal(-10, 1e-3), "B": normal(-5, 1e-3)})
    assert result.lift("B", "A").median() == pytest.approx(0.5)
    assert result.lift("A", "B").median() == pytest.approx(-1)
    assert not result.notes


@pytest.mark.parametrize("baseline", [0.5, -2, 30])
def test_a_baseline_that_may_be_zero_has_right_quantiles_and_a_note(baseline):
    result = cj.compare({"A": normal(baseline, 1), "B": normal(baseline + 1, 2)})
    for q, x in zip([0.05, 0.6], result.lift("B", "A").ppf([0.05, 0.6]), strict=True):
        share = mp.quad(
            lambda a, x=x: mp.npdf(a, baseline, 1) * mp.ncdf(a + x * abs(a), baseline + 1, 2),
            sorted([baseline - 9, baseline, baseline + 9, -1, 0, 1]),
        )
        assert q == close(share)
    assert ("may be zero" in str(result)) == (baseline != 30)


@pytest.mark.parametrize(
    "shapes", [(1e-2, 0.05), (0.5, 1), (3, 2), (500, 520), (1e6, 20), (1e9, 1e9)]
)
def test_the_lift_of_rates_is_a_beta_prime(shapes):
    a, b = shapes
    lift = cj.compare([gamma(a, a), gamma(b, b)]).lift(0, 1)
    q = np.array([1e-7, 0.025, 0.5, 0.975] if a > 1 else [0.85, 0.975])
    expected = cj.probability.BetaPrime(a, b, b / a)
    assert 1 + lift.ppf(q) == close(expected.ppf(q), 1e-8)
    assert lift.sf(expected.ppf(q) - 1) == close(1 - q, 1e-8)
    assert lift.pdf(expected.ppf(q) - 1) == close(expected.pdf(expected.ppf(q)), 1e-8)


def test_the_cookie_cats_lift_against_quadrature():
    (a, b), (c, d) = (8503, 36199), (8280, 37211)
    low, high = cj.compare([beta(a, b), beta(c, d)]).lift(1, 0).interval(0.95)
    control = stats.beta(a, b)
    for x, expected in (low, 0.025), (high, 0.975):
        found, _ = integrate.quad(
            lambda p, x=x: control.pdf(p) * special.betainc(c, d, (1 + x) * p),
            *control.interval(1 - 1e-15),
            epsabs=1e-13,
        )
        assert found == close(expected)


def test_a_batch_of_lifts_gives_what_its_members_do():
    sizes = np.array([1, 30, 1e4, 1e12])
    arms = [beta(0.4 * sizes + 0.5, 0.6 * sizes), beta(0.3 * sizes, 0.7 * sizes)]
    q, many = np.array([[0.1], [0.9]]), cj.compare(arms).lift(0, 1)
    found = many.ppf(q)
    assert many.cdf(found) == close(q + 0 * sizes, 1e-8)
    for member in range(4):
        one = cj.compare([arm[member] for arm in arms]).lift(0, 1)
        assert one.cdf(found[:, member]) == close([0.1, 0.9], 1e-8)


def test_a_tie_of_far_apart_arms_is_the_same_in_both_orders():
    result = cj.compare([normal(0, 0.6), normal(10, 0.8)])
    expected = stats.norm.sf(9.5) - stats.norm.sf(10.5)
    assert [result.prob_tie(0, 1, 0.5), result.prob_tie(1, 0, 0.5)] == close([expected] * 2)


@pytest.mark.parametrize("arms", [(beta(121, 881), beta(146, 856)), (beta(3, 9), beta(4, 5))])
def test_the_highest_density_interval_has_equally_high_ends(arms):
    result = cj.compare(arms)
    for contrast in result.difference(1, 0), result.lift(1, 0):
        [(low, high)] = contrast.hdi(0.9)
        assert contrast.cdf(high) - contrast.cdf(low) == close(0.9, 1e-8)
        assert contrast.pdf(low) == close(contrast.pdf(high), 1e-7)


def test_the_mean_lift_over_a_baseline_that_barely_allows_one():
    lift = cj.compare([beta(30, 3), beta(1.01, 3)]).lift(0, 1)
    assert [lift.mean(), lift.var()] == close([30 / 33 * 3.01 / 0.01 - 1, math.inf])


def test_the_highest_density_of_a_ratio_may_be_at_zero():
    ratio = cj.compare([gamma(1, 2), gamma(3, 5)]).ratio(0, 1)
    expected = stats.lomax(3, scale=2.5)
    assert ratio.pdf(0) == close(expected.pdf(0))
    assert ratio.hdi(0.9)[0] == close([0, expected.ppf(0.9)])


def test_two_peaks_give_two_intervals():
    peaks = cj.Mixture(components=[normal(-5, 0.6), normal(5, 0.6)], probabilities=[0.5, 0.5])
    reach = stats.norm.isf(0.05)
    found = cj.compare([peaks, normal(0, 0.8)]).difference(0, 1).hdi(0.9)
    assert np.ravel(found) == close([-5 - reach, -5 + reach, 5 - reach, 5 + reach], 1e-7)


def test_a_denominator_that_is_seldom_negative_adds_a_piece():
    ratio = cj.compare([normal(10, 1), normal(2.5, 1)]).ratio(0, 1)
    (a, b), (c, d) = ratio.hdi(0.995)
    assert a < b < 0 < c < d
    assert ratio.pdf([a, b, c]) == close([ratio.pdf(d)] * 3, 1e-6)

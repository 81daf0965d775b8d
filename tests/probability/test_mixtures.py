"""Mixtures and zero inflation, against sums of scipy's distributions."""

import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from conjugate.errors import InvalidPriorError, UnsupportedError
from conjugate.probability import (
    Beta,
    Binomial,
    Categorical,
    Continuous,
    Gamma,
    MeanAndVariance,
    MixtureOf,
    MultivariateNormal,
    Normal,
    Pareto,
    Poisson,
    ZeroInflated,
)

HUMPS = MixtureOf([Normal(-5, 1), Normal(5, 0.5)], [0.3, 0.7])


def test_a_mixture_of_densities():
    x, left, right = np.array([-9, -5, 0, 5.2]), stats.norm(-5, 1), stats.norm(5, 0.5)
    assert isinstance(pickle.loads(pickle.dumps(HUMPS)), Continuous)
    assert_allclose(HUMPS.pdf(x), 0.3 * left.pdf(x) + 0.7 * right.pdf(x))
    assert_allclose(HUMPS.sf(x), 0.3 * left.sf(x) + 0.7 * right.sf(x))
    assert_allclose(HUMPS.ppf(HUMPS.cdf(x)), x, atol=1e-8)
    assert_allclose([HUMPS.mean(), HUMPS.var(), HUMPS.expect(np.square)], [2, 21.475, 25.475])
    assert HUMPS.mode() == pytest.approx(5)
    assert stats.kstest(HUMPS.rvs(3000, random_state=0), HUMPS.cdf).pvalue > 0.01


def test_two_humps_have_two_intervals():
    region = np.array(HUMPS.hdi(0.9))
    assert region.shape == (2, 2)
    assert np.diff(HUMPS.cdf(region)).sum() == pytest.approx(0.9, abs=1e-9)
    assert_allclose(HUMPS.pdf(region), HUMPS.pdf(region[0, 0]), rtol=1e-7)


def test_the_interval_in_rbests_documentation():
    posterior = MixtureOf([Beta(22, 12), Beta(19, 3)], [0.002672947759, 0.997327052241])
    assert_allclose(posterior.interval(0.95), [0.692776303935, 0.969479514050], rtol=1e-10)


def test_a_share_of_zero_has_no_effect():
    kept = Gamma(3, 2)
    mixture = MixtureOf([Pareto(0.5, 1), kept], [[0, 1], [0.5, 0.5]])
    for method in "mean", "var", "median", "entropy":
        assert getattr(mixture, method)()[0] == pytest.approx(getattr(kept, method)())
    assert mixture.mean()[1] == mixture.var()[1] == math.inf
    assert MixtureOf([Normal(0, 1), kept], [0, 1]).support() == (0, math.inf)


def test_a_share_too_small_for_a_float_still_counts():
    mixture = MixtureOf.from_logs([Normal(0, 1), Pareto(1, 1)], np.array([0.0, -1000]))
    assert mixture.logpdf(100) == pytest.approx(-1000 - 2 * math.log(100))
    assert mixture.logsf(100) == pytest.approx(-1000 - math.log(100))
    assert mixture.mean() == math.inf


def test_a_tiny_chance_of_zero_is_kept():
    assert ZeroInflated(1.0, Gamma(2, 1), 1e-30).logpmf(0) == pytest.approx(math.log(1e-30))


def test_the_unbounded_form_keeps_what_rounds_away():
    law, _ = MixtureOf([Beta(1e-3, 1e-3), Beta(2, 2)], [0.5, 0.5]).unbounded()
    assert law.sf(1000) == pytest.approx(math.exp(-1) / 4, rel=1e-5)


def test_a_mixture_of_counts():
    mixture, k = MixtureOf([Poisson(2), Binomial(40, 0.8)], [0.4, 0.6]), np.arange(36)
    assert_allclose(
        mixture.cdf(k), 0.4 * stats.poisson.cdf(k, 2) + 0.6 * stats.binom.cdf(k, 40, 0.8)
    )
    assert_array_equal(mixture.ppf(mixture.cdf(k)), k)
    assert len(mixture.hdi(0.9)) == 2


def test_a_mixture_of_categories_keeps_their_labels():
    parts = [Categorical(p, labels=("a", "b")) for p in ([0.9, 0.1], [0.2, 0.8])]
    mixture = MixtureOf(parts, [0.25, 0.75])
    assert (mixture.mode(), mixture.pmf("b")) == ("b", pytest.approx(0.625))
    assert set(mixture.rvs(50, random_state=0)) == {"a", "b"}


def test_joint_components_are_drawn_whole():
    parts = [MeanAndVariance(-100, 1, 50, 50), MeanAndVariance(100, 1, 50, 5000)]
    mixture = MixtureOf(parts, [0.25, 0.75])
    draws = mixture.rvs(2000, random_state=0)
    assert_array_equal(draws["mean"] > 0, draws["variance"] > 10)
    assert mixture.mean()["mean"] == mixture.marginal("mean").mean() == pytest.approx(50)
    theta = mixture.centre()
    assert mixture.logpdf(theta) == pytest.approx(math.log(0.75) + parts[1].logpdf(theta))


def test_vector_components():
    parts = [MultivariateNormal([m, m], np.eye(2)) for m in (-50, 50)]
    mixture = MixtureOf(parts, [[1, 0], [0.5, 0.5], [0, 1]])
    assert_allclose(mixture.mean(), [[-50, -50], [0, 0], [50, 50]])
    assert_allclose(mixture.var()[:, 0], [1, 2501, 1])
    draws = mixture.rvs((100, 3), random_state=0)
    assert_array_equal(draws[..., 0] > 0, draws[..., 1] > 0)
    assert mixture.logpdf(draws).min() > -20


@pytest.mark.parametrize(
    ("components", "shares"),
    [([], []), ([Beta(1, 1)], [0.5]), ([Beta(1, 1)], [1, 0]), ([Beta(1, 1), Poisson(1)], [1, 0])],
)
def test_bad_mixtures_are_refused(components, shares):
    with pytest.raises(InvalidPriorError):
        MixtureOf(components, shares)


def test_an_atom_inside_a_signed_amount():
    d, amount = ZeroInflated(0.4, Normal(1, 2)), stats.norm(1, 2)
    x = np.array([-30, -1, 0, 0.5, 7])
    assert_allclose(d.pdf(x), np.where(x == 0, 0.6, 0.4 * amount.pdf(x)))
    assert_allclose(d.cdf(x), 0.4 * amount.cdf(x) + 0.6 * (x >= 0))
    assert_allclose(d.ppf(d.cdf(x)), x, atol=1e-9)
    assert_allclose(d.isf(d.sf(x[1:])), x[1:], atol=1e-9)
    assert_array_equal(d.ppf([0.13, 0.5, 0.72]), 0)
    assert_allclose([d.mean(), d.var(), d.expect(np.square)], [0.4, 1.84, 2])
    assert np.mean(d.rvs(10_000, random_state=0) == 0) == pytest.approx(0.6, abs=0.02)


def test_a_batch_from_never_to_always():
    d = ZeroInflated([0, 0.1, 1], Pareto(0.5, 2))
    assert_array_equal(d.mean(), [0, math.inf, math.inf])
    assert_array_equal(d.support(), [[0, 0, 2], [0, math.inf, math.inf]])
    assert_allclose([d.ppf(0.25), d.isf(0.05)], [[0, 0, 32 / 9], [0, 8, 800]])


def test_the_atom_is_in_every_region():
    d = ZeroInflated(0.5, Normal(10, 1))
    assert (d.mode(), d.hdi(0.4)) == (0, [(0, 0)])
    assert_allclose(d.hdi(0.9), [(0, 0), stats.norm.interval(0.8, 10)])


def test_a_discrete_amount_may_be_zero_too():
    d, k = ZeroInflated(0.3, Poisson(2)), np.arange(8)
    assert_allclose(d.pmf(k), 0.3 * stats.poisson.pmf(k, 2) + 0.7 * (k == 0))
    assert_array_equal(d.ppf(d.cdf(k)), k)


def test_a_mixture_of_zero_inflated_amounts():
    d = MixtureOf([ZeroInflated(0.2, Normal(3, 2)), ZeroInflated(0.6, Gamma(2, 1))], [0.5, 0.5])
    assert (d.pmf(0), d.median()) == (pytest.approx(0.6), 0)
    assert_allclose(d.cdf(d.ppf([1e-3, 0.9])), [1e-3, 0.9])
    assert d.expect(lambda x: x) == pytest.approx(0.9)


def test_the_entropy_of_a_mixture_with_poles():
    def term(angle):  # x = sin(angle)^2 takes the poles away
        slope = mp.sin(2 * angle)
        density = (2 / (mp.pi * slope) + 2 * mp.sin(angle) ** 2) / 2
        return -density * mp.log(density) * slope

    mixture = MixtureOf([Beta(0.5, 0.5), Beta(2, 1)], [0.5, 0.5])
    assert mixture.entropy() == pytest.approx(float(mp.quad(term, [0, mp.pi / 2])), rel=1e-8)


def test_the_spread_of_several_numbers():
    vectors = MixtureOf([MultivariateNormal([m, 0], 16 * np.eye(2)) for m in (-3, 3)], [0.5, 0.5])
    assert_allclose(vectors.std(), [5, 4])
    joint = MixtureOf([MeanAndVariance(m, 1, 3, 32) for m in (-3, 3)], [0.5, 0.5])
    assert joint.std() == pytest.approx({"mean": 5, "variance": 16})
    for question in vectors.mode, joint.entropy:
        with pytest.raises(UnsupportedError, match="no formula"):
            question()

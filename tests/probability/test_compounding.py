"""The predictive integrator against closed forms that share none of its arithmetic."""

import math
import pickle
from functools import partial

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from conjugate.errors import ConvergenceError, TooLargeError, UnsupportedError
from conjugate.probability import (
    Beta,
    BetaBinomial,
    BetaNegativeBinomial,
    Binomial,
    Exponential,
    Gamma,
    Independent,
    InverseGamma,
    Lomax,
    MeanAndVariance,
    MixtureOf,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Pareto,
    Poisson,
    StudentT,
    Uniform,
    UniformPareto,
    VonMises,
    VonMisesPredictive,
    ZeroInflated,
    compound,
)
from tests.examples import EXAMPLES
from tests.probability.sweep import noted, tail_error


def binomial(n, a, b):
    return compound(Beta(a, b), lambda p: Binomial(n, p)), BetaBinomial(n, a, b)


def waiting(r, a, b):
    numeric = compound(Beta(a, b), lambda p: NegativeBinomial(r, (1 - p) / p))
    return numeric, BetaNegativeBinomial(r, a, b)


def poisson(shape, rate, exposure):
    numeric = compound(
        Gamma(shape, rate), lambda rate, t: Poisson(rate * t), covariates={"t": exposure}
    )
    return numeric, NegativeBinomial(shape, exposure / rate)


def exponential(shape, rate):
    return compound(Gamma(shape, rate), Exponential), Lomax(shape, rate)


def location(mean, sd, noise):
    numeric = compound(Normal(mean, sd), lambda m: Normal(m, noise))
    return numeric, Normal(mean, np.hypot(sd, noise))


def variance(shape, scale):
    numeric = compound(InverseGamma(shape, scale), lambda v: Normal(3, np.sqrt(v)))
    return numeric, StudentT(2 * shape, 3, np.sqrt(scale / shape))


def uniform(shape, scale):
    return compound(Pareto(shape, scale), lambda top: Uniform(0, top)), UniformPareto(shape, scale)


CASES = [
    (binomial, 100, 9, 31),
    (binomial, 10, 0.1, 0.1),
    (binomial, 1, 1e-3, 1e-3),
    (binomial, 100, 3e8, 7e8),
    (binomial, 5, 1e9, 1),
    (binomial, 1e6, 1, 1),
    (waiting, 3, 4.5, 2),
    (waiting, 1, 0.5, 0.5),
    (poisson, 2, 1, 10),
    (poisson, 1e-3, 1e-3, 1),
    (poisson, 1e-6, 1e-6, 1),
    (poisson, 3e9, 1e9, 2),
    (poisson, 2, 1, 1e6),
    (exponential, 3, 11),
    (exponential, 1.5, 2),
    (exponential, 0.1, 0.1),
    (exponential, 1e9, 3e9),
    (location, 100, 12, 15),
    (location, -5, 1e3, 1e-2),
    (location, 1e5, 3e-5, 1),
    (variance, 4, 2),
    (variance, 0.4, 2),
    (variance, 0.8, 2),
    (uniform, 3, 2),
    (uniform, 0.5, 2),
    (uniform, 1e6, 2),
]
cases = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}{case[1:]}")


@cases
def test_densities_and_tails_match_the_closed_form(case):
    numeric, closed = case[0](*case[1:])
    x = np.r_[closed.ppf([1e-12, 0.03, 0.5]), closed.isf([0.1, 1e-12])]
    for method in "log_density", "logcdf", "logsf":
        found, exact = getattr(numeric, method)(x), getattr(closed, method)(x)
        assert_allclose(found, exact, 0, 1e-8)
        for pair in zip(found, exact, strict=True):
            noted("the integrator, beside closed forms", tail_error(*pair))


@cases
def test_summaries_match_the_closed_form(case):
    numeric, closed = case[0](*case[1:])
    assert numeric.support() == closed.support()
    for found, exact in (numeric.mean(), closed.mean()), (numeric.var(), closed.var()):
        assert found == pytest.approx(exact, 1e-8) if np.isfinite(exact) else not np.isfinite(found)
    assert_allclose(numeric.interval(0.9), closed.interval(0.9), rtol=1e-8)
    draws, middle = numeric.rvs(4000, random_state=0), closed.median()
    assert np.mean(draws <= middle) == pytest.approx(closed.cdf(middle), abs=0.03)


def test_an_observation_far_in_the_tail():
    for (numeric, closed), x in (
        (location(0, 1, 1), 1e4),
        (poisson(1e4, 1e4, 1), 1e6),
        (binomial(1e6, 3e4, 7e4), 9e5),
        (uniform(3, 2), 1e100),
    ):
        assert numeric.log_density(x) == pytest.approx(closed.log_density(x), rel=1e-10)
        assert numeric.logsf(x) == pytest.approx(closed.logsf(x), rel=1e-10)


def test_a_sharp_bound():
    numeric, closed = uniform(1e9, 2)
    assert_allclose([numeric.pdf(1), numeric.var()], [closed.pdf(1), closed.var()], rtol=1e-8)
    with pytest.raises(ConvergenceError):
        numeric.logsf(2 + 1e-8)


def test_impossible_values():
    numeric, _ = binomial(10, 2, 3)
    assert_array_equal(numeric.pmf([-1, 0.5, 11, np.inf]), 0)
    assert_array_equal(numeric.cdf([-np.inf, -1, 10, np.inf]), [0, 0, 1, 1])
    assert uniform(3, 2)[0].pdf(-1) == 0


def test_batches_of_parameters_and_covariates():
    numeric, closed = poisson(np.array([0.5, 3, 1e6]), np.array([1, 2, 1e5]), np.c_[[0, 1, 40.0]])
    x = np.array([0, 7.0]).reshape(2, 1, 1)
    assert numeric.batch_shape == (3, 3)
    assert_allclose(numeric.logpmf(x), closed.logpmf(x), atol=1e-9)
    assert_allclose(numeric.cdf(x), closed.cdf(x), rtol=1e-8)
    assert_array_equal(numeric.ppf(0.8), closed.ppf(0.8))
    assert_allclose(numeric.var(), closed.var(), rtol=1e-8)
    assert numeric.rvs((4, 3, 3), random_state=0).shape == (4, 3, 3)


def test_modes_regions_and_entropy():
    for numeric, closed in binomial(30, 4, 9), location(1, 2, 3):
        assert numeric.entropy() == pytest.approx(closed.entropy(), rel=1e-8)
        assert numeric.mode() == pytest.approx(closed.mode(), abs=1e-6)
        assert_allclose(numeric.hdi(0.9), closed.hdi(0.9), rtol=1e-7)


def test_expectations_where_floats_cannot_resolve_the_far_tail():
    assert variance(5, 5)[0].entropy() == pytest.approx(stats.t(10).entropy(), rel=1e-8)
    assert exponential(0.8, 3)[0].expect(lambda x: x) == math.inf


def test_integrals_of_integrals_are_refused_for_a_large_batch():
    shapes = np.arange(1.0, 22)
    for numeric in poisson(shapes, 1, 1)[0], exponential(shapes, 1)[0]:
        for question in numeric.mode, numeric.entropy, partial(numeric.expect, np.tanh):
            with pytest.raises(TooLargeError, match="21 beliefs; the limit is 20"):
                question()


def test_a_narrow_support_that_moves():
    numeric = compound(Normal(0, 1000), lambda m: Uniform(m - 0.01, m + 0.01))
    assert numeric.pdf(123.4) == pytest.approx(stats.norm.pdf(123.4, 0, 1000), rel=1e-8)
    assert numeric.support() == (-math.inf, math.inf)


@pytest.mark.parametrize("shape", [2, 1e4])
def test_a_mean_that_is_infinite_only_for_unlikely_thetas(shape):
    numeric = compound(Gamma(shape, shape / 10), lambda index: Pareto(index, 1))
    assert numeric.mean() == numeric.var() == math.inf


def test_what_floats_cannot_resolve_is_refused():
    with pytest.raises(ConvergenceError):
        binomial(1, 1e18, 1)[0].pmf(0)


def test_a_light_and_sharp_component_is_not_missed():
    prior = MixtureOf([Beta(1, 1), Beta(3e8, 7e8)], [0.999, 0.001])
    expected = 0.999 / 11 + 0.001 * BetaBinomial(10, 3e8, 7e8).pmf(3)
    assert compound(prior, lambda p: Binomial(10, p)).pmf(3) == pytest.approx(expected, rel=1e-9)


def test_frozen_scipy_distributions():
    numeric = compound(stats.beta(0.1, 0.1), lambda p: stats.binom(3, p))
    assert_allclose(numeric.pmf(range(4)), stats.betabinom.pmf(range(4), 3, 0.1, 0.1), rtol=1e-8)
    speed = compound(stats.gamma(3, scale=0.5), lambda t: stats.maxwell(scale=t**-0.5))
    exact = mp.quad(
        lambda t: mp.sqrt(2 / mp.pi * t**3) * mp.exp(-t / 2) * 4 * t**2 * mp.exp(-2 * t),
        [0, 2, mp.inf],
    )
    assert speed.pdf(1) == pytest.approx(float(exact), rel=1e-9)
    assert speed.var() + speed.mean() ** 2 == pytest.approx(3, rel=1e-8)  # 3 E[1 / t]


def test_a_scipy_tail_above_1_at_an_absurd_theta_is_not_believed():
    numeric = compound(Gamma(7, 6), lambda t: stats.invgauss(2 / t, scale=t))
    x = numeric.ppf(0.95)
    mass = stats.gamma(7, scale=1 / 6).expect(lambda t: stats.invgauss.cdf(x, 2 / t, scale=t))
    assert mass == pytest.approx(0.95, rel=1e-8)


@pytest.mark.parametrize("prior", [stats.beta(0.1, 0.1, scale=0.5), stats.powerlaw(0.001)])
def test_a_singular_scipy_parameter_is_right_or_refused(prior):
    try:
        found = compound(prior, lambda p: Binomial(1, p)).pmf([0, 1])
    except ConvergenceError:
        return
    assert_allclose(found, [1 - prior.mean(), prior.mean()], rtol=1e-8)


def test_an_angle_wraps_round():
    numeric = compound(VonMises(3, 2), lambda direction: VonMises(direction, 5))
    closed, x = VonMisesPredictive(3, 2, 5), [-1, 0.2, 3.5, 6]
    assert numeric.support() == closed.support()
    assert_allclose([numeric.pdf(x), numeric.cdf(x)], [closed.pdf(x), closed.cdf(x)], rtol=1e-8)
    assert_allclose([numeric.var(), numeric.ppf(0.8)], [closed.var(), closed.ppf(0.8)], rtol=1e-8)
    assert numeric.mode() == pytest.approx(3, abs=1e-6)
    assert np.abs(numeric.rvs(2000, random_state=0) - 3).max() <= math.pi


def test_a_discrete_unknown():
    thinned = compound(Poisson(30), lambda n: Binomial(n, 0.1))
    assert_allclose(thinned.pmf([0, 3, 9]), Poisson(3).pmf([0, 3, 9]), rtol=1e-9)
    far = [5000, 10**6]
    assert_allclose(thinned.logpmf(far), stats.poisson(3).logpmf(far), rtol=1e-9)
    assert thinned.var() == pytest.approx(3, rel=1e-9)
    assert thinned.support() == (0, math.inf)


def test_a_scalar_unknown_with_vector_observations():
    numeric = compound(
        Normal(0, 2), lambda m: MultivariateNormal(np.stack([m, m], axis=-1), np.eye(2))
    )
    x = [[0.5, 1], [3, -2]]
    assert_allclose(numeric.logpdf(x), stats.multivariate_normal([0, 0], 4 + np.eye(2)).logpdf(x))
    assert numeric.rvs(5, random_state=0).shape == (5, 2)
    assert numeric.marginal(1).var() == pytest.approx(5)
    with pytest.raises(UnsupportedError, match="one number"):
        numeric.cdf(x)
    with pytest.raises(UnsupportedError, match="no formula gives the mode"):
        numeric.mode()


JOINT = Independent({"first": Beta(2, 3), "second": Beta(5, 4)})  # the product is Beta(2, 7)


def test_a_joint_unknown_with_few_outcomes_is_summed():
    closed = BetaBinomial(8, 2, 7)
    numeric = compound(JOINT, lambda t: Binomial(8, t["first"] * t["second"]), closed.log_density)
    x = [-1, 0, 2.5, 7, 8]
    assert_allclose([numeric.cdf(x), numeric.sf(x)], [closed.cdf(x), closed.sf(x)])
    assert_allclose([numeric.mean(), numeric.var()], [closed.mean(), closed.var()])
    assert numeric.interval(0.9) == closed.interval(0.9)
    assert np.mean(numeric.rvs(20_000, random_state=0) == 0) == pytest.approx(closed.pmf(0), 0.03)


RATE = Independent({"total": Gamma(9, 2), "share": Beta(4, 5)})  # the product is Gamma(4, 2)


@pytest.mark.parametrize(
    ("likelihood", "closed"), [(Exponential, Lomax(4, 2)), (Poisson, NegativeBinomial(4, 0.5))]
)
def test_a_joint_unknown_has_tails_and_moments_from_its_density(likelihood, closed):
    numeric = compound(RATE, lambda t: likelihood(t["total"] * t["share"]), closed.log_density)
    x = [-1, 0, 0.3, 4, 300]
    assert_allclose([numeric.cdf(x), numeric.sf(x)], [closed.cdf(x), closed.sf(x)], rtol=1e-8)
    assert_allclose([numeric.mean(), numeric.var()], [closed.mean(), closed.var()], rtol=1e-8)
    assert_allclose(numeric.interval(0.9), closed.interval(0.9), rtol=1e-8)


def test_a_support_that_moves_with_a_joint_unknown():
    closed, unknown = UniformPareto(3, 2), Independent({"top": Pareto(3, 2)})
    numeric = compound(unknown, lambda t: Uniform(0, t["top"]), closed.log_density)
    assert numeric.support() == (0, math.inf)
    assert_allclose(numeric.sf([1, 50]), closed.sf([1, 50]), rtol=1e-8)


def spend(rate):
    return ZeroInflated(0.3, Exponential(rate))


def shift(mean):
    return ZeroInflated(0.3, Normal(mean, 4))


HURDLE = EXAMPLES["Hurdle"][0]


@pytest.mark.parametrize(
    ("numeric", "closed"),
    [
        (compound(Gamma(3, 2), spend), ZeroInflated(0.3, Lomax(3, 2))),
        (compound(Normal(0, 3), shift), ZeroInflated(0.3, Normal(0, 5))),
        (HURDLE.predictive(method="numeric"), HURDLE.predictive()),
    ],
)
def test_an_atom_at_zero(numeric, closed):
    x, q = [-1, 0, 0.4, 50], [0.01, 0.5, 0.99]
    assert_allclose([numeric.cdf(x), numeric.pdf(x)], [closed.cdf(x), closed.pdf(x)], rtol=1e-8)
    assert_allclose(numeric.ppf(q), closed.ppf(q), rtol=1e-8)
    assert_allclose(numeric.hdi(0.9), closed.hdi(0.9), rtol=1e-7)
    assert_allclose([numeric.var(), numeric.mode()], [closed.var(), 0], rtol=1e-8)
    assert numeric.entropy() == pytest.approx(closed.entropy(), rel=1e-8)
    assert pickle.loads(pickle.dumps(numeric)) == numeric
    assert closed.to_scipy().cdf(0) == pytest.approx(closed.cdf(0))


def test_scipys_von_mises_is_an_angle():
    numeric = compound(stats.vonmises(2, loc=3), lambda direction: stats.vonmises(5, direction))
    assert numeric.cdf(4) == pytest.approx(VonMisesPredictive(3, 2, 5).cdf(4), rel=1e-8)


def test_a_joint_unknown_may_have_parts_from_scipy_and_a_list_of_names():
    assert Independent({"share": stats.beta(2, 6)}).mean() == {"share": 0.25}
    assert MeanAndVariance(1, 2, 3, 4, names=["m", "v"]).mean() == {"m": 1, "v": 2}

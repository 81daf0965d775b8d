"""Frozen scipy distributions as the library's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugate.errors import FamilyDefinitionError, InvalidPriorError, UnsupportedError
from conjugate.probability import Beta, Binomial, MixtureOf, Poisson, adapt, compound


def test_our_own_pass_through():
    beta = Beta(1, 2)
    assert adapt(beta) is beta


@pytest.mark.parametrize(
    "frozen",
    [
        stats.beta(0.1, 0.1),
        stats.gamma([0.01, 2], scale=3),
        stats.lognorm(s=0.5, scale=[1, 2]),
        stats.triang(0.3, -1, 4),
        stats.nbinom([3, 4], 0.2),
        stats.skellam(3, 5),
    ],
)
def test_distributions_of_one_number(frozen):
    d = adapt(frozen)
    assert d.batch_shape == np.shape(frozen.mean())
    assert_allclose(d.expect(np.square), frozen.var() + frozen.mean() ** 2, rtol=1e-8)
    assert_allclose([d.cdf(0.5), d.ppf(0.7)], [frozen.cdf(0.5), frozen.ppf(0.7)])
    assert np.isfinite(d.log_density(d.rvs((500, *d.batch_shape), random_state=0))).all()
    assert d.to_scipy() is frozen


@pytest.mark.parametrize(
    "frozen",
    [
        stats.multivariate_normal([1, 2], [[2, 1], [1, 2]]),
        stats.dirichlet([1, 2, 3]),
        stats.invwishart(9, np.eye(2)),
        stats.multinomial(5, [0.25, 0.25, 0.5]),
    ],
)
def test_multivariate_distributions(frozen):
    d = adapt(frozen)
    draws = d.rvs((500, 4), random_state=0)
    own = frozen.logpmf if d.discrete else frozen.logpdf
    assert_allclose(d.log_density(draws)[7], [own(x) for x in draws[7]])
    assert_allclose(draws.mean(axis=(0, 1)), d.mean(), atol=0.1)
    assert np.isfinite(d.log_density(d.centre()))


@pytest.mark.parametrize("wrong", [None, 0.5, stats.beta, stats.multivariate_normal])
def test_anything_else_is_refused(wrong):
    with pytest.raises(FamilyDefinitionError):
        adapt(wrong)


def test_parameters_that_scipy_would_answer_with_nan():
    with pytest.raises(InvalidPriorError, match="beta"):
        adapt(stats.beta(-1, 2))


def test_a_quantile_that_scipy_fails_to_find_is_searched_for():
    class Ramp(stats.rv_continuous):
        def _cdf(self, x):
            return x**2

        def _ppf(self, q):
            return np.where(q == 0.5, np.nan, np.sqrt(q))

    assert adapt(Ramp(a=0, b=1)()).ppf([0.25, 0.5]) == pytest.approx([0.5, 0.5**0.5])


@pytest.mark.parametrize(
    "prior",
    [
        stats.rv_discrete(values=([0.1, 0.3, 0.6], [0.2, 0.3, 0.5])),
        stats.rv_discrete(values=([0.1, 0.3, 0.6], [0.2, 0.3, 0.5]))(),
        stats.rv_discrete(values=([0.0, 0.2, 0.5], [0.2, 0.3, 0.5]))(loc=0.1),
    ],
)
def test_a_discrete_unknown_off_the_whole_numbers(prior):
    predictive = compound(prior, lambda p: Binomial(1, p))
    assert_allclose([*predictive.pmf([0, 1]), predictive.mean()], [0.59, 0.41, 0.41])
    assert_allclose([*adapt(prior).interval(0.5), adapt(prior).mode()], [0.3, 0.6, 0.6])
    other = stats.rv_discrete(values=([0.2, 1], [0.5, 0.5]))
    mixed = MixtureOf([prior, other], [0.5, 0.5])
    assert compound(mixed, lambda p: Binomial(1, p)).pmf(1) == pytest.approx(0.505)
    assert mixed.ppf(0.3) == pytest.approx(0.2)


def test_counts_shifted_off_the_whole_numbers():
    assert compound(stats.binom(4, 0.5, loc=0.25), Poisson).mean() == pytest.approx(2.25)
    with pytest.raises(UnsupportedError, match="off the whole numbers"):
        adapt(stats.poisson(3, loc=0.5))


@pytest.mark.parametrize(
    "frozen",
    [
        stats.binom(np.array([4.0, 9.0]), 0.3),
        stats.hypergeom(20.0, np.array([7.0, 3.0]), 12.0),
        stats.betabinom(5.0, 1.0, [2.0, 0.5]),
        stats.poisson_binom([[0.1, 0.6, 0.7], [0.9, 0.9, 0.5]]),
    ],
)
def test_counts_given_as_floats_can_be_drawn(frozen):
    d = adapt(frozen)
    assert d.batch_shape == (2,)
    assert_allclose(d.rvs((4000, 2), rng=0).mean(axis=0), d.mean(), atol=0.1)
    assert_allclose(d.expect(lambda k: k), d.mean())


def test_one_poisson_binomial():
    d = adapt(stats.poisson_binom([0.1, 0.6, 0.7]))
    assert (d.batch_shape, d.pmf(3)) == ((), pytest.approx(0.042))
    assert d.rvs(4000, rng=0).mean() == pytest.approx(1.4, abs=0.05)


NEWER = {
    "normal": lambda: (stats.Normal(mu=[1, 2], sigma=3), stats.norm([1, 2], 3)),
    "made": lambda: (stats.make_distribution(stats.gamma)(a=2.5), stats.gamma(2.5)),
    "moved": lambda: (2 * stats.Normal() + 1, stats.norm(1, 2)),
    "mixed": lambda: (stats.Mixture([stats.Normal(), stats.Normal()]), stats.norm()),
}
if hasattr(stats, "Binomial"):
    NEWER["counts"] = lambda: (stats.Binomial(n=9, p=0.3), stats.binom(9, 0.3))


@pytest.mark.parametrize("name", NEWER)
def test_scipys_newer_classes(name):
    new, old = NEWER[name]()
    d = adapt(new)
    assert (d.batch_shape, d.discrete) == (np.shape(old.mean()), hasattr(old.dist, "pmf"))
    assert_allclose([d.sf(1.5), d.isf(0.2), d.var()], [old.sf(1.5), old.isf(0.2), old.var()])
    assert_allclose(d.expect(np.square, vectorized=True), old.var() + old.mean() ** 2)
    assert_allclose(d.rvs((4000, *d.batch_shape), rng=0).mean(axis=0), old.mean(), atol=0.2)
    assert "scipy.stats" in repr(d)


def test_scipys_dirichlet_multinomial():
    frozen = stats.dirichlet_multinomial([1, 2, 3], 5)
    draws = adapt(frozen).rvs(2000, rng=0)
    assert_allclose(adapt(frozen).logpmf(draws[:9]), frozen.logpmf(draws[:9]))
    assert_allclose(draws.mean(axis=0), frozen.mean(), atol=0.1)


@pytest.mark.skipif(not hasattr(stats, "matrix_t"), reason="it came with scipy 1.17")
def test_scipys_matrix_t():
    frozen = stats.matrix_t(np.arange(6.0).reshape(2, 3), df=9)
    draws = adapt(frozen).rvs((500, 2), rng=0)
    assert_allclose(adapt(frozen).logpdf(draws)[3], [frozen.logpdf(x) for x in draws[3]])
    assert_allclose(draws.mean(axis=(0, 1)), adapt(frozen).mean(), atol=0.1)


@pytest.mark.parametrize("name", ["normal_inverse_gamma", "ortho_group", "uniform_direction"])
def test_what_is_not_one_vector_with_a_density_is_refused_by_name(name):
    with pytest.raises(FamilyDefinitionError, match=name):
        adapt(getattr(stats, name)(2))

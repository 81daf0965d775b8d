"""Frozen scipy distributions as the library's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugate.errors import FamilyDefinitionError, InvalidPriorError
from conjugate.probability import Beta, adapt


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

"""``expect`` with functions as people write them, against generating functions."""

import math

import numpy as np
import pytest
from scipy import stats

from conjugate.probability import (
    Beta,
    BetaNegativeBinomial,
    Binomial,
    Exp,
    Gamma,
    InverseGamma,
    MixtureOf,
    NegativeBinomial,
    Normal,
    Poisson,
    StudentT,
)


@pytest.mark.parametrize(
    "f", [lambda t: max(0.3 - t, 0), math.log, lambda t: 5 if t > 0.2 else -1, lambda t: 2]
)
def test_functions_of_one_float_at_a_time(f):
    exact = [stats.beta(a, 31).expect(f, points=[0.2, 0.3], epsabs=1e-13) for a in (9, 2)]
    assert Beta(9, 31).expect(f) == pytest.approx(exact[0], rel=1e-8)
    assert Beta([9, 2], 31).expect(f) == pytest.approx(exact, rel=1e-8)
    mixture = MixtureOf([Beta(9, 31), Beta(2, 31)], [0.5, 0.5])
    assert mixture.expect(f) == pytest.approx(np.mean(exact), rel=1e-8)


@pytest.mark.parametrize("exp", [np.exp, math.exp])
@pytest.mark.parametrize(
    ("law", "exact"),
    [
        (Poisson(3), math.exp(3 * (math.e - 1))),
        (Binomial(2000, 0.001), (1 + 0.001 * (math.e - 1)) ** 2000),
        (NegativeBinomial(3, 0.2), (1 - 0.2 * (math.e - 1)) ** -3),
        (Gamma(3, 1.1), 11**3),
        (NegativeBinomial(1, 1), math.inf),
        (BetaNegativeBinomial(3, 2000, 2000), math.inf),
        (InverseGamma(1e3, 1e3), math.inf),
        (InverseGamma(1e12, 1e12), math.inf),
        (StudentT(1e9, 0, 1), math.inf),
        (Exp(Normal(0, 0.01)), math.inf),
    ],
    ids=repr,
)
def test_overflow_is_told_from_divergence(law, exact, exp):
    assert law.expect(exp) == pytest.approx(exact, rel=1e-9)


def test_fast_growth_that_the_tails_outrun():
    found = Normal(-3, 1).expect(lambda x: np.exp(0.4 * x * x))
    assert found == pytest.approx(math.sqrt(5) * math.exp(18), rel=1e-9)
    assert StudentT(5, 0, 1).expect(lambda x: x**4) == pytest.approx(25, rel=1e-9)


@pytest.mark.parametrize("law", [Poisson(0), Poisson(1e-20), NegativeBinomial(2, 0)], ids=repr)
def test_one_value_can_be_the_whole_region(law):
    assert law.hdi(0.95) == [(0, 0)]

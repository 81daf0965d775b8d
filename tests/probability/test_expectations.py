"""``expect`` with functions as people write them, against generating functions."""

import math

import numpy as np
import pytest
from scipy import stats

from conjugate.errors import InvalidDataError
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


def test_a_narrow_window():
    found = Beta(9, 31).expect(lambda t: (t > 0.2) & (t < 0.205))
    assert found == pytest.approx(0.030379979785, rel=1e-9)


@pytest.mark.parametrize(
    "distribution",
    [
        Beta(0.2, 31),
        Gamma([3, 300], 2),
        StudentT(1, 0, 1),
        Poisson(1e8),
        MixtureOf([Normal(-5, 1), Normal(5, 0.01)], [0.99, 0.01]),
    ],
    ids=repr,
)
def test_any_window_with_a_five_thousandth_of_the_mass_is_found(distribution):
    for start in 1e-5, 0.0031, 0.2345, 0.5, 0.777, 0.9931, 0.9997:
        low, high = (np.max(distribution.ppf(q)) for q in (start, start + 2.1e-4))
        found = distribution.expect(lambda x, a=low, b=high: (x > a) & (x <= b), vectorized=True)
        exact = distribution.cdf(high) - distribution.cdf(low)
        assert found == pytest.approx(exact, rel=1e-7, abs=1e-15)


@pytest.mark.parametrize("width", [1e-4, 1e-7])
def test_breakpoints_declare_a_narrower_window(width):
    ends = 0.2, 0.2 + width
    found = Beta(9, 31).expect(lambda t: ends[0] < t < ends[1], breakpoints=[*ends, -3, 7])
    assert found == pytest.approx(width * stats.beta.pdf(0.2 + width / 2, 9, 31), rel=1e-6)


def test_breakpoints_declare_one_count_among_very_many():
    k = 10**9 + 12_345
    found = Poisson(1e9).expect(lambda x: x == k, breakpoints=[k], vectorized=True)
    assert found == pytest.approx(Poisson(1e9).pmf(k), rel=1e-6)


def test_a_function_gets_one_value_unless_it_is_declared_vectorized():
    seen = set()
    Beta([2, 3], 4).expect(lambda t: seen.add(np.ndim(t)) or t)
    assert seen == {0}
    with pytest.raises(InvalidDataError, match="vectorized=True"):
        Beta(2, 3).expect(np.max, vectorized=True)


@pytest.mark.parametrize("f", [lambda t: [t, t], lambda t: "1", lambda t: None, lambda t: int("x")])
def test_a_function_that_gives_no_number_is_refused(f):
    with pytest.raises(InvalidDataError, match="`f` must give one real number"):
        Beta(2, 3).expect(f)


def test_a_staircase_of_hundreds_of_steps():
    minutes = Gamma(50, 0.1)
    started = minutes.sf(np.arange(5000)).sum()  # E ceil(X) is the sum of P(X > k)
    assert minutes.expect(np.ceil, vectorized=True) == pytest.approx(started, rel=1e-8)

"""Counts against mpmath, against scipy where scipy is right, and against their own laws."""

import math

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from conjugate.errors import InvalidPriorError
from conjugate.probability import (
    BetaBinomial,
    BetaNegativeBinomial,
    Binomial,
    NegativeBinomial,
    Poisson,
    Shifted,
)
from tests.probability.sweep import WIDTH, log_error, noted, tail_error

ORDINARY = [
    Binomial(17, 0.3),
    Binomial(1, 0.3),
    Poisson(4.2),
    NegativeBinomial(2.5, 3.0),
    Shifted(NegativeBinomial(1, 3.0)),
    BetaBinomial(20, 2.5, 7),
    BetaBinomial(1, 2, 5),
    BetaBinomial(12, 0.4, 0.7),
    BetaBinomial(1500, 30, 7),
    BetaNegativeBinomial(3, 9.5, 4),
]


@pytest.fixture(autouse=True)
def _sixty_digits():
    with mp.workdps(60):
        yield


def exact_log_mass(d, k):
    k, values, gamma = mp.mpf(k), [mp.mpf(getattr(d, n)) for n in d.parameters], mp.loggamma

    def ways(hits, misses):
        return gamma(hits + misses + 1) - gamma(hits + 1) - gamma(misses + 1)

    def beta(a, b):
        return gamma(a) + gamma(b) - gamma(a + b)

    match d, values:
        case Binomial(), (n, p):
            return ways(k, n - k) + k * mp.log(p) + (n - k) * mp.log1p(-p)
        case Poisson(), (mean,):
            return k * mp.log(mean) - mean - gamma(k + 1)
        case NegativeBinomial(), (r, odds):
            return ways(k, r - 1) + k * mp.log(odds) - (k + r) * mp.log1p(odds)
        case BetaBinomial(), (n, a, b):
            return ways(k, n - k) + beta(a + k, b + n - k) - beta(a, b)
        case BetaNegativeBinomial(), (r, a, b):
            return ways(k, r - 1) + beta(a + r, b + k) - beta(a, b)


def exact_log_sum(d, first, last):
    """Of the masses from first to last: term by term at the ends, by Euler-Maclaurin between."""
    first, last = mp.mpf(first), mp.mpf(last)
    anchors = [first, *([last] if last < mp.inf else []), min(max(d.mode(), first), last)]
    scale = max(exact_log_mass(d, k) for k in anchors)

    def mass(k):
        return mp.exp(exact_log_mass(d, k) - scale)

    if last - first < 700:
        return scale + mp.log(mp.fsum(mass(first + i) for i in range(int(last - first) + 1)))
    total = mp.fsum(mass(first + i) for i in range(300))
    low, high = first + 299.5, last - 299.5
    ends = [(low, 1)]
    if last < mp.inf:
        total += mp.fsum(mass(last - i) for i in range(300))
        ends.append((high, -1))
    for end, sign in ends:
        total += sign * (mp.diff(mass, end) / 24 - 7 * mp.diff(mass, end, 3) / 5760)
    if last == mp.inf:
        high = mp.mpf(10) ** 40
        if isinstance(d, BetaNegativeBinomial):  # by now a pure power of k
            total += mass(high) * high / d.alpha
    cuts = {k + s * mp.mpf(2) ** j for k in anchors for s in (-1, 1) for j in range(4, 134)}
    cuts = sorted({low, high} | {cut for cut in cuts if low < cut < high})
    heights = [mass(cut) for cut in cuts]
    nodes, weights = np.polynomial.legendre.leggauss(16)
    for a, b, *height in zip(cuts, cuts[1:], heights, heights[1:], strict=False):
        if max(height) * (b - a) > 1e-14:
            values = (mass((a + b) / 2 + (b - a) / 2 * node) for node in nodes)
            total += mp.fdot(weights, values) * (b - a) / 2
    return scale + mp.log(total)


def random_case(kind, seed):
    rng = np.random.default_rng(seed)
    a, b, r = (10 ** rng.uniform(-6, 12, 3)).tolist()
    n = float(np.ceil(10 ** rng.uniform(0, 12)))
    p = float(rng.choice([min(a, b), max(min(a, b), max(a, b) / 1e3)]) / (a + b))
    d = kind(*{
        Binomial: (n, p),
        Poisson: (a,),
        NegativeBinomial: (r, a / r),
        BetaBinomial: (n, a, b),
        BetaNegativeBinomial: (min(n if seed % 2 else r, 1e12 * (a + 1) / b), a, b),
    }[kind])  # fmt: skip
    return d, 10 ** -rng.uniform(0.31, rng.choice([3, 20, 250])), bool(rng.integers(2))


KINDS = [Binomial, Poisson, NegativeBinomial, BetaBinomial, BetaNegativeBinomial]


@pytest.mark.parametrize("kind", KINDS)
def test_sweep_of_masses(kind):
    for seed in range(120 * WIDTH):
        d, _, _ = random_case(kind, seed)
        spread = min(d.std(), 1e12)
        ks = np.floor(d.mode() + spread * np.array([-30, -2, 0, 0.5, 7, 1000]))
        ks = np.clip([*ks, 0, 1, 40, 1e12], *d.support())
        exact = [float(exact_log_mass(d, k)) for k in ks]
        for found in d.logpmf(ks), [d.logpmf(k) for k in ks]:
            assert_allclose(found, exact, rtol=5e-10, atol=5e-10, err_msg=repr(d))
            for pair in zip(found, exact, strict=True):
                noted("log masses of counts", log_error(*pair))


@pytest.mark.parametrize("kind", KINDS)
def test_sweep_of_tails_and_quantiles(kind):
    for seed in range(4 * WIDTH):
        d, q, upper = random_case(kind, seed)
        k = d.isf(q) if upper else d.ppf(q)
        if k < 1e15:
            before, at = (d.sf if upper else d.cdf)([k * (1 - 1e-10) - 0.5, k * (1 + 1e-10)])
            assert (at <= q < before) if upper else (before < q <= at), (d, q, upper)
        k, high = min(k, 1e13), d.support()[1]
        if k < high:
            exact = float(exact_log_sum(d, k + 1, high) if upper else exact_log_sum(d, 0, k))
            found = d.logsf(k) if upper else d.logcdf(k)
            assert found == pytest.approx(exact, abs=1e-8, rel=1e-11), (d, k, upper)
            noted("tails of counts", tail_error(found, exact))


@pytest.mark.parametrize("d", ORDINARY, ids=repr)
def test_ordinary_cases_agree_with_scipy(d):
    frozen, x = d.to_scipy(), np.array([-3, 0, 1, 2, 5, 11, 12, 17, 1200])
    q = [0.013, 0.31, 0.52, 0.97]
    assert_allclose(d.pmf(x), frozen.pmf(x), rtol=1e-9)
    assert_allclose(d.cdf(x + 0.5), frozen.cdf(x), rtol=1e-9)
    assert_allclose(d.sf(x), frozen.sf(x), rtol=1e-9, atol=1e-11)
    assert_array_equal([d.ppf(q), d.isf(q)], [frozen.ppf(q), frozen.isf(q)])
    assert_allclose([d.mean(), d.var(), d.support()[1]], [*frozen.stats(), frozen.support()[1]])
    masses = frozen.pmf(np.arange(20000))
    assert d.mode() == masses.argmax()
    assert d.entropy() == pytest.approx(-(masses * np.log(masses + 1e-300)).sum(), rel=1e-9)
    assert_array_equal(d.pmf([0.5, np.inf, -np.inf, -1]), 0)
    assert all(type(v) is float for v in (d.pmf(1), d.cdf(1), d.ppf(0.2), d.mean(), d.rvs()))


@pytest.mark.parametrize("d", ORDINARY, ids=repr)
def test_draws_follow_the_cdf(d):
    draws, k = d.rvs(20_000, random_state=1), d.ppf([0.1, 0.5, 0.9])
    assert_allclose((draws[:, None] <= k).mean(axis=0), d.cdf(k), atol=0.015)
    assert_allclose(d.logpmf(draws)[:50], [d.logpmf(x) for x in draws[:50]], rtol=1e-10)


@pytest.mark.parametrize("d", ORDINARY, ids=repr)
def test_quantiles_undo_tails(d):
    k = np.unique(d.ppf(np.linspace(0.001, 0.999, 12)))
    assert_array_equal(d.ppf(d.cdf(k)), k)
    assert_array_equal(d.isf(d.sf(k)), k)


@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        (Binomial, ([0, 5, 5, 40, 1e9], [0.3, 0, 1, 0.2, 1e-8])),
        (Poisson, ([0, 1e-6, 3, 1e9],)),
        (NegativeBinomial, ([1e-6, 2, 3e16, 5], [1e6, 0, 1e-16, 2])),
        (BetaBinomial, ([0, 1, 30, 1e7], [1, 1e-6, 1e9, 30], [2, 3, 2e9, 70])),
        (BetaNegativeBinomial, ([1, 2.5, 900], [0.5, 3, 1e9], [2, 3, 2e9])),
    ],
)
def test_a_batch_is_its_members(kind, columns):
    batch, members = kind(*columns), [kind(*row) for row in zip(*columns, strict=True)]
    questions = {"logpmf": [0, 5, 2e6], "logcdf": [0, 5, 2e6], "logsf": [4], "ppf": [0, 0.3, 0.9]}
    for method, values in questions.items():
        each = [[getattr(d, method)(value) for d in members] for value in values]
        assert_allclose(getattr(batch, method)(np.c_[values]), each, rtol=1e-9, atol=1e-10)
    for method in "mean", "var", "mode", "entropy":
        each = [getattr(d, method)() for d in members]
        assert_allclose(getattr(batch, method)(), each, rtol=1e-8, atol=1e-10)
    assert np.isfinite(batch.logpmf(batch.rvs((50, len(members)), random_state=0))).all()


@pytest.mark.parametrize(
    ("d", "value"),
    [
        (Binomial(7, 0), 0),
        (Binomial(7, 1), 7),
        (Binomial(1, 1), 1),
        (Binomial(0, 0.4), 0),
        (Poisson(0), 0),
        (NegativeBinomial(2, 0), 0),
        (BetaBinomial(0, 2, 3), 0),
    ],
    ids=repr,
)
def test_a_certain_count(d, value):
    near = value + np.array([-1, 0, 1])
    assert_allclose([d.pmf(near), d.cdf(near), d.sf(near)], [[0, 1, 0], [0, 1, 1], [1, 0, 0]])
    assert d.interval(0.9) == (value, value)
    assert (d.mean(), d.mode(), d.centre(), d.rvs(), d.var()) == (value, value, value, value, 0)
    assert d.entropy() == pytest.approx(0, abs=1e-15)


def test_a_tiny_chance_of_failure_is_not_lost():
    assert NegativeBinomial(3e16, 1e-16).sf(0) == pytest.approx(1 - math.exp(-3), rel=1e-12)


def test_a_log_tail_outlives_the_tail():
    d = NegativeBinomial(3e4, 7 / 3)
    assert d.cdf(2e4) == 0
    assert d.logcdf(2e4) == pytest.approx(float(exact_log_sum(d, 0, 2e4)), rel=1e-11)


@pytest.mark.parametrize("trials", [1e7, 1e9])
def test_many_beta_binomial_trials(trials):
    d = BetaBinomial(trials, 30, 70)
    exact = float(mp.exp(exact_log_sum(d, 0.8 * trials + 1, trials)))
    assert d.sf(0.8 * trials) == pytest.approx(exact, rel=1e-9, abs=0)
    assert exact == pytest.approx(1.8e-27, rel=0.03, abs=0)
    assert d.cdf(d.median() - 1) < 0.5 <= d.cdf(d.median())


def test_the_geometric_predictive_of_a_flat_prior():
    d = Shifted(BetaNegativeBinomial(1, 1, 1))
    assert d.pmf(1) == pytest.approx(1 / 2)
    assert d.expect(np.ones_like) == pytest.approx(1, rel=1e-9)
    assert_allclose(d.sf([9, 1e12, 1e300]), [0.1, 1 / (1e12 + 1), 1e-300], rtol=1e-10)
    assert d.mean() == d.var() == d.expect(lambda k: k) == math.inf
    assert BetaNegativeBinomial(1, 1e-6, 1).median() == math.inf


@pytest.mark.parametrize(
    "d",
    [
        Poisson(1e5),
        Poisson(1e12),
        BetaBinomial(1e9, 0.3, 0.2),
        BetaNegativeBinomial(2.5, 2.3, 40),
        NegativeBinomial(1e-3, 1e9),
    ],
    ids=repr,
)
def test_sums_too_long_to_add(d):
    assert d.expect(lambda k: (k - d.mean()) ** 2) == pytest.approx(d.var(), rel=1e-8)


def test_huge_draws_have_the_right_spread():
    for d in (
        Poisson(1e20),
        Binomial(1e15, 0.7),
        Binomial(1e12, 0.3),
        Binomial(1e17, 0.3),
        Binomial(1e20, 0.7),
        Binomial(1e20, 1e-19),
        BetaBinomial(1e20, 3, 4),
    ):
        z = (d.rvs(4000, random_state=0) - d.mean()) / d.std()
        assert_allclose([z.mean(), z.std()], [0, 1], atol=0.06)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Binomial(2.5, 0.5), "trials is 2.5"),
        (lambda: Binomial(2, [0.5, 1.5]), r"p\[1\] is 1.5"),
        (lambda: Poisson(-1), "mean_count is -1"),
        (lambda: NegativeBinomial(0, 1), "successes is 0"),
        (lambda: BetaBinomial(math.inf, 1, 1), "trials is inf"),
        (lambda: BetaBinomial([1, 2], [1, 2, 3], 1), "alpha has shape"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises(InvalidPriorError, match=message):
        make()

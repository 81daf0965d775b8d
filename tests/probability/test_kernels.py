"""`FromKernel` and `Conditional`, against distributions that have formulas."""

import pickle

import attrs
import numpy as np
import pytest
from scipy import special, stats

import conjugate as cj
from conjugate.domains import Interval, angle, count, open_unit, positive, positive_count, real
from conjugate.probability import (
    Beta,
    Conditional,
    FromKernel,
    Gamma,
    Normal,
    Pareto,
    Poisson,
    StudentT,
    Uniform,
    VonMises,
)

PLANE = {"a": real, "b": real}


def gamma_kernel(shape, rate):
    return lambda x: (shape - 1) * np.log(x) - rate * x


def beta_kernel(a, b):
    return lambda x: (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)


KNOWN = {
    "a pole at 0": (gamma_kernel(0.2, 3), positive, Gamma(0.2, 3)),
    "tiny": (gamma_kernel(4, 1e40), positive, Gamma(4, 1e40)),
    "narrow": (gamma_kernel(3e8, 1e6), positive, Gamma(3e8, 1e6)),
    "poles at both ends": (beta_kernel(0.5, 0.5), open_unit, Beta(0.5, 0.5)),
    "near 0": (beta_kernel(3, 1e6), open_unit, Beta(3, 1e6)),
    "far and heavy": (lambda x: -2 * np.log1p((x - 1e6) ** 2 / 3), real, StudentT(3, 1e6, 1)),
    "a floor": (lambda x: -3.5 * np.log(x), Interval(low=2), Pareto(2.5, 2)),
    "flat": (lambda x: 0.0, Interval(-2, 5), Uniform(-2, 5)),
    "an angle": (lambda x: 3 * np.cos(x - np.pi), angle, VonMises(np.pi, 3)),
    "counts": (lambda k: k * np.log(500) - special.gammaln(k + 1), count, Poisson(500)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_kernel_gives_its_distribution(name):
    log_kernel, support, exact = KNOWN[name]
    found, tails = FromKernel(log_kernel, support), np.array([1e-7, 2e-4, 0.025, 0.4])
    low, high = exact.ppf(tails), exact.isf(tails)
    assert found.ppf(tails) == pytest.approx(low, rel=1e-8, abs=0)
    assert found.isf(tails) == pytest.approx(high, rel=1e-8, abs=0)
    assert found.cdf(low) == pytest.approx(exact.cdf(low), rel=1e-8, abs=0)
    assert found.sf(high) == pytest.approx(exact.sf(high), rel=1e-8, abs=0)
    assert found.log_density(high) == pytest.approx(exact.log_density(high), abs=1e-8)
    assert abs(found.mean() - exact.mean()) < 1e-8 * exact.std()
    assert found.std() == pytest.approx(exact.std(), rel=1e-8, abs=0)
    draws = found.rvs(4000, rng=0)
    assert np.mean(draws <= low[-1]) == pytest.approx(exact.cdf(low[-1]), abs=0.03)


def test_a_batch_calls_its_kernel_no_more_often_than_a_few_members_would():
    shapes, calls = np.geomspace(0.5, 1e4, 1000), []

    def log_kernel(x):
        calls.append(x.shape)
        return (shapes - 1) * np.log(x) - x

    batch = FromKernel(log_kernel, positive)
    assert batch.ppf(0.025) == pytest.approx(stats.gamma(shapes).ppf(0.025), rel=1e-8)
    assert batch.log_normaliser == pytest.approx(special.gammaln(shapes), rel=1e-9, abs=1e-9)
    assert len(calls) < 50


def test_two_peaks_far_apart():
    both = FromKernel(lambda x: np.logaddexp(-x * x / 2, -((x - 80) ** 2) / 2), real)
    assert both.mean() == pytest.approx(40)
    assert np.ravel(both.hdi()) == pytest.approx(
        np.add.outer([0, 80], [-1.959964, 1.959964]).ravel()
    )


def test_moments_that_do_not_exist():
    assert np.isnan(FromKernel(lambda x: -np.log1p(x * x), real).mean())
    assert FromKernel(lambda x: -2 * np.log1p(x), positive).mean() == np.inf
    zeta = FromKernel(lambda k: -2.5 * np.log(k), positive_count)
    assert zeta.mean() == pytest.approx(special.zeta(1.5) / special.zeta(2.5), rel=1e-8)
    assert zeta.sf(1e6) == pytest.approx(special.zeta(2.5, 1e6 + 1) / special.zeta(2.5), rel=1e-8)
    assert zeta.var() == np.inf


def narrow_ridge(x):
    return -((x["a"] - 3) ** 2) / 2 - (x["b"] - x["a"]) ** 2 / 2e-4


def test_two_unknowns_on_a_narrow_ridge():
    joint = FromKernel(narrow_ridge, PLANE)
    exact = stats.multivariate_normal([3, 3], [[1, 1], [1, 1.0001]])
    assert joint.logpdf({"a": 2.0, "b": 2.01}) == pytest.approx(exact.logpdf([2, 2.01]), abs=1e-9)
    assert joint.marginal("b").cdf(1) == pytest.approx(stats.norm(3, 1.0001**0.5).cdf(1), rel=1e-8)
    draws = joint.rvs(1000, rng=0)
    assert stats.kstest((draws["b"] - draws["a"]) * 100, "norm").pvalue > 1e-3
    assert pickle.loads(pickle.dumps(joint)) == joint


@pytest.mark.parametrize(
    ("log_kernel", "support"),
    [
        (lambda x: 0.0, real),
        (lambda x: -np.log1p(x), positive),
        (lambda x: -np.log(x * (1 - x)), open_unit),
        (lambda x: -x * x + 1e-6 * x**4, real),
        (lambda x: np.full_like(x, -np.inf), real),
        (lambda k: -np.log(k), positive_count),
        (lambda k: k, count),
        (lambda k: 1e-3 * k * k - k, count),
        (lambda x: -((x["a"] - x["b"]) ** 2), PLANE),
    ],
)
def test_a_divergent_kernel_is_improper(log_kernel, support):
    with pytest.raises(cj.ImproperPriorError):
        FromKernel(log_kernel, support)


@pytest.mark.parametrize(
    ("log_kernel", "support", "words"),
    [
        (lambda x: np.log(x - 1) - x, positive, "`log_kernel` is NaN at"),
        (lambda x: np.where(abs(x - 0.8) < 0.1, np.nan, -x * x), real, "`log_kernel` is NaN at"),
        (lambda x: -np.sum(x * x), real, "`log_kernel` gave the shape"),
        (lambda x: -x if x > 0 else x, real, "`log_kernel` must give a number for each"),
        (lambda x: (-x * x, x), real, "`log_kernel` gave 2 values"),
        (lambda x: -x, (0, 1), "must be a domain"),
        (lambda x: np.sin(1e7 * x) - x * x, real, "floats resolve"),
        (gamma_kernel(3e15, 1e15), positive, "floats resolve"),
    ],
)
def test_what_cannot_be_integrated_is_refused(log_kernel, support, words):
    with pytest.raises(cj.ConjugateError, match=words):
        FromKernel(log_kernel, support)


def test_a_conditional_has_the_density_marginals_and_draws_of_its_joint():
    joint = Conditional({"a": Normal([1, 2], 2), "b": lambda a: Normal(3 * a, 1)})
    exact = stats.multivariate_normal([2, 6], [[4, 12], [12, 37]])
    assert joint.logpdf({"a": 0.5, "b": 2.0})[1] == pytest.approx(exact.logpdf([0.5, 2]))
    assert joint.marginal("b").sf(9) == pytest.approx(stats.norm([3, 6], 37**0.5).sf(9), rel=1e-8)
    draws = joint.rvs((2000, 2), rng=0)
    assert stats.kstest((draws["b"] - 3 * draws["a"]).ravel(), "norm").pvalue > 1e-3


def test_a_conditional_is_not_asked_about_an_impossible_value():
    joint = Conditional({"rate": Gamma(3, 2), "wait": lambda rate: Gamma(1, rate)})
    assert joint.pdf({"rate": -1.0, "wait": 1.0}) == 0
    with pytest.raises(cj.InvalidPriorError, match="function"):
        Conditional({"rate": Gamma(3, 2), "wait": Gamma(1, 1)})


@pytest.mark.parametrize(("distance", "width"), [(1000, 1), (1e6, 1), (10, 0.01)])
def test_a_remote_second_peak_is_found(distance, width):
    peaks = stats.norm([-distance, distance], width)
    both = FromKernel(lambda x: special.logsumexp(peaks.logpdf(x[..., None]), axis=-1), real)
    assert both.cdf([0, distance]) == pytest.approx([0.5, 0.75], rel=1e-8)
    assert both.var() == pytest.approx(distance**2 + width**2, rel=1e-8)


@pytest.mark.parametrize(
    ("log_kernel", "support", "exact"),
    [
        (lambda x: np.log(stats.norm.pdf(x, 500)), real, stats.norm(500)),
        (lambda x: 1000 - x - np.exp(1000 - x), real, stats.gumbel_r(1000)),
        (lambda x: np.where(x > 20, -x, -np.inf), positive, stats.expon(20)),
        (lambda k: np.where(k >= 50, -k * np.log(2), -np.inf), count, stats.geom(0.5, 49)),
    ],
)
def test_a_kernel_may_be_0_until_near_its_mass(log_kernel, support, exact):
    found, points = FromKernel(log_kernel, support), exact.ppf([0.1, 0.9])
    assert found.cdf(points) == pytest.approx(exact.cdf(points), rel=1e-8)
    assert found.var() == pytest.approx(exact.var(), rel=1e-8)


def test_counts_with_two_peaks_are_summed_or_refused():
    def both(second):
        return lambda k: np.logaddexp(stats.poisson.logpmf(k, 2), stats.poisson.logpmf(k, second))

    assert FromKernel(both(2000), count).mean() == pytest.approx(1001, rel=1e-8)
    valley = FromKernel(lambda k: 0.01 * (k - 500) ** 2, Interval(0, 1000, whole=True))
    assert valley.cdf(500) == pytest.approx(0.5, rel=1e-8)
    with pytest.raises(cj.ConvergenceError, match="one peak"):
        FromKernel(both(3e4), count)


def test_draws_of_counts_that_are_too_spread_to_list():
    powers = np.array([1.2, 2.5])
    draws = FromKernel(lambda k: -powers * np.log(k), positive_count).rvs((20_000, 2), rng=0)
    for k in 1, 10, 1e4, 1e12:
        exact = special.zeta(powers, k + 1) / special.zeta(powers)
        assert np.mean(draws > k, axis=0) == pytest.approx(exact, abs=0.01)
    draws = FromKernel(lambda k: -abs(k - 5e5) / 1e4, count).rvs(20_000, rng=0)
    assert stats.kstest(draws, stats.laplace(5e5, 1e4).cdf).pvalue > 1e-3


def test_a_kernel_is_a_frozen_value():
    waits = FromKernel(gamma_kernel(3, 2), positive)
    assert attrs.evolve(waits, log_kernel=gamma_kernel(8, 2)).mean() == pytest.approx(4)
    with pytest.raises(AttributeError):
        waits.domain = real
    with pytest.raises(cj.InvalidPriorError, match="another kind"):
        attrs.evolve(waits, support=count)

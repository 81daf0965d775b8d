"""Integrals whose values are known, and ones that have none."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma, ndtr

from conjugate.errors import ConvergenceError
from conjugate.numerics.quadrature import integral, log_integral, quantile_edges, shared_panels
from conjugate.probability import Beta, Gamma, InverseGamma, Normal, Pareto, StudentT

STANDARD = Normal(0, 1)


@pytest.mark.parametrize(
    ("law", "f", "exact"),
    [
        (STANDARD, np.cos, math.exp(-0.5)),
        (STANDARD, lambda x: np.exp(20 * x), math.exp(200)),
        (STANDARD, lambda x: np.log(abs(x)), -(np.euler_gamma + math.log(2)) / 2),
        (STANDARD, lambda x: x > 30, ndtr(-30)),
        (STANDARD, lambda x: 2, 2),
        (StudentT(1, 0, 1), lambda x: abs(x) ** 0.5, math.sqrt(2)),
        (StudentT(2.2, 0, 1), np.square, 11),
        (Pareto(1.1, 1), lambda x: x, 11),
        (Beta(1e-6, 1e-6), lambda x: x * (1 - x), 1e-6 / (2 + 4e-6)),
        (Beta(1e-3, 3e-3), lambda x: x, 0.25),
        (Beta(3e11, 7e11), lambda x: x, 0.3),
        (Beta(2, 3), lambda x: np.log1p(-x), digamma(3) - digamma(5)),
        (Gamma(1e-6, 2), np.square, 1e-6 * (1 + 1e-6) / 4),
        (Gamma(1e12, 1), lambda x: x, 1e12),
    ],
)
def test_known_expectations(law, f, exact):
    assert law.expect(f) == pytest.approx(exact, rel=2e-9, abs=0)


def test_jumps_and_kinks_are_found_wherever_they_lie():
    at = np.random.default_rng(0).uniform(-4, 4, 200)
    edges = quantile_edges(STANDARD, shape=at.shape)
    assert_allclose(integral(lambda x: x < at, edges, STANDARD.log_density), ndtr(at), rtol=1e-9)
    loss = integral(lambda x: np.maximum(x - at, 0), edges, STANDARD.log_density)
    assert_allclose(loss, STANDARD.pdf(at) - at * ndtr(-at), rtol=1e-9)


@pytest.mark.parametrize(
    ("law", "f", "value"),
    [
        (StudentT(1, 0, 1), abs, math.inf),
        (StudentT(1, 0, 1), lambda x: x, math.nan),
        (StudentT(2, 5, 1), lambda x: -(x**2), -math.inf),
        (Pareto(1, 1), lambda x: x, math.inf),
        (InverseGamma(1, 1), lambda x: x, math.inf),
        (InverseGamma(50, 50), lambda x: np.exp(x / 2), math.inf),
        (Gamma(0.5, 1), lambda x: 1 / x, math.inf),
        (Beta(2, 0.5), lambda x: 1 / (1 - x), math.inf),
    ],
)
def test_divergence_is_recognised(law, f, value):
    assert_allclose(law.expect(f), value)


def test_one_member_diverges_and_its_neighbour_does_not():
    assert_allclose(Pareto([0.5, 3], 2).expect(lambda x: x), [math.inf, 3])


@pytest.mark.parametrize(
    ("law", "f"),
    [(STANDARD, np.sqrt), (STANDARD, lambda x: np.sin(1e9 * x) + 1), (Pareto(1.001, 1), abs)],
)
def test_what_cannot_be_reached_is_refused(law, f):
    with pytest.raises(ConvergenceError):
        law.expect(f)


def test_sharp_peaks_far_outside_the_edges_in_logs():
    peaks = Normal([0, 50, -1e5], [1e-9, 1, 10])
    found = log_integral(
        lambda u: peaks.log_density(u) - 5000, quantile_edges(STANDARD, shape=(3,))
    )
    assert_allclose(found, -5000, rtol=0, atol=1e-8)


def test_many_integrands_share_one_grid():
    peaks, calls = Normal([0, 3, 40], [1, 1e-3, 2]), []

    def log_f(u):
        calls.append(u.ndim)
        return peaks.log_density(u[:, None]) + np.where(u > 0, [[0], [-700], [5]], -np.inf).T

    found = log_integral(log_f, np.array([-9.0, 0, 70]), shared=True)
    assert_allclose(found, [math.log(0.5), -700, 5], rtol=0, atol=1e-8)
    assert set(calls) == {1}


def test_shared_panels_follow_each_member():
    peaks = Normal([0, 1], [1, 0.05])
    edges, log_scale, coefficients = shared_panels(
        lambda u: peaks.log_density(u[:, None]), np.array([-9.0, 9.0]), 1e-10
    )
    running = np.cumsum(np.exp(log_scale) * coefficients[0], axis=0)
    assert_allclose(running, ndtr((edges[1:, None] - [0, 1]) / [1, 0.05]), atol=1e-10)

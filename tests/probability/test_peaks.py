"""Modes and regions of highest density."""

import math

import numpy as np
import pytest

from conjugate import probability as pr
from conjugate.errors import ConvergenceError, UnsupportedError
from conjugate.numerics.roots import find_root, first_integer

CONTINUOUS = [
    pr.Beta(9, 31),
    pr.Beta(0.5, 2),
    pr.Beta(3, 1),
    pr.Beta(1, 1),
    pr.Beta(0.3, 0.8),
    pr.Beta(1.001, 5),
    pr.Beta(1e12, 3e11),
    pr.Gamma(2.5, 1e-9),
    pr.InverseGamma(0.5, 2),
    pr.StudentT(0.7, 1e3, 2),
    pr.Pareto(2, 3),
    pr.UniformPareto(3, 2),
    pr.VonMises(2, 0.5),
    pr.Exp(pr.Normal(0, 3)),
    pr.Exp(pr.StudentT(3, 0, 0.5)),
    pr.Exp(pr.StudentT(60, 0, 0.5)),
    pr.Scaled(pr.Beta(0.5, 0.7), -3),
    pr.MixtureOf([pr.Normal(-5, 1), pr.Normal(0, 0.01), pr.Normal(40, 2)], [0.5, 0.1, 0.4]),
    pr.MixtureOf([pr.Beta(1, 1), pr.Beta(300, 200)], [0.2, 0.8]),
]


@pytest.mark.parametrize("mass", [0.3, 0.95])
@pytest.mark.parametrize("law", CONTINUOUS, ids=repr)
def test_hdi_is_a_level_set_with_the_right_mass(law, mass):
    low, high = np.transpose(law.hdi(mass))
    assert np.sum(law.cdf(high) - law.cdf(low)) == pytest.approx(mass, rel=1e-8)
    x = law.ppf(np.linspace(1e-4, 1 - 1e-4, 2000))
    inside = ((low <= x[:, None]) & (x[:, None] <= high)).any(axis=1)
    lowest_inside = min(law.logpdf(x[inside]).min(), law.logpdf(high).min())
    assert lowest_inside >= law.logpdf(x[~inside]).max() - 1e-7


@pytest.mark.parametrize("mass", [0.2, 0.9])
@pytest.mark.parametrize(
    "law",
    [
        pr.Poisson(0.3),
        pr.Poisson(4321.5),
        pr.BetaBinomial(40, 0.4, 0.6),
        pr.MixtureOf([pr.Poisson(3.3), pr.Poisson(60.2)], [0.4, 0.6]),
    ],
    ids=repr,
)
def test_discrete_hdi_takes_the_likeliest_values_first(law, mass):
    pmf = law.pmf(np.arange(6000))
    order = np.argsort(-pmf)
    wanted = order[: np.searchsorted(np.cumsum(pmf[order]), mass) + 1]
    got = [k for low, high in law.hdi(mass) for k in range(int(low), int(high) + 1)]
    assert got == sorted(wanted)
    assert pr.Univariate.mode(law) == order[0]


def test_a_u_shape_has_two_pieces():
    edge = math.sin(0.475 * math.pi / 2) ** 2  # the arcsine law's quantile
    np.testing.assert_allclose(pr.Beta(0.5, 0.5).hdi(0.95), [(0, edge), (1 - edge, 1)], rtol=1e-9)


def test_regions_that_end_nearer_a_boundary_than_floats_can_tell():
    law = pr.Beta(1e-3, 1e-3)
    np.testing.assert_allclose(law.hdi(0.9), [(0, law.ppf(0.45)), (1, 1)], rtol=1e-7)
    with pytest.raises(ConvergenceError):
        pr.Exp(pr.StudentT(1e-3)).hdi(0.1)


def test_hdi_of_none_or_all_of_the_mass():
    assert pr.Gamma(3, 2).hdi(0) == [(1, 1)]
    assert pr.Gamma(3, 2).hdi(1) == [(0, math.inf)]
    assert pr.Beta(0.5, 0.5).hdi(1) == [(0, 1)]


def test_hdi_of_a_batch():
    shapes = [0.5, 1.0, 4.0, 90.0]
    members = [pr.Beta(a, 3).hdi(0.9)[0] for a in shapes]
    np.testing.assert_allclose(np.transpose(pr.Beta(shapes, 3).hdi(0.9)[0]), members, rtol=1e-8)
    with pytest.raises(UnsupportedError, match="one distribution"):
        pr.Beta(shapes, 0.5).hdi(0.9)


@pytest.mark.parametrize(
    ("law", "mode"),
    [
        (pr.Beta(0.5, 2), 0),
        (pr.Beta(2, 0.5), 1),
        (pr.Beta(3, 1), 1),
        (pr.Gamma(0.5, 2), 0),
        (pr.Pareto(2, 3), 3),
        (pr.Weibull(2, 0.5), 1),
        (pr.Exp(pr.Normal(1, 12)), math.exp(1 - 144)),
        (pr.Power(pr.Beta(3, 3), 0.5), math.sqrt(5 / 9)),
        (pr.MixtureOf([pr.Normal(0, 1), pr.Normal(50, 1e-3)], [0.99, 0.01]), 50),
    ],
    ids=repr,
)
def test_modes(law, mode):
    assert law.mode() == pytest.approx(mode, rel=1e-7, abs=0)


def test_roots_at_any_scale_are_found_from_one_start():
    roots = np.array([-1e300, -3.0, 1e-200, 7e40])
    found = find_root(lambda x: (np.sign(x - roots), None), 1.0, -np.inf, np.inf)
    np.testing.assert_allclose(found, roots, rtol=1e-15)
    steps = np.array([0, 5, 1e15, 1e200])
    np.testing.assert_array_equal(first_integer(lambda k: k >= steps, 40.0, 0.0, np.inf), steps)


def test_a_search_that_meets_nan_raises():
    with pytest.raises(ConvergenceError):
        find_root(lambda x: (x * np.nan, None), 0.0, -1.0, 1.0)


def test_spikes_a_few_floats_wide_are_refused():
    spikes = [pr.Pareto(1.34e10, 4.06e10), pr.Pareto(1.8e7, 1.29e-4), pr.Pareto(1.14, 2)]
    with pytest.raises(ConvergenceError):
        pr.MixtureOf(spikes, [0.2, 0.5, 0.3]).hdi(0.9)

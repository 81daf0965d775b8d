"""Every continuous distribution against mpmath, at shapes from 1e-6 to 1e12 and in far tails."""

import math

import mpmath as mp
import numpy as np
import pytest

from tests.probability.continuous_oracles import cases
from tests.probability.sweep import DIGITS, generators, log_error, log_uniform, noted, tail_error

NAMES = list(cases(np.random.default_rng(0)))
TINY, HUGE = np.finfo(float).tiny, np.finfo(float).max

pytestmark = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(DIGITS):
        yield


def sweep(name, count):
    for rng in generators(name, 1 if "mises" in name else count):
        yield rng, *cases(rng)[name]()


def tail_masses(rng):
    return [rng.uniform(), *(log_uniform(rng, low, 0.5) for low in (1e-4, 1e-20, 1e-300))]


def test_densities_and_tails(name):
    for rng, law, exact in sweep(name, 6):
        low, high = law.support()
        xs = [f(p) for p in tail_masses(rng) for f in (law.ppf, law.isf)]
        xs += [law.centre() * log_uniform(rng, 1 / far, far) for far in (1.01, 10, 1e30)]
        xs += [log_uniform(rng, 1e-305, 1e305), 1 - log_uniform(rng, 1e-16, 1), 1e-305, 1e305]
        xs = [x for x in xs if low < x < high and abs(x) > TINY]
        together = zip(law.logpdf(xs), law.logcdf(xs), law.logsf(xs), strict=True)
        for x, from_array in zip(xs, together, strict=True):
            density, (below, above) = exact.log_density(mp.mpf(x)), exact.log_tails(mp.mpf(x))
            for got in from_array, (law.logpdf(x), law.logcdf(x), law.logsf(x)):
                assert noted("continuous log densities", log_error(got[0], density)) <= 1e-9, (
                    law,
                    x,
                )
                for tail, exact_tail in (got[1], below), (got[2], above):
                    assert noted("continuous tails", tail_error(tail, exact_tail)) <= 1e-8, (law, x)


def test_quantiles_are_bracketed_by_the_exact_tails(name):
    for rng, law, exact in sweep(name, 4):
        low, high = law.support()
        spread = min(law.isf(0.3) - law.ppf(0.3), getattr(law, "scale", 1)) if low < 0 else 0

        def log_tail(x, upper, low=low, high=high, exact=exact):
            if not low < x < high:
                return 0 if (x <= low) == upper else -mp.inf
            return exact.log_tails(x)[upper]

        masses = tail_masses(rng)
        for upper, inverse in enumerate((law.ppf, law.isf)):
            for p, from_array in zip(masses, inverse(masses), strict=True):
                for x in {inverse(p), float(from_array)}:
                    near = mp.mpf(np.clip(x, -HUGE, HUGE))
                    slack = max(1e-8 * max(abs(near), spread), TINY)
                    ends = near - slack, near + slack
                    ends = ends if math.isfinite(x) else sorted((near, mp.mpf(x)))
                    least, most = sorted(log_tail(end, upper) for end in ends)
                    assert least <= mp.log(p) <= most, (law, p, upper, x)


def test_moments_and_entropy(name):
    for _, law, exact in sweep(name, 10):
        mean, square = exact.moment(1), exact.moment(2)
        assert law.mean() == pytest.approx(float(mean), rel=1e-9, abs=1e-300), law
        if mp.isfinite(square):
            assert law.var() == pytest.approx(float(square - mean**2), rel=1e-8, abs=1e-300), law
        else:
            assert not math.isfinite(law.var()), law
        if exact.entropy:
            assert noted("entropies", log_error(law.entropy(), exact.entropy())) <= 1e-9, law


def test_no_nearby_point_is_higher_than_the_mode(name):
    for _, law, exact in sweep(name, 4):
        mode, (low, high) = law.mode(), law.support()
        peak = mp.mpf(law.logpdf(mode)) if mode in (low, high) else exact.log_density(mp.mpf(mode))
        for x in mode * (1 - 1e-8), mode * (1 + 1e-8), *law.ppf([0.01, 0.3, 0.5, 0.7, 0.99]):
            if low < x < high and abs(x) > TINY:
                assert exact.log_density(mp.mpf(x)) <= peak + 1e-12, (law, x)

"""A mixture of angles is one distribution on one turn, wherever its components cut the circle."""

import numpy as np
import pytest
from scipy import integrate, stats

from conjugate.probability import MixtureOf, VonMises

CASES = [
    ([0.0, 3.0], [2.0, 1.0], [0.6, 0.4]),
    ([3.0, -3.0], [30.0, 5.0], [0.5, 0.5]),
    ([0.5, 20.0, -9.0], [0.3, 4.0, 60.0], [0.2, 0.5, 0.3]),
]


@pytest.mark.parametrize(("directions", "concentrations", "shares"), CASES)
def test_tails_moments_and_draws_follow_the_periodic_density(directions, concentrations, shares):
    mixture = MixtureOf(list(map(VonMises, directions, concentrations)), shares)
    low, high = mixture.support()

    def area(start, stop, power=0):
        def height(x):
            return x**power * (shares @ stats.vonmises.pdf(x, concentrations, directions))

        return integrate.quad(height, start, stop, epsabs=0, epsrel=1e-11)[0]

    assert high - low == pytest.approx(2 * np.pi)
    for x in low + np.array([0.01, 2.0, 4.0, 6.2]):
        assert mixture.cdf(x) == pytest.approx(area(low, x), rel=1e-8)
        assert mixture.sf(x) == pytest.approx(area(x, high), rel=1e-8)
    assert area(low, mixture.ppf(0.3)) == pytest.approx(0.3, rel=1e-8)
    assert mixture.mean() == pytest.approx(area(low, high, 1), rel=1e-8)
    assert mixture.var() == pytest.approx(area(low, high, 2) - area(low, high, 1) ** 2, rel=1e-7)
    assert stats.kstest(mixture.rvs(2000, 0), mixture.cdf).pvalue > 1e-3
    assert sum(area(*ends) for ends in mixture.hdi(0.8)) == pytest.approx(0.8, rel=1e-6)


def test_each_member_of_a_batch_has_its_own_turn():
    def mixed(direction):
        return MixtureOf([VonMises(direction, 2.0), VonMises(3.0, 1.0)], [0.6, 0.4])

    batch = mixed(np.array([0.0, 9.0]))
    for question in (lambda it: it.cdf(1.0), lambda it: it.ppf(0.9), lambda it: it.mean()):
        assert question(batch) == pytest.approx([question(mixed(0.0)), question(mixed(9.0))])

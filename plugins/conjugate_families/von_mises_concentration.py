"""Angles scattered about a known direction, by an unknown amount."""

import numpy as np
from scipy.special import i0e

from conjugate import ExponentialFamily, Real, constant
from conjugate.domains import angle, positive
from conjugate.probability import VonMises


class VonMisesConcentration(ExponentialFamily):
    """x ~ VonMises(known_direction, theta), with the conjugate prior of an exponential family.

    Angles are in radians. To state a prior, update ``reference()`` with imagined observations.
    One that is off the known direction makes it proper.

    Parameters
    ----------
    total, strength
        The sum of cos(x - known_direction), and the number of observations, that the belief is
        worth.
    known_direction
        The angle about which the observations are scattered.

    Examples
    --------
    >>> prior = VonMisesConcentration.reference(known_direction=0)
    >>> round(prior.update([0.3, -0.5, 0.1, 0.9, -0.2]).parameter.mean(), 6)
    6.441572
    """

    known_direction: float = constant(angle)
    observation = angle
    unknown = positive
    unknown_name = "concentration"

    def sufficient(self, x: Real) -> Real:
        return np.cos(x - self.known_direction)

    def natural(self, theta: Real) -> Real:
        return theta

    def log_partition(self, theta: Real) -> Real:
        return theta + np.log(i0e(theta))  # log I0(theta), which would overflow

    def log_base(self, x: Real) -> Real:
        return -np.log(2 * np.pi)

    def likelihood(self, theta: Real) -> VonMises:
        return VonMises(self.known_direction, theta)

"""Positive amounts whose rate is known, and whose shape is not."""

import numpy as np
from scipy.special import gammaln

from conjugate import ExponentialFamily, Real, constant
from conjugate.domains import positive
from conjugate.probability import Gamma


class GammaShape(ExponentialFamily):
    """x ~ Gamma(theta, known_rate), with the conjugate prior of an exponential family.

    To state a prior, update ``reference()`` with imagined observations.

    Parameters
    ----------
    total, strength
        The sum of log x, and the number of observations, that the belief is worth.
    known_rate
        The rate of the observations, so that their mean is theta / known_rate.

    Examples
    --------
    >>> posterior = GammaShape.reference(known_rate=1).update([1.2, 3.4, 2.2, 5.1])
    >>> round(posterior.parameter.mean(), 6)
    3.209758
    """

    known_rate: float = constant(positive)
    observation = unknown = positive
    unknown_name = "shape"

    def sufficient(self, x: Real) -> Real:
        return np.log(x)

    def natural(self, theta: Real) -> Real:
        return theta

    def log_partition(self, theta: Real) -> Real:
        return gammaln(theta) - theta * np.log(self.known_rate)

    def log_base(self, x: Real) -> Real:
        return -self.known_rate * x - np.log(x)

    def likelihood(self, theta: Real) -> Gamma:
        return Gamma(theta, self.known_rate)

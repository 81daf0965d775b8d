"""Proportions that are measured, not counted, from a Beta distribution that is unknown."""

import numpy as np
from scipy.special import betaln

from conjugate import ExponentialFamily, Real
from conjugate.domains import open_unit, positive
from conjugate.probability import Beta


class BetaShapes(ExponentialFamily):
    """x ~ Beta(alpha, beta), with the conjugate prior of an exponential family.

    To state a prior, update ``reference()`` with imagined observations. Two different values
    make it proper.

    Parameters
    ----------
    total, strength
        The sums of log x and of log(1 - x), and the number of observations, that the belief is
        worth.

    Examples
    --------
    >>> posterior = BetaShapes.reference().update([0.2, 0.35, 0.5, 0.15, 0.4, 0.6, 0.3, 0.25])
    >>> round(posterior.predictive().pdf(0.5), 6)
    1.328979
    """

    observation = open_unit
    unknown = {"alpha": positive, "beta": positive}

    def sufficient(self, x: Real) -> Real:
        return np.log(x), np.log1p(-x)

    def natural(self, theta: Real) -> Real:
        return theta["alpha"], theta["beta"]

    def log_partition(self, theta: Real) -> Real:
        return betaln(theta["alpha"], theta["beta"])

    def log_base(self, x: Real) -> Real:
        return -np.log(x) - np.log1p(-x)

    def likelihood(self, theta: Real) -> Beta:
        return Beta(theta["alpha"], theta["beta"])

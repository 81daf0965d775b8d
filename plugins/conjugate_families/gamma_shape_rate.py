"""Positive amounts, such as revenue, of which neither the shape nor the rate is known."""

import numpy as np
from scipy.special import gammaln

from conjugate import ExponentialFamily, Real
from conjugate.domains import positive
from conjugate.probability import Conditional, FromKernel, Gamma


class GammaShapeRate(ExponentialFamily):
    """x ~ Gamma(shape, rate), with the conjugate prior of an exponential family.

    To state a prior, update ``reference()`` with imagined observations. Two different values
    make it proper. The mean of one more observation is then finite, and equals the average of
    the real and the imagined ones, so a ``Hurdle`` over this family has a finite mean too. The
    variance is infinite, since the shape may be near 0. After a few hundred observations that
    chance is too remote for floats, and ``var()`` leaves it out.

    Parameters
    ----------
    total, strength
        The sums of log x and of x, and the number of observations, that the belief is worth.

    Examples
    --------
    >>> posterior = GammaShapeRate.reference().update([1.2, 3.4, 2.2, 5.1, 0.7, 2.9, 4.3, 1.8])
    >>> round(posterior.parameter.marginal("shape").cdf(2), 6)
    0.07413
    """

    observation = positive
    unknown = {"shape": positive, "rate": positive}

    def sufficient(self, x: Real) -> Real:
        return np.log(x), x

    def natural(self, theta: Real) -> Real:
        return theta["shape"], -theta["rate"]

    def log_partition(self, theta: Real) -> Real:
        return gammaln(theta["shape"]) - theta["shape"] * np.log(theta["rate"])

    def log_base(self, x: Real) -> Real:
        return -np.log(x)

    def likelihood(self, theta: Real) -> Gamma:
        return Gamma(theta["shape"], theta["rate"])

    # The rest only saves time: the rate integrates out, which leaves one integral in place of two.

    def proper_where(self) -> Real:
        """Where the mean of log x is below the log of the mean, by more than rounding."""
        (logs, total), n = np.moveaxis(self.total, -1, 0), self.strength
        return n * np.log(total / n) - logs > 1e-12 * (np.abs(logs) + n)

    @property
    def parameter(self) -> Conditional:
        shape = FromKernel(self._log_kernel_of_shape, positive)
        return Conditional({"shape": shape, "rate": self._rate_given}, second=self._rate)

    def _log_kernel_of_shape(self, shape: Real) -> Real:
        (logs, total), n = np.moveaxis(self.total, -1, 0), self.strength
        return shape * (logs - n * np.log(total)) + gammaln(n * shape + 1) - n * gammaln(shape)

    def _rate_given(self, shape: Real) -> Gamma:
        return Gamma(self.strength * shape + 1, np.take(self.total, 1, axis=-1))

    def _rate(self) -> Real:
        by_double_integral: Real = super().parameter
        return by_double_integral.marginal("rate")

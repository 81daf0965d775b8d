"""Distributions over whole numbers."""

import numpy as np

from conjugate.numerics.arrays import Array, Real, Shape
from conjugate.numerics.quadrature import Function, rough_edges
from conjugate.numerics.sums import WINDOW, expectation, log_expectation
from conjugate.probability.distribution import HasMass
from conjugate.probability.univariate import Univariate


class Discrete(HasMass, Univariate):
    """A distribution over whole numbers."""

    discrete = True

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        # The tail is eased, so that ppf(cdf(k)) is k despite the noise of an integral.
        eased = p * (1 + 1e-12 if upper else 1 - 1e-12)
        return self._search_quantile(eased, upper, self._guess(p, upper))

    def _guess(self, p: Real, upper: bool) -> Real:
        """Where the search for a quantile starts."""
        return self.centre()

    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        def joined_up(u: Array) -> Real:
            k = np.floor(u)
            return (k + 1 - u) * f(k) + (u - k) * f(k + 1)

        edges = np.empty(0) if breakpoints is None else breakpoints
        if breakpoints is not None and np.diff(grid := self._search_grid()).sum() > WINDOW:
            edges = np.r_[edges, rough_edges(joined_up, grid)]
        return expectation(self, f, shape, edges)

    def _log_average(self, log_f: Function, shape: Shape) -> Real:
        """log E exp(log_f(X)), for a function of arrays whose own batch has this shape."""
        return log_expectation(self, log_f, shape)

"""The sum of a kernel over whole numbers, for a batch of kernels at once."""

from functools import cached_property

import attrs
import numpy as np

from conjugate.numerics.arrays import Real, column, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.roots import first_integer
from conjugate.numerics.sums import log_expectation
from conjugate.probability.kernels.kernel import DEPTH, Kernel


class Terms:
    """The terms of a kernel at the values `k`: a window about the largest, as wide as they matter.

    The window `is_whole` unless they are too widely spread to list.
    """

    @quiet
    def __init__(self, kernel: Kernel, low: Real, high: Real) -> None:
        self.log_density, self.low, self.high, self.shape = kernel, low, high, kernel.shape

        def falls(k: Real) -> Real:
            here, after = kernel(np.stack([k, np.minimum(k + 1, high)]))
            return ~(after > here)

        self.peak = first_integer(falls, np.zeros(self.shape), low, np.minimum(high, 2.0**53))
        for radius in 16, 64, 256, 1024, 8192:
            require_room("the terms of the sum", 10 * radius, *self.shape)
            self.k = np.maximum(self.peak - radius, low) + column(range(2 * radius + 1), self.shape)
            self.heights = np.where(self.k <= high, kernel(np.minimum(self.k, high)), -np.inf)
            matters = self.heights > self.heights.max(axis=0) - DEPTH - np.log(radius)
            self.is_whole = not np.any(matters[-2:] | (matters[:2] & (self.k[0] > low)))
            if self.is_whole:
                break

    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    def centre(self) -> Real:
        return self.peak

    @cached_property
    def log_total(self) -> Real:
        """The log of the sum of all the terms: inf if it diverges."""
        if self.is_whole:
            return np.logaddexp.reduce(self.heights)
        return log_expectation(self, np.zeros_like, self.shape)

    @cached_property
    def _cumulative(self) -> Real:
        before = 0.0 if self.is_whole else np.exp(self.log_small_tail(self.k[0] - 1, False))
        return before + np.cumsum(np.exp(self.heights - self.log_total), axis=0)

    def cdf(self, x: Real) -> Real:
        """P(X <= x) with a small absolute error, or NaN outside a window that is not whole."""
        row, members = np.floor(x) - self.k[0], np.indices(self.shape, sparse=True)
        listed = np.clip(row, 0, len(self.k) - 1)
        below = np.where(row < 0, 0.0, self._cumulative[listed.astype(int), *members])
        return below if self.is_whole else np.where(row == listed, below, np.nan)

    def log_small_tail(self, x: Real, upper: bool) -> Real:
        """A log tail from a sum of its own."""
        low, high = (np.floor(x) + 1, self.high) if upper else (self.low, np.floor(x))
        tail = Terms(attrs.evolve(self.log_density, shape=np.shape(x)), low, np.maximum(low, high))
        return np.where(low <= high, tail.log_total - self.log_total, -np.inf)

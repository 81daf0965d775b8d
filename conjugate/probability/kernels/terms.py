"""The sum of a kernel over whole numbers, for a batch of kernels at once."""

from functools import cached_property
from types import SimpleNamespace

import numpy as np

from conjugate.numerics.arrays import Real, column, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.roots import first_integer
from conjugate.numerics.sums import log_expectation
from conjugate.probability.kernels.area import DEPTH
from conjugate.probability.kernels.kernel import Kernel


class Terms:
    """The terms exp(log_kernel(k)) in a window about the largest, as wide as they matter.

    The window `is_whole` unless the terms are too widely spread to list.
    """

    @quiet
    def __init__(self, log_kernel: Kernel, low: Real, high: Real) -> None:
        shape = log_kernel.shape
        self.log_kernel, self.low, self.high = log_kernel, low, high

        def falls(k: Real) -> Real:
            here, after = log_kernel(np.stack([k, np.minimum(k + 1, high)]))
            return ~(after > here)

        self.peak = first_integer(falls, np.zeros(shape), low, np.minimum(high, 2.0**53))
        for radius in 16, 64, 256, 1024, 8192:
            require_room("the terms of the sum", 10 * radius, *shape)
            self.k = np.maximum(self.peak - radius, low) + column(np.arange(2 * radius + 1), shape)
            heights = np.where(self.k <= high, log_kernel(np.minimum(self.k, high)), -np.inf)
            self.heights, alive = heights, heights > heights.max(axis=0) - DEPTH - np.log(radius)
            self.is_whole = not np.any(alive[-2:] | (alive[:2] & (self.k[0] > low)))
            if self.is_whole:
                break

    @cached_property
    def log_total(self) -> Real:
        """The log of the sum of all the terms: inf if it diverges."""
        if self.is_whole:
            return np.logaddexp.reduce(self.heights)
        terms = SimpleNamespace(
            support=lambda: (self.low, self.high),
            centre=lambda: self.peak,
            log_density=self.log_kernel,
        )
        return log_expectation(terms, np.zeros_like, self.log_kernel.shape)

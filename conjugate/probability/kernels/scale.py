"""The change of variable that stretches an interval over the whole real line."""

import numpy as np
from scipy.special import expit

from conjugate.numerics.arrays import Real

FAR = 1e100
"""On a half-line, a kernel is asked only about distances from 1 / FAR to FAR."""


class Scale:
    """u is x itself on the real line, a logarithm on a half-line, and a logit between two ends.

    `lowest` and `highest` are the last values of u at which floats tell x from an end.
    """

    def __init__(self, low: Real, high: Real) -> None:
        self.low, self.high = low, high
        self.has_low, self.has_high = np.isfinite(low).all(), np.isfinite(high).all()
        if self.has_low or self.has_high:
            size = np.abs(high) + (np.abs(low) if self.has_low else 0.0)
            self.lowest = self.to_line(
                low + 4e-15 * np.abs(low) + 1 / FAR if self.has_low else -FAR
            )
            self.highest = self.to_line(high - 4e-15 * size - 1 / FAR if self.has_high else FAR)
        else:
            self.lowest, self.highest = -np.inf, np.inf

    def to_line(self, x: Real) -> Real:
        """u, given x."""
        if not self.has_low:
            return -np.log(self.high - x) if self.has_high else x
        return np.log(x - self.low) - (np.log(self.high - x) if self.has_high else 0.0)

    def from_line(self, u: Real) -> Real:
        """x, given u."""
        if not self.has_low:
            return self.high - np.exp(-u) if self.has_high else u
        return self.low + ((self.high - self.low) * expit(u) if self.has_high else np.exp(u))

    def log_slope(self, u: Real) -> Real:
        """log dx/du."""
        if not self.has_low:
            return -u if self.has_high else 0.0
        if not self.has_high:
            return u
        return np.log(self.high - self.low) - np.abs(u) - 2 * np.log1p(np.exp(-np.abs(u)))

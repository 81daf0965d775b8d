"""The memory of a stream whose rows lose weight with age, or never do."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from conjugate.data.times import as_ticks
from conjugate.numerics.arrays import Array, Real
from conjugate.statistics import AllRows, Pool, concatenate


class Fading(NamedTuple):
    """The total of all rows so far, each with the weight ``factor ** (age / period)``.

    A discount is a factor for each step, and a half-life is the period of a factor of 1/2.
    """

    total: Pool
    batch_axes: int
    factor: float = 1.0
    period: float = 1.0
    now: float = -math.inf

    def faded(self, now: float) -> Fading:
        """The memory at a time that is not before its own."""
        if self.factor == 1:
            return self
        total = self.total.faded(self._weight(now - self.now))
        return Fading(total, self.batch_axes, self.factor, self.period, now)

    def merged(self, new: Pool, times: Real) -> Fading:
        """The memory with one row or a block of them, each weighted by its age."""
        if self.factor != 1:
            new = new.faded(self._weight(self._ages(times)))
        if isinstance(times, np.ndarray):
            new = new.pooled(AllRows(len(times)))
        return Fading(self.total.merge(new), self.batch_axes, self.factor, self.period, self.now)

    def totals(self, new: Pool, times: Array) -> Pool:
        """The total as it is, and then after each of these expanded rows."""
        fades = 1.0
        if self.factor != 1:
            start = as_ticks([times.item(0) - 1 if self.now == -math.inf else self.now])
            clock = np.maximum.accumulate(np.concatenate([start, times]))
            if (lateness := clock[1:] - times).any():
                new = new.scaled(self._weight(lateness))
            gaps = np.diff(clock, prepend=start)
            is_regular = (gaps[1:] == gaps[-1]).all()  # one fade for all is far quicker
            fades = self._weight(gaps.item(-1) if is_regular else gaps)
        return concatenate([self.total.as_row(), new]).scan(len(times) + 1, fades)

    def _ages(self, times: Real) -> Real:
        return as_ticks([self.now]) - times if isinstance(times, np.ndarray) else self.now - times

    def _weight(self, age: Real) -> Real:
        if not isinstance(age, np.ndarray):
            return self.factor ** (age / self.period)
        periods = age.astype(float).reshape(-1, *[1] * self.batch_axes) / self.period
        is_left = periods * math.log2(self.factor) > -1075  # NumPy is slow to underflow
        return np.power(self.factor, periods, out=np.zeros(periods.shape), where=is_left)

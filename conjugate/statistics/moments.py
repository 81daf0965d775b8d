"""Count, mean and squared deviations, which keep their digits however far the data are from 0."""

from __future__ import annotations

import numpy as np

from conjugate.numerics.arrays import Real
from conjugate.numerics.branches import where
from conjugate.statistics.grouping import AllRows
from conjugate.statistics.pool import Over, Pool, share


class Moments(Pool):
    """Centred moments. ``absorb`` receives this object, to read the first three attributes.

    Attributes
    ----------
    count
        The total weight.
    mean
        The weighted mean.
    squares
        The weighted sum of squared deviations from the mean.
    residue
        What rounding took from the mean. Near 1e9 that is 1e-7, which merging would pass on.

    Examples
    --------
    >>> Moments(1e9 - 1).merge(Moments(1e9)).merge(Moments(1e9 + 1)).squares
    2.0
    """

    __slots__ = ("count", "mean", "residue", "squares")

    def __init__(self, mean: Real, count: Real = 1.0, squares: Real = 0.0, residue: Real = 0.0):
        self.mean, self.count, self.squares, self.residue = mean, count, squares, residue

    def merge(self, other: Moments) -> Moments:
        """The update of Chan, Golub and LeVeque, stepping from the heavier mean to the lighter."""
        count = self.count + other.count
        gap = _plus(other.mean - self.mean, other.residue - self.residue)
        forward = share(other.count, count)
        squares = _plus(gap * (gap * (forward * self.count)), _plus(other.squares, self.squares))
        swap = other.count > self.count
        start = where(swap, other.mean, self.mean)
        step = gap * where(swap, -share(self.count, count), forward)
        residue = where(swap, other.residue, self.residue)
        return _with_mean_at(start, _plus(step, residue), count, squares)

    def scaled(self, weight: Real) -> Moments:
        return Moments(self.mean, self.count * weight, self.squares * weight, self.residue)

    def pooled(self, over: Over) -> Moments:
        if isinstance(over, AllRows) and (quick := self._in_two_passes(over.count)):
            return quick
        count = over.sum(self.count)
        rough_mean = share(over.sum(self.count * self.mean), count)
        deviation = self.mean - over.spread(rough_mean) + self.residue
        weighted = self.count * deviation
        step = share(over.sum(weighted), count)
        between = np.maximum(over.sum(weighted * deviation) - count * step * step, 0.0)
        return _with_mean_at(rough_mean, step, count, between + over.sum(self.squares))

    def _in_two_passes(self, rows: int) -> Moments | None:
        """Many plain values, in two passes where cancellation costs under three digits.

        Values far from 0 take a third pass, to centre them on the first.
        """
        values = self.mean
        parts = (self.count, self.squares, self.residue)
        if rows < 64 or np.ndim(values) != 1 or any(map(np.ndim, parts)) or parts != (1, 0, 0):
            return None
        pivot = values[0] if abs(values[0]) > 8 * abs(values[0] - values[-1]) else 0.0
        values = values - pivot if pivot else values
        total, raw_squares = np.einsum("i->", values), np.dot(values, values)
        squares = raw_squares - total * total / rows
        if not squares > 1e-3 * raw_squares:
            return None
        return _with_mean_at(pivot, total / rows, float(rows), squares)


def _with_mean_at(start: Real, step: Real, count: Real, squares: Real) -> Moments:
    mean = start + step
    return Moments(mean, count, squares, residue=step - (mean - start))


def _plus(values: Real, more: Real) -> Real:
    """The sum, with no pass over an array to add the zeros that single observations have."""
    return values if type(more) is float and more == 0 else values + more

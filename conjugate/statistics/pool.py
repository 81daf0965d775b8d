"""What every kind of pooling does, and what follows from that for all of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from conjugate.numerics.arrays import Array, Real, Shape
from conjugate.numerics.branches import some


class Over(ABC):
    """Reductions along the first axis, so that one formula serves for totals and for groups."""

    @abstractmethod
    def sum(self, part: Real) -> Real:
        """Add up the rows. A lone number counts once for each."""

    @abstractmethod
    def max(self, part: Real) -> Real:
        """The largest of the rows, or -inf where there are none."""

    @abstractmethod
    def spread(self, pooled: Real) -> Real:
        """Give each row the pooled value that it is part of."""


class Pool(ABC):
    """A statistic that knows how it combines with others of its kind.

    It is made of arrays, its *parts*. A part is either a lone number, the same for every row,
    or has the axes of the rows and the batch first and any axes of its own last.

    A new kind names its parts in ``__slots__`` and writes ``merge``, ``scaled`` and ``pooled``.
    Scaling by 0 must give the statistic of no data, which merges to no effect.
    """

    __slots__: tuple[str, ...] = ()

    @abstractmethod
    def merge(self, other: Any) -> Pool:
        """The statistic of both sets of data, for each row and member of a batch."""

    @abstractmethod
    def scaled(self, weight: Real) -> Pool:
        """The statistic with its data counted ``weight`` times."""

    @abstractmethod
    def pooled(self, over: Over) -> Pool:
        """The statistic of all the rows on the first axis, or of each group of them."""

    @property
    def value(self) -> Any:
        """What a family's ``absorb`` receives."""
        return self

    @property
    def can_fade(self) -> bool:
        """Whether a fraction of the statistic means anything, as discounting needs."""
        return True

    def map(self, function: Callable[..., Real], *others: Any) -> Self:
        """Apply a function to each part, along with the same part of the others."""
        result = object.__new__(type(self))
        for name in self.__slots__:
            theirs = [getattr(other, name) for other in others] if others else ()
            setattr(result, name, function(getattr(self, name), *theirs))
        return result

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda part: _take(part, index))

    def expanded(self, shape: Shape) -> Pool:
        """The same with every part at its full size, as ``scan`` and ``concatenate`` need."""
        return self.map(lambda part: np.broadcast_to(part, shape + np.shape(part)[len(shape) :]))

    def as_row(self) -> Self:
        """An expanded statistic of pooled data, as the only row of a new first axis."""
        return self.map(lambda part: np.asarray(part)[None])

    def faded(self, weight: Real) -> Pool:
        """``scaled``, at no cost for a weight of 1."""
        return self if isinstance(weight, float) and weight == 1 else self.scaled(weight)

    def scan(self, rows: int, fade: Real = 1.0) -> Pool:
        """The statistic of the first row, of the first two, and so on.

        total[i] is total[i - 1] scaled by fade[i], then merged with row i. One number serves as
        the fade of every row, and a fade of 0 starts the total afresh. Merging neighbours halves
        the problem, so this takes 2n merges in 2 log n array steps.
        """
        if rows < 2 or not some(fade != 0):
            return self
        firsts, seconds, later_firsts = slice(0, rows - 1, 2), slice(1, None, 2), slice(2, None, 2)
        pairs = self[firsts].faded(_take(fade, seconds)).merge(self[seconds])
        odd = pairs.scan(rows // 2, _take(fade, firsts) * _take(fade, seconds))
        even = odd[: (rows - 1) // 2].faded(_take(fade, later_firsts)).merge(self[later_firsts])
        return self.map(_interleave, odd, even)


def concatenate(pools: Sequence[Pool]) -> Pool:
    """The rows of several expanded statistics, one after another, in new arrays."""
    return pools[0].map(lambda *parts: np.concatenate(parts), *pools[1:])


def weigh(part: Real, weight: Real) -> Real:
    """Multiply a part by one weight for each row, whatever axes of its own it has."""
    if type(weight) is float and weight:
        return part * weight
    weight = np.reshape(weight, np.shape(weight) + (1,) * (np.ndim(part) - np.ndim(weight)))
    with np.errstate(invalid="ignore"):
        product = part * weight
    # A removed row may even have overflowed.
    return np.where(weight == 0, 0.0, product) if np.isnan(product).any() else product


def share(part: Real, whole: Real) -> Real:
    """Return ``part / whole``, with 0 / 0 = 0."""
    return part / (whole + (whole == 0))


def _take(part: Real, index: Any) -> Real:
    return part[index] if getattr(part, "ndim", 0) else part


def _interleave(original: Array, odd: Array, even: Array) -> Array:
    result = np.empty(original.shape)
    result[0], result[1::2], result[2::2] = original[0], odd, even
    return result

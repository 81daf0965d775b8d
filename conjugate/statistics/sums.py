"""Statistics that add up, and the maximum."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from conjugate.numerics.arrays import Real, Shape, plain, require_room
from conjugate.statistics.grouping import AllRows
from conjugate.statistics.pool import Over, Pool, weigh


class Sum(Pool):
    """A total, of numbers or of vectors. ``absorb`` receives the total."""

    __slots__ = ("value",)
    value: Real

    def __init__(self, value: Real) -> None:
        self.value = value

    def merge(self, other: Pool) -> Sum:
        return Sum(self.value + other.value)

    def scaled(self, weight: Real) -> Sum:
        return Sum(weigh(self.value, weight))

    def pooled(self, over: Over) -> Sum:
        return Sum(over.sum(self.value))

    def scan(self, rows: int, fade: Real = 1.0) -> Pool:
        if np.ndim(fade) or fade != 1:
            return super().scan(rows, fade)
        return Sum(np.cumsum(self.value, axis=0))


class Maximum(Pool):
    """The largest value. ``absorb`` receives it, or -inf for no data."""

    __slots__ = ("value",)
    value: Real

    def __init__(self, value: Real) -> None:
        self.value = value

    @property
    def can_fade(self) -> bool:
        return False

    def merge(self, other: Maximum) -> Maximum:
        return Maximum(np.maximum(self.value, other.value))

    def scaled(self, weight: Real) -> Maximum:
        return Maximum(plain(np.where(weight > 0, self.value, -np.inf)))

    def pooled(self, over: Over) -> Maximum:
        return Maximum(over.max(self.value))


class Tally(Pool):
    """How often each of ``size`` categories occurs. ``absorb`` receives the vector of counts.

    This is the ``Sum`` of one-hot vectors, which are never made when rows are pooled.
    """

    __slots__ = ("index", "size", "weight")

    def __init__(self, index: Real, size: int, weight: Real = 1.0) -> None:
        self.index, self.size, self.weight = index, size, weight

    @property
    def value(self) -> Real:
        if type(self.index) is type(self.weight) is float:
            counts = np.zeros(self.size)
            counts[int(self.index)] = self.weight
            return counts
        require_room("the counts of each row", np.size(self.index), self.size)
        one_hot = np.expand_dims(self.index, -1) == np.arange(self.size)
        return one_hot * np.expand_dims(self.weight, -1)

    def merge(self, other: Pool) -> Sum:
        return Sum(self.value + other.value)

    def scaled(self, weight: Real) -> Tally:
        return Tally(self.index, self.size, self.weight * weight)

    def pooled(self, over: Over) -> Sum:
        if isinstance(over, AllRows) and np.ndim(self.index) == 1 and not np.ndim(self.weight):
            return Sum(np.bincount(self.index.astype(np.intp), minlength=self.size) * self.weight)
        index, weight = np.broadcast_arrays(self.index, self.weight)
        shape = np.shape(over.sum(np.zeros(index.shape)))
        cells = math.prod(shape)
        require_room("the counts of each group", cells, self.size)
        slots = over.spread(np.arange(cells).reshape(shape)) * self.size + index.astype(np.intp)
        counts = np.bincount(slots.ravel(), weight.ravel(), cells * self.size)
        return Sum(counts.reshape(*shape, self.size).astype(float, copy=False))

    def expanded(self, shape: Shape) -> Pool:
        return Sum(self.value).expanded(shape)

    def map(self, function: Callable[..., Real], *others: Any) -> Self:
        index = function(self.index, *[other.index for other in others])
        weight = function(self.weight, *[other.weight for other in others])
        return type(self)(index, self.size, weight)

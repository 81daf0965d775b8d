"""Count, mean and scatter of vectors, with the scatter held as a triangular factor."""

from __future__ import annotations

import numpy as np

from conjugate.numerics import triangular
from conjugate.numerics.arrays import Array, Real, Shape, require_room
from conjugate.statistics.factoring import centre
from conjugate.statistics.grouping import EachGroup
from conjugate.statistics.pool import Over, Pool, share, weigh


class VectorMoments(Pool):
    """Centred moments of vectors. ``absorb`` receives this object.

    Attributes
    ----------
    count
        The total weight.
    mean
        The weighted mean vector.
    factor
        The triangle R for which R'R is the scatter matrix, the weighted sum of
        (x - mean)(x - mean)'. It is a lone 0 for single vectors.
    residue
        What rounding took from the mean.

    Examples
    --------
    >>> pair = VectorMoments(np.array([1e9 - 1, 0])).merge(VectorMoments(np.array([1e9 + 1, 4])))
    >>> pair.factor.T @ pair.factor
    array([[2., 4.],
           [4., 8.]])
    """

    __slots__ = ("count", "factor", "mean", "residue")

    def __init__(self, mean: Array, count: Real = 1.0, factor: Real = 0.0, residue: Real = 0.0):
        self.mean, self.count, self.factor, self.residue = mean, count, factor, residue

    def deviations(self, point: Array, weight: Real = None) -> Array:
        """Rows D such that D'D is the scatter about ``point``. The last is the mean's own row.

        With a ``weight``, D'D is instead the scatter of the data together with that many
        vectors at ``point``, about their common mean.
        """
        pull = self.count if weight is None else self.count * share(weight, weight + self.count)
        gap = ((self.mean - point + self.residue) * np.sqrt(pull)[..., None])[..., None, :]
        return triangular.pile(self.factor, gap) if self._has_scatter else gap

    def mean_with(self, point: Array, weight: Real) -> Array:
        """The mean of the data together with ``weight`` vectors at ``point``."""
        start, step = self._step_to_common_mean(VectorMoments(point, weight))
        return start + step

    def merge(self, other: VectorMoments) -> VectorMoments:
        """The update of Chan, Golub and LeVeque, on factors."""
        count = self.count + other.count
        pull = np.sqrt(self.count * share(other.count, count))
        both = self.factor if self._has_scatter else np.zeros((self._size, self._size))
        if other._has_scatter:
            both = triangular.stack(both, other.factor)
        factor = triangular.merge(both, (self._gap_to(other) * pull[..., None])[..., None, :])
        return _with_mean_at(*self._step_to_common_mean(other), count, factor)

    def scaled(self, weight: Real) -> VectorMoments:
        weight = for_each_row(weight, self.mean)
        factor = weigh(self.factor, np.sqrt(weight)) if self._has_scatter else 0.0
        return VectorMoments(self.mean, self.count * weight, factor, self.residue)

    def pooled(self, over: Over) -> Pool:
        if isinstance(over, EachGroup):
            require_room("the scatter of each group", over.count, self.mean[:1].size, self._size)
            return over.pool_as_batch(self)
        count = over.sum(self.count)
        start, step, factor = centre([self.mean], self.count, self.residue)
        if self._has_scatter:
            factor = triangular.stack(factor, as_one_matrix(self.factor))
        return _with_mean_at(start, step, count, factor)

    def expanded(self, shape: Shape) -> VectorMoments:
        shape = shape + self.mean.shape[len(shape) : -1]
        vectors = (*shape, self._size)
        return VectorMoments(
            np.broadcast_to(self.mean, vectors),
            np.broadcast_to(self.count, shape),
            np.broadcast_to(self.factor, (*vectors, self._size)),
            np.broadcast_to(self.residue, vectors),
        )

    @property
    def _size(self) -> int:
        return int(self.mean.shape[-1])

    @property
    def _has_scatter(self) -> bool:
        return bool(np.ndim(self.factor))

    def _gap_to(self, other: VectorMoments) -> Real:
        return other.mean - self.mean + (other.residue - self.residue)

    def _step_to_common_mean(self, other: VectorMoments) -> tuple[Array, Array]:
        """The heavier mean and the step from it, which is small however far off the other is."""
        mine, theirs = np.asarray(self.count)[..., None], np.asarray(other.count)[..., None]
        swap = theirs > mine
        step = self._gap_to(other) * share(np.where(swap, -mine, theirs), mine + theirs)
        start = np.where(swap, other.mean, self.mean)
        return start, step + np.where(swap, other.residue, self.residue)


def add_scatter(factor: Array, deviations: Array) -> Array:
    """The factor of R'R + D'D, for the rows D from `VectorMoments.deviations`.

    Where R is singular, so is the result until the data span every direction.
    """
    singular = triangular.is_singular(factor)
    # The last row is the gap between two means, which may dwarf the others.
    for rows in deviations[..., :-1, :], deviations[..., -1:, :]:
        if rows.shape[-2]:
            factor = triangular.drop_dependent(triangular.merge(factor, rows), singular)
    return factor


def for_each_row(weight: Real, vectors: Array) -> Real:
    """Weights that line up from the first axis, with all the leading axes of these vectors."""
    absent = vectors.ndim - 1 - np.ndim(weight)
    return np.reshape(weight, weight.shape + (1,) * absent) if np.ndim(weight) else weight


def as_one_matrix(matrices: Array) -> Array:
    """The matrices on the first axis as one tall matrix, for each member of the batch."""
    count, *batch, height, width = matrices.shape
    return np.moveaxis(matrices, 0, -3).reshape(*batch, count * height, width)


def _with_mean_at(start: Array, step: Array, count: Real, factor: Array) -> VectorMoments:
    mean = start + step
    return VectorMoments(mean, count, factor, residue=step - (mean - start))

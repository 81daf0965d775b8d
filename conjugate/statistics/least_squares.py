"""A regression's data as the triangular factor of [X, y].

The normal equations X'X b = X'y lose twice as many digits as the design's conditioning costs:
on Unix seconds, all of them. The triangle R of [X, y] = QR holds the same information, since
|[X, y] v| = |R v| for every v, and two of them merge by stacking.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from conjugate.numerics import triangular
from conjugate.numerics.arrays import Array, Real, Shape, require_room
from conjugate.statistics.factoring import MANY_ROWS, by_normal_equations, by_plain_qr, centre
from conjugate.statistics.grouping import EachGroup
from conjugate.statistics.pool import Over, Pool, share, weigh
from conjugate.statistics.vector_moments import as_one_matrix, for_each_row


class LeastSquares(Pool):
    """Rows of a regression. ``absorb`` receives a few rows [X, y] with the same sums of products.

    They pool into a `Triangle`. Pass what ``absorb`` receives to `refit`.

    Examples
    --------
    >>> first, second = LeastSquares(np.array([3.0]), 3.0), LeastSquares(np.array([4.0]), 9.0)
    >>> first.merge(second).value
    array([[5., 9.],
           [0., 3.]])
    """

    __slots__ = ("design", "response", "weight")

    def __init__(self, design: Array, response: Real, weight: Real = 1.0) -> None:
        self.design, self.response, self.weight = design, response, weight

    @property
    def value(self) -> Array:
        rows = self._unweighted_rows()[..., None, :]
        return rows if self._is_unweighted else rows * np.sqrt(self.weight)[..., None, None]

    def merge(self, other: Pool) -> Triangle:
        return Triangle(_padded(self.value)).merge(other)

    def scaled(self, weight: Real) -> LeastSquares:
        weight = self.weight * for_each_row(weight, self.design)
        return LeastSquares(self.design, self.response, weight)

    def pooled(self, over: Over) -> Pool:
        if isinstance(over, EachGroup):
            require_room("the factor of each group", over.count, (self.design.shape[-1] + 1) ** 2)
            return over.pool_as_batch(self)
        design, response = self.design, np.asarray(self.response)
        if self._is_unweighted and (factor := by_normal_equations(design, response)) is not None:
            return Triangle(factor)
        is_few = len(design) < MANY_ROWS
        if is_few and (factor := by_plain_qr(self._unweighted_rows(), self.weight)) is not None:
            return Triangle(factor)
        # QR errs by a rounding of each column's size, so a column's offset comes out first.
        start, step, scatter = centre([design, response[..., None]], self.weight)
        mean_row = (start + step) * np.sqrt(over.sum(self.weight))[..., None]
        return Triangle(triangular.stack(_padded(mean_row[..., None, :]), scatter))

    def expanded(self, shape: Shape) -> Pool:
        return Triangle(_padded(self.value)).expanded(shape)

    def _unweighted_rows(self) -> Array:
        leading = self.design.shape[:-1]
        if getattr(self.response, "shape", ()) != leading:
            leading = np.broadcast_shapes(leading, np.shape(self.response))
        rows = np.empty((*leading, self.design.shape[-1] + 1))
        rows[..., :-1], rows[..., -1] = self.design, self.response
        return rows

    @property
    def _is_unweighted(self) -> bool:
        return type(self.weight) is float and self.weight == 1


class Triangle(Pool):
    """Pooled `LeastSquares`: the triangular factor of [X, y], which ``absorb`` receives."""

    __slots__ = ("value",)
    value: Array

    def __init__(self, value: Array) -> None:
        self.value = value

    def merge(self, other: Pool) -> Triangle:
        # A discount can leave one side so light that reflections alone would lose it.
        return Triangle(triangular.merge(self.value, other.value))

    def scaled(self, weight: Real) -> Triangle:
        return Triangle(weigh(self.value, np.sqrt(weight)))

    def pooled(self, over: Over) -> Pool:
        if isinstance(over, EachGroup):
            return over.pool_as_batch(self)
        return Triangle(triangular.triangulate(as_one_matrix(self.value)))

    def expanded(self, shape: Shape) -> Triangle:
        rest = self.value.shape[min(len(shape), self.value.ndim - 2) :]
        return Triangle(np.broadcast_to(self.value, shape + rest))


class Fit(NamedTuple):
    """What `refit` finds."""

    factor: Array
    """The factor of the precision, R'R + X'X."""
    mean: Array
    """The b that minimises |R (b - m)|^2 + |y - X b|^2."""
    squares: Real
    """That minimum."""

    def log_narrowing(self, prior_factor: Array) -> Real:
        """The log of the factor by which the data have shrunk the coefficients' volume."""
        return triangular.log_det(self.factor) - triangular.log_det(prior_factor)


def refit(factor: Array, mean: Array, rows: Array, *, unscaled: Real = False) -> Fit:
    """Least squares on the ``rows`` [X, y], together with a prior of mean m and precision R'R.

    The ``rows`` are one row or an upper triangle, and the prior is so many more: [R, Rm].
    Where R is singular, a coefficient that the data do not determine either is 0, and leaves the
    new factor singular. There, and where ``unscaled`` says that nothing is yet known of the noise,
    a fit that is perfect but for rounding has ``squares`` of exactly 0.
    """
    is_single = factor.ndim == rows.ndim == 2 and mean.ndim == 1 and type(unscaled) is bool
    if is_single and (fit := _refit_directly(factor, mean, rows, unscaled)):
        return fit
    size, design = factor.shape[-1], rows[..., :-1]
    improper = triangular.is_singular(factor) | unscaled
    # A coefficient is measured from m where the prior outweighs the data, and otherwise from 0,
    # so that a large m is rounded in the lighter rows only.
    is_heavier = np.abs(factor).max(-2) >= np.abs(design).max(-2)
    is_idle = ~np.asarray(rows.any((-2, -1)))
    origin = np.where(is_heavier & (~improper | is_idle)[..., None], mean, 0.0)
    prior = _beside(factor, triangular.times(factor, mean - origin))
    data = _beside(design, rows[..., -1] - triangular.times(design, origin))
    both = triangular.merge(triangular.pile(prior, np.zeros((1, size + 1))), data)
    both = triangular.drop_dependent(both, improper)
    factor = both[..., :size, :size].copy()
    step = triangular.solve(factor, both[..., :size, size])
    return Fit(factor, origin + step, both[..., size, size] ** 2)


def _refit_directly(factor: Array, mean: Array, rows: Array, unscaled: bool) -> Fit | None:
    """`refit` by one QR step, which is safe if the rows that go underneath have low leverage."""
    prior = np.zeros((len(factor) + 1,) * 2, order="F")
    prior[:-1, :-1] = factor
    if not unscaled and _has_low_leverage(rows[:, :-1], factor):
        origin, rows = mean, rows.copy()
        rows[:, -1] -= rows[:, :-1].dot(mean)
        both = triangular.stack(prior, rows)
    elif len(rows) == len(prior) and _has_low_leverage(factor, rows[:-1, :-1]):
        origin, prior[:-1, -1] = np.zeros(len(mean)), factor.dot(mean)
        both = triangular.stack(rows, prior)
        if not (both.diagonal() > 1e-3 * np.abs(both).max(0)).all():  # perhaps collinear
            return None
    else:
        return None
    factor = both[:-1, :-1].copy()
    return Fit(factor, origin + triangular.solve(factor, both[:-1, -1]), both[-1, -1] ** 2)


def _has_low_leverage(rows: Array, factor: Array) -> bool:
    """Whether the sum of x'(R'R)^-1 x over the rows x is so modest that no digits are at stake."""
    # Solving for several rows would wake scipy's threads, which then hold up NumPy's.
    inverse, singular = triangular.lapack().dtrtri(factor)
    whitened = rows.dot(inverse)
    return not singular and bool(np.vdot(whitened, whitened) < 1e4)


def combine_estimates(
    factor: Array, mean: Array, other_factor: Array, other_mean: Array, residue: Real = 0.0
) -> Fit:
    """The average of two estimates of a vector, weighted by their precisions R'R and A'A.

    The ``residue`` is what rounding took from ``other_mean``.
    """
    # Each element is measured from the sharper estimate, so a distant one costs it no digits.
    is_sharper = triangular.length(other_factor.mT) > triangular.length(factor.mT)
    origin = np.where(is_sharper, other_mean, mean)
    mine, theirs = mean - origin, other_mean - origin + residue
    fit = refit(factor, mine, _beside(other_factor, triangular.times(other_factor, theirs)))
    # Where one precision is a multiple of the other, as after a flat prior, each element is
    # averaged alone. Least squares would pass the rounding of a huge one on to the others.
    pivots = factor[..., :1, :1], other_factor[..., :1, :1]
    cosine, sine = (share(pivot, np.hypot(*pivots)) for pivot in pivots)
    left, right = factor * sine, other_factor * cosine
    alike = (abs(left - right) <= 1e-13 * abs(left)).all((-2, -1), keepdims=True) & (sine > 0)
    step = np.where(
        alike[..., 0], (cosine**2)[..., 0] * mine + (sine**2)[..., 0] * theirs, fit.mean
    )
    both = np.where(alike, factor * cosine + other_factor * sine, fit.factor)
    return Fit(both, origin + step, fit.squares)


def _beside(matrix: Array, column: Array) -> Array:
    return triangular.pile(matrix.mT, column[..., None, :]).mT


def _padded(rows: Array) -> Array:
    """Single rows, each with zeros under it, as triangles."""
    triangles = np.zeros((*rows.shape[:-2], rows.shape[-1], rows.shape[-1]))
    triangles[..., :1, :] = rows
    return triangles

"""The panels of the adaptive quadrature: their rule, their error, and the splitting of the worst.

Edges have the shape ``(n, *batch_shape)``, and each member of the batch has panels of its own.
An integrand may return further axes after those. The integrands along them share their panels.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, column, require_room

Integrand: TypeAlias = Callable[[Array], tuple[Array, Real]]
"""Given u, it returns a log weight and a factor. The integrand is factor * exp(log weight)."""

TOLERANCE = 1e-10
NOISY_TOLERANCE = 2e-9  # enough once rounding in the integrand keeps splitting from paying
_NOISY_PANELS, _MAX_PANELS = 150, 3000
_BLOCK = 200_000

# Gauss-Lobatto nodes include a panel's ends, so no jump can hide beyond the outermost node.
# The two highest Legendre coefficients of the interpolant measure the error.
_NODES = np.r_[-1, legendre.Legendre.basis(20).deriv().roots().real, 1]
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_NODES, 20))
_SLOPES = legendre.legvander(_NODES, 19) @ legendre.legder(_TO_LEGENDRE)


class SinhScale:
    """A coordinate that is linear in u among the edges, and logarithmic far from them."""

    def __init__(self, edges: Array) -> None:
        middle = len(edges) // 2
        self.centre = edges[middle]
        self.unit = np.maximum(edges[-1 - middle // 2] - edges[middle // 2], 1e-300) / 4

    def coordinate(self, u: Array) -> Real:
        return np.arcsinh((u - self.centre) / self.unit)

    def point(self, coordinate: Array) -> Real:
        return np.clip(self.centre + self.unit * np.sinh(coordinate), -1e300, 1e300)

    def log_height(self, integrand: Integrand, u: Array) -> Real:
        """The log of the integrand's size per unit of this coordinate."""
        log_weight, factor = integrand(u)
        return log_weight + np.log(np.abs(factor)) + np.log(np.hypot(u - self.centre, self.unit))


def refine(
    integrand: Integrand,
    edges: Array,
    tolerance: Real = TOLERANCE,
    log_floor: Real = -np.inf,
    *,
    pieces: int = 4,
    degrees: int = 0,
) -> tuple[Array, Array, tuple[Array, Array, Array]]:
    """Split the worst panels into `pieces` until the relative error is within `tolerance`.

    Returns the panels' two ends, their table from `measure`, and the totals: a log scale and,
    in that scale, the integrals of the integrand and of its absolute value.
    """
    ends = np.stack([edges[:-1], edges[1:]])
    table = measure(integrand, ends[0], ends[1], degrees, np.size(tolerance))
    shared_axes = tuple(range(edges.ndim, table.ndim - 1))
    # Many edges mark many jumps, and closing in on each takes panels of its own.
    most = _MAX_PANELS + len(edges) + min(30 * len(edges), 40_000)
    while True:
        count, log_scale = table.shape[1], np.fmax(table[0].max(axis=0), log_floor)
        shift = _or_zero(log_scale)
        value, size, error = table[1:4] * np.exp(table[0] - shift)
        size = size.sum(axis=0) + np.exp(log_floor - shift)
        if count >= _NOISY_PANELS:
            tolerance = np.maximum(tolerance, NOISY_TOLERANCE)
        allowed = tolerance * size * np.maximum(1, np.abs(shift) / 500)
        # Errors add in quadrature, as those from rounding do; the others are overestimates.
        failing = (tolerance < np.inf) & ~(np.sqrt((error**2).sum(axis=0)) <= allowed)
        if not failing.any():
            return ends, table, (log_scale, value.sum(axis=0), size)
        if count > most or np.any(failing & np.isnan(error)):
            raise ConvergenceError(
                f"the integral did not reach a relative error of {NOISY_TOLERANCE:g} in "
                f"{count} panels: its integrand is singular, too rough, or not a number"
            )
        large = failing & (error >= np.maximum(allowed / np.sqrt(count), error.max(axis=0) / 1000))
        large = large.any(axis=shared_axes)
        split = max(1, large.sum(axis=0).max())
        require_room("the quadrature's panels", 20, count + 3 * split, *table.shape[2:])
        order = np.lexsort((-np.fmax.reduce(error / allowed, shared_axes), ~large), axis=0)[None]
        ends = np.take_along_axis(ends, order, axis=1)
        table = np.take_along_axis(table, _like(order, table), axis=1)
        cuts = _cuts(ends[0, :split], ends[1, :split], pieces, SinhScale(edges))
        finer = np.stack([np.concatenate(cuts[:-1]), np.concatenate(cuts[1:])])
        ends = np.concatenate([finer, ends[:, split:]], axis=1)
        rows = measure(integrand, finer[0], finer[1], degrees, size.size)
        table = np.concatenate([rows, table[:, split:]], axis=1)


def measure(
    integrand: Integrand, low: Array, high: Array, degrees: int = 0, integrals: int = 1
) -> Array:
    """Apply the rule to each panel, in blocks that suit this number of `integrals`.

    The rows are a log scale and, in that scale, the integral, the integral of the absolute value,
    the error, and the first `degrees` Legendre coefficients of width * integrand.
    """
    if len(low) > 1 and max(low.size, len(low) * integrals) * len(_NODES) > _BLOCK:
        halves = zip(np.array_split(low, 2), np.array_split(high, 2), strict=True)
        return np.hstack([measure(integrand, *half, degrees, integrals) for half in halves])
    width, share = high - low, column((_NODES + 1) / 2, low.shape)
    # The outer nodes lie just inside, so that a jump exactly at an edge costs nothing.
    u = np.minimum(
        np.maximum(low + width * share, np.nextafter(low, high)), np.nextafter(high, low)
    )
    log_weight, factor = integrand(u.reshape(-1, *u.shape[2:]))
    shape = (*u.shape[:2], *log_weight.shape[1:])
    log_size = (log_weight + np.log(np.abs(factor))).reshape(shape)
    log_size = log_size + _like(np.log(width)[None], log_size)
    singular = ~(log_size < np.inf)  # a lone point has no area, and splitting will close in on it
    log_size[singular] = -np.inf
    log_scale = log_size.max(axis=0)
    terms = np.exp(log_size - _or_zero(log_scale))
    if np.ndim(factor):
        terms = np.copysign(terms, factor.reshape(shape))
    # Far from 0, floats are coarse beside a narrow panel. Move each term back to its true node.
    slip = _like(np.where(width > 0, (u - low) / width - share, 0.0), terms)
    largest_slip = np.abs(slip).max(axis=0)
    if largest_slip.max() > 1e-14:
        terms -= np.where(largest_slip > 1e-3, 0, 2 * slip) * _apply(_SLOPES, terms)
    coefficients, size = _apply(_TO_LEGENDRE, terms), _apply(_TO_LEGENDRE[:1], np.abs(terms))[0]
    error = np.abs(coefficients[-2:]).sum(axis=0) / 4
    error = np.where(singular.all(axis=0) & _like(high > low, error), np.nan, error)
    error = np.where(largest_slip > 0.2, size, error)  # a few floats wide: too few to judge by
    return np.concatenate([[log_scale, coefficients[0], size, error], coefficients[:degrees]])


def _cuts(low: Array, high: Array, pieces: int, scale: SinhScale) -> list[Array]:
    """The edges of each panel's pieces: geometric, if it spans orders of magnitude."""
    share = column(np.arange(1, pieces) / pieces, low.shape)
    start, span = scale.coordinate(low), scale.coordinate(high) - scale.coordinate(low)
    cuts = np.where(span > 2, scale.point(start + share * span), low + share * (high - low))
    return [low, *cuts, high]


def _apply(matrix: Array, terms: Array) -> Real:
    """Multiply by a matrix along the first axis."""
    return (matrix @ terms.reshape(len(terms), -1)).reshape(len(matrix), *terms.shape[1:])


def _like(values: Array, other: Array) -> Array:
    """`values` with axes of length 1 at the end, until it has as many as `other`."""
    return values.reshape(values.shape + (1,) * (other.ndim - values.ndim))


def _or_zero(log_scale: Array) -> Array:
    return np.where(log_scale > -np.inf, log_scale, 0.0)

"""Adaptive Gauss quadrature over the real line, for a batch of integrals at once.

An integrand takes points of shape ``(n, *batch_shape)``. Panels start at the ``edges``, reach as
far out as the integrand matters, and are split where the error is largest. Sums are scaled by
their largest term, so a peak that would underflow at every node still draws the panels to it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, Shape, column, plain, require_room
from conjugate.numerics.divergence import survey
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.panels import NOISY_TOLERANCE, TOLERANCE, Integrand, measure, refine

Function: TypeAlias = Callable[[Real], Real]

_TAILS = np.array([1e-17, 1e-9, 2e-4, 0.07])


def quantile_edges(*distributions: Any, shape: Shape = ()) -> Array:
    """Sorted panel edges ``(n, *batch_shape)`` at the quantiles of distributions on the real line.

    A mixture gives those of each component, since a light one may hide between its own.
    """
    shape = np.broadcast_shapes(shape, *(it.batch_shape for it in distributions))
    parts = [part for it in distributions for part in getattr(it, "components", [it])]
    tails = (column(np.r_[_TAILS, 0.5], shape), False), (column(_TAILS, shape), True)
    rows = [part.quantile(*tail) for part in parts for tail in tails]
    edges = np.concatenate([np.broadcast_to(row, (len(row), *shape)) for row in rows])
    edges = np.clip(edges, -1e150, 1e150)
    low, high = edges.min(axis=0), edges.max(axis=0)
    if np.any(high - low > 500):  # on a log or logit scale, all that happens may happen near 0
        edges = np.concatenate([edges, np.clip(column([-36, -4, 0, 4, 36], shape), low, high)])
    return np.sort(edges, axis=0)


@quiet
def log_integral(
    log_f: Function, edges: Array, *, shared: bool = False, log_floor: float = -np.inf
) -> Real:
    """The log of the integral of exp(log_f(u)) over the real line, to a relative error of 1e-9.

    With `shared`, `edges` has one axis, and `log_f` returns a row of many integrands at each u.
    They use one set of nodes, from the first edge to the last. An integral below exp(`log_floor`)
    has only an error that is small beside that floor.

    Examples
    --------
    >>> round(log_integral(lambda u: -((u - 1e4) ** 2) * np.pi - 5000, np.array([-1, 0, 1])), 6)
    -5000.0
    """
    if shared:
        shape = np.shape(log_f(edges[:1]))[1:]
        require_room("the quadrature's panels", 20, len(edges), *shape)
        totals = refine(lambda u: (log_f(u), 1.0), edges, np.full(shape, TOLERANCE), log_floor)[2]
        return plain(totals[0] + np.log(totals[1]))
    log_scale, value = _integrate(lambda u: (log_f(u), 1.0), edges, log_floor)
    return plain(log_scale + np.log(value))


def integral(f: Function, edges: Array, log_weight: Function = np.zeros_like) -> Real:
    """The integral of f(u) exp(log_weight(u)), to 1e-9 of the integral of its absolute value.

    One that diverges is inf or -inf, or nan if it does so in both directions.
    """
    return weighted_integral(lambda u: (log_weight(u), f(u)), edges)


@quiet
def weighted_integral(integrand: Integrand, edges: Array, floor: Real = 0.0) -> Real:
    """`integral`, given one function for both parts. Errors tiny beside `floor` are allowed too."""
    log_scale, value = _integrate(integrand, edges, np.log(floor))
    return plain(np.sign(value) * np.exp(log_scale + np.log(np.abs(value))))


@quiet
def shared_panels(log_f: Function, edges: Array, tolerance: Real) -> tuple[Array, Array, Array]:
    """Polynomials that follow exp(log_f) from the first edge to the last, for a whole batch.

    `log_f` takes one axis of points, and returns ``(points, *batch_shape)``. A member whose
    relative `tolerance` is inf is ignored. Returns the sorted edges, a log scale for each panel,
    and in that scale the Legendre coefficients ``(21, panels, *batch_shape)`` of width * integrand.
    The first of them is the panel's integral.
    """
    ends, table, _ = refine(lambda u: (log_f(u), 1.0), edges, tolerance, pieces=2, degrees=21)
    order = ends[0].argsort()
    return np.append(ends[0, order], edges[-1]), table[0, order], table[4:, order]


@quiet
def rough_edges(f: Function, grid: Array) -> Array:
    """The ends of those cells of a sorted grid in which `f` has a jump, a kink or a spike."""
    if len(grid) < 2:
        return grid
    _, _, size, error = measure(lambda u: (np.zeros(u.shape), f(u)), grid[:-1], grid[1:])
    rough = np.flatnonzero(error > 1e-7 * size)
    return np.union1d(grid[rough], grid[rough + 1])


def _integrate(integrand: Integrand, edges: Array, log_floor: Real) -> tuple[Array, Array]:
    """The integral as exp(first) * second."""
    edges = np.asarray(edges, dtype=float)
    shape = edges.shape[1:]
    require_room("the quadrature's panels", 200, len(edges), *shape)
    if not edges.size:
        return np.zeros(shape), np.zeros(shape)

    def at_every_node(u: Array) -> tuple[Array, Array]:
        log_weight, factor = integrand(u)
        return np.broadcast_to(log_weight, u.shape), np.broadcast_to(1.0 * factor, u.shape)

    edges, log_beyond, divergent = survey(at_every_node, edges)
    finite = (divergent == 0) & (log_floor < np.inf)
    tolerance = np.where(finite, TOLERANCE, np.inf)
    log_scale, value, size = refine(at_every_node, edges, tolerance, log_floor)[2]
    if np.any(finite & (log_beyond > log_scale + np.log(size * NOISY_TOLERANCE))):
        raise ConvergenceError("the integrand still matters where it overflows or is not a number")
    return np.where(finite, log_scale, 0.0), np.where(finite, value, divergent)

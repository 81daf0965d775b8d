"""Adaptive Gauss quadrature over the real line, for a batch of integrals at once.

An integrand takes points of shape ``(n, *batch_shape)``. Panels start at the ``edges``, reach as
far out as the integrand matters, and are split where the error is largest. Sums are scaled by
their largest term, so a peak that would underflow at every node still draws the panels to it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, Shape, plain, require_room
from conjugate.numerics.divergence import survey
from conjugate.numerics.panels import NOISY_TOLERANCE, Integrand, Ruler, column, refine

Function: TypeAlias = Callable[[Array], Real]

_TAILS = np.array([1e-17, 1e-9, 2e-4, 0.07])


def quantile_edges(*laws: Any, shape: Shape = ()) -> Array:
    """Sorted panel edges ``(n, *batch_shape)`` at the quantiles of laws on the real line.

    A mixture gives those of each component, since a light one may hide between its own.
    """
    shape = np.broadcast_shapes(shape, *(law.batch_shape for law in laws))
    laws = tuple(part for law in laws for part in getattr(law, "components", [law]))
    lower, upper = column(np.r_[_TAILS, 0.5], shape), column(_TAILS, shape)
    parts = [part for law in laws for part in (law.ppf(lower), law.isf(upper))]
    edges = np.concatenate([np.broadcast_to(part, (len(part), *shape)) for part in parts])
    edges = np.clip(edges, -1e150, 1e150)
    low, high = edges.min(axis=0), edges.max(axis=0)
    if np.any(high - low > 500):  # on a log or logit scale, all that happens may happen near 0
        edges = np.concatenate([edges, np.clip(column([-36, -4, 0, 4, 36], shape), low, high)])
    return np.sort(edges, axis=0)


def log_integral(log_f: Function, edges: Array) -> Real:
    """log of the integral of exp(log_f(u)) over the real line, to a relative error of 1e-9.

    >>> round(log_integral(lambda u: -((u - 1e4) ** 2) * np.pi - 5000, np.array([-1, 0, 1])), 6)
    -5000.0
    """
    log_scale, value = _integrate(lambda u: (log_f(u), np.ones(())), edges)
    with np.errstate(divide="ignore"):
        return plain(log_scale + np.log(value))


def integral(f: Function, edges: Array, log_weight: Function = np.zeros_like) -> Real:
    """The integral of f(u) exp(log_weight(u)), to 1e-9 of the integral of its absolute value.

    One that diverges is inf or -inf, or nan if it does so in both directions.
    """
    return weighted_integral(lambda u: (log_weight(u), f(u)), edges)


def weighted_integral(integrand: Integrand, edges: Array, floor: Real = 0.0) -> Real:
    """`integral`, given one function for both parts. Errors tiny beside `floor` are allowed too."""
    log_scale, value = _integrate(integrand, edges, floor)
    with np.errstate(divide="ignore", over="ignore"):
        return plain(np.sign(value) * np.exp(log_scale + np.log(np.abs(value))))


def expectation(distribution: Any, f: Function, shape: Shape = ()) -> Real:
    """E f(X) for a distribution of one number. ``shape`` is the batch shape of f, if any."""
    if distribution.discrete:
        from conjugate.numerics.sums import discrete_expectation

        return discrete_expectation(distribution, f, shape)
    law, back, edges = on_the_line(distribution, shape)
    return integral(lambda u: f(back(u)), edges, law.log_density)


def on_the_line(distribution: Any, shape: Shape = ()) -> tuple[Any, Function, Array]:
    """``distribution.unbounded()`` and its edges, once its density is seen to integrate to 1."""
    law, back = distribution.unbounded()
    edges = quantile_edges(law)
    if np.any(np.abs(log_integral(law.log_density, edges)) > 5e-9):
        raise ConvergenceError(f"{distribution!r} has mass where floats cannot resolve its density")
    return law, back, widen(edges, np.broadcast_shapes(shape, edges.shape[1:]))


def widen(rows: Array, shape: Shape) -> Array:
    """Rows of the batch's shape, broadcast to rows of `shape`."""
    padded = rows.reshape(len(rows), *[1] * (len(shape) + 1 - rows.ndim), *rows.shape[1:])
    return np.broadcast_to(padded, (len(rows), *shape))


def _integrate(integrand: Integrand, edges: Array, floor: Real = 0.0) -> tuple[Array, Array]:
    """The integral as exp(first) * second."""
    edges = np.asarray(edges, dtype=float)
    shape = edges.shape[1:]
    require_room("the quadrature's panels", 200, len(edges), *shape)
    if not edges.size:
        return np.zeros(shape), np.zeros(shape)

    def evaluate(u: Array) -> tuple[Array, Array]:
        log_weight, factor = integrand(u)
        return np.broadcast_to(log_weight, u.shape), np.broadcast_to(1.0 * factor, u.shape)

    with np.errstate(all="ignore"):
        ruler = Ruler(edges)
        edges, log_beyond, divergent = survey(evaluate, edges, ruler)
        finite = (divergent == 0) & np.isfinite(floor)
        log_scale, value, size = refine(evaluate, edges, ruler, finite, np.log(floor))
        if np.any(finite & (log_beyond > log_scale + np.log(size * NOISY_TOLERANCE))):
            raise ConvergenceError(
                "the integrand still matters where it overflows or stops being a number"
            )
    return np.where(finite, log_scale, 0.0), np.where(finite, value, divergent)

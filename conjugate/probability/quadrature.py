"""Adaptive Gauss quadrature over the real line, for a batch of integrals at once.

An integrand takes points of shape ``(n, *batch_shape)``. Panels start at the ``edges``, reach as
far out as the integrand matters, and are split where the error is largest. Sums are scaled by
their largest term, so a peak that would underflow at every node still draws the panels to it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre

from conjugate.errors import ConvergenceError
from conjugate.numeric import Array, Real, Shape, plain, require_room

Function: TypeAlias = Callable[[Array], Real]
Integrand: TypeAlias = Callable[[Array], tuple[Array, Array]]  # (log weight, factor)

TOLERANCE = 1e-10
_NOISY_TOLERANCE = 2e-9  # enough once rounding in the integrand keeps splitting from paying
_NOISY_PANELS, _MAX_PANELS = 150, 3000
_BLOCK = 200_000

# Gauss-Lobatto nodes include a panel's ends, so no jump can hide beyond the outermost node.
# The two highest Legendre coefficients of the interpolant measure the error.
_NODES = np.r_[-1, legendre.Legendre.basis(20).deriv().roots().real, 1]
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_NODES, 20))
_WEIGHTS, _ERROR_RULES = _TO_LEGENDRE[0], _TO_LEGENDRE[-2:] / 4

_TAILS = np.array([1e-17, 1e-9, 2e-4, 0.07])
_LADDER = np.array([0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320])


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
        from conjugate.probability.summation import discrete_expectation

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


def column(values: Any, shape: Shape) -> Array:
    """`values` along a new axis in front of `shape`."""
    return np.reshape(values, (-1,) + (1,) * len(shape))


def widen(rows: Array, shape: Shape) -> Array:
    """Rows of the batch's shape, broadcast to rows of `shape`."""
    padded = rows.reshape(len(rows), *[1] * (len(shape) + 1 - rows.ndim), *rows.shape[1:])
    return np.broadcast_to(padded, (len(rows), *shape))


class _Ruler:
    """A scale that is even among the edges and logarithmic far from them."""

    def __init__(self, edges: Array) -> None:
        middle = len(edges) // 2
        self.centre = edges[middle]
        self.unit = np.maximum(edges[-1 - middle // 2] - edges[middle // 2], 1e-300) / 4

    def mark(self, u: Array) -> Array:
        return np.asarray(np.arcsinh((u - self.centre) / self.unit))

    def point(self, mark: Array) -> Array:
        return np.asarray(np.clip(self.centre + self.unit * np.sinh(mark), -1e300, 1e300))

    def log_height(self, integrand: Integrand, u: Array) -> Array:
        """log of the integrand's size per unit of this scale."""
        log_weight, factor = integrand(u)
        stretch = np.hypot(u - self.centre, self.unit)
        return np.asarray(log_weight + np.log(np.abs(factor)) + np.log(stretch))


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
        ruler = _Ruler(edges)
        edges, log_beyond, divergent = _survey(evaluate, edges, ruler)
        finite = (divergent == 0) & np.isfinite(floor)
        log_scale, value, size = _refine(evaluate, edges, ruler, finite, np.log(floor))
        if np.any(finite & (log_beyond > log_scale + np.log(size * _NOISY_TOLERANCE))):
            raise ConvergenceError(
                "the integrand still matters where it overflows or stops being a number"
            )
    return np.where(finite, log_scale, 0.0), np.where(finite, value, divergent)


def _survey(integrand: Integrand, edges: Array, ruler: _Ruler) -> tuple[Array, Array, Array]:
    """Edges widened to all that matters; the log of what lies beyond; inf or nan if it diverges."""
    shape, rungs = edges.shape[1:], len(_LADDER)
    ladder = column(_LADDER, shape)
    below, above = ruler.mark(edges[0]) - ladder[::-1], ruler.mark(edges[-1]) + ladder
    probes = np.concatenate([ruler.point(below), edges, ruler.point(above)])
    heights = ruler.log_height(integrand, probes)
    known = heights < np.inf
    ends = _horizons(integrand, probes, known, ruler)

    # Step back from each end. An integrand that is level or rising there, and not bending down,
    # diverges; so does one whose factor has a pole there.
    steps = column([0, 1e-9, 1e-6, 0.1, 0.2, 0.3], shape)[:, None] * column([1, -1], shape)
    near = np.where(steps == 0, ends, ruler.point(ruler.mark(ends) + steps)).reshape(12, *shape)
    height = ruler.log_height(integrand, near).reshape(6, 2, *shape)
    factor = integrand(near)[1].reshape(6, 2, *shape)
    last_rise, rise = height[3] - height[4], height[4] - height[5]
    rising = (rise > -1e-6) & (rise < np.inf) & (last_rise > rise - 1e-6)
    pole = ~known[[0, -1]] & (np.abs(factor[1]) > 500 * np.abs(factor[2]))
    divergent = np.where(rising | pole, np.sign(factor[2]) * np.inf, 0).sum(axis=0)
    if (hopeless := ~known[rungs + 1 : -rungs - 1].any(axis=0)).any():
        divergent = np.where(hopeless, np.inf * integrand(ruler.centre[None])[1][0], divergent)

    # Where the factor ends by touching 0, as a square root does, the weight beyond still counts.
    stand_in = integrand(ends)[0] + np.log(np.abs(factor[3]) * ruler.unit)
    log_beyond = np.fmax(height[0], np.where(known[[0, -1]], -np.inf, stand_in)).max(axis=0)

    heights = np.where(known, heights, -np.inf)
    matters = (heights >= heights.max(axis=0) - 60).reshape(len(probes), -1).any(axis=1)
    matters[rungs + 1] = matters[-rungs - 2] = True
    first, last = np.flatnonzero(matters)[[0, -1]]
    return np.clip(probes[max(first - 1, 0) : last + 2], *ends), log_beyond, divergent


def _horizons(integrand: Integrand, probes: Array, known: Array, ruler: _Ruler) -> Array:
    """The lowest and highest points at which the integrand can still be computed."""
    last = len(probes) - 1
    index = np.stack([known.argmax(axis=0), last - known[::-1].argmax(axis=0)])
    good = np.take_along_axis(probes, index, axis=0)
    if not known[[0, -1]].all():
        outward = np.clip(index + column([-1, 1], probes.shape[1:]), 0, last)
        bad = np.take_along_axis(probes, outward, axis=0)
        for _ in range(40):
            middle = ruler.point((ruler.mark(good) + ruler.mark(bad)) / 2)
            fine = ruler.log_height(integrand, middle) < np.inf
            good, bad = np.where(fine, middle, good), np.where(fine, bad, middle)
    return good


def _refine(
    integrand: Integrand, edges: Array, ruler: _Ruler, wanted: Array, log_floor: Real
) -> tuple[Array, Array, Array]:
    """Split the worst panels until the error is small: log scale, integral, absolute integral."""
    panels = _measure(integrand, edges[:-1], edges[1:])
    while True:
        log_scale = np.fmax(panels[2].max(axis=0), log_floor)
        value, size, error = panels[3:] * np.exp(panels[2] - _or_zero(log_scale))
        size = size.sum(axis=0) + np.exp(log_floor - _or_zero(log_scale))
        tolerance = TOLERANCE if len(error) < _NOISY_PANELS else _NOISY_TOLERANCE
        allowed = tolerance * size * np.maximum(1, np.abs(_or_zero(log_scale)) / 500)
        # Errors add in quadrature, as those from rounding do; the others are overestimates.
        failing = wanted & ~(np.sqrt((error**2).sum(axis=0)) <= allowed)
        if not failing.any():
            return log_scale, value.sum(axis=0), size
        if len(error) > _MAX_PANELS or np.any(failing & np.isnan(error)):
            raise ConvergenceError(
                f"the integral did not reach a relative error of {_NOISY_TOLERANCE:g} in "
                f"{len(error)} panels: its integrand is singular, too rough, or not a number"
            )
        large = error >= np.maximum(allowed / np.sqrt(len(error)), error.max(axis=0) / 1000)
        count = max(1, (large & failing).sum(axis=0).max())
        require_room("the quadrature's panels", 20, len(error) + 3 * count, *edges.shape[1:])
        panels = np.take_along_axis(panels, np.argsort(-error, axis=0)[None], axis=1)
        cuts = _quarter(panels[0, :count], panels[1, :count], ruler)
        finer = _measure(integrand, np.concatenate(cuts[:-1]), np.concatenate(cuts[1:]))
        panels = np.concatenate([finer, panels[:, count:]], axis=1)


def _quarter(low: Array, high: Array, ruler: _Ruler) -> list[Array]:
    """The five edges of each panel's quarters: geometric, if it spans orders of magnitude."""
    share = column([0.25, 0.5, 0.75], low.shape)
    start, span = ruler.mark(low), ruler.mark(high) - ruler.mark(low)
    cuts = np.where(span > 2, ruler.point(start + share * span), low + share * (high - low))
    return [low, *cuts, high]


def _measure(integrand: Integrand, low: Array, high: Array) -> Array:
    """Rows, by panel: low, high, log scale, and in that scale the integral, its size and error."""
    if len(low) > 1 and low.size * len(_NODES) > _BLOCK:
        halves = zip(np.array_split(low, 2), np.array_split(high, 2), strict=True)
        return np.concatenate([_measure(integrand, *half) for half in halves], axis=1)
    u = low + (high - low) * column((_NODES + 1) / 2, low.shape)
    u[-1] = high
    log_weight, factor = (part.reshape(u.shape) for part in integrand(np.concatenate(u)))
    log_size = log_weight + np.log(np.abs(factor)) + np.log(high - low)
    singular = ~(log_size < np.inf)  # a lone point has no area, and splitting will close in on it
    log_size[singular] = -np.inf
    log_scale = log_size.max(axis=0)
    terms = np.copysign(np.exp(log_size - _or_zero(log_scale)), factor)
    error = np.abs(np.tensordot(_ERROR_RULES, terms, 1)).sum(axis=0)
    error = np.where(singular.all(axis=0) & (high > low), np.nan, error)
    value, size = np.tensordot(_WEIGHTS, terms, 1), np.tensordot(_WEIGHTS, np.abs(terms), 1)
    return np.stack([low, high, log_scale, value, size, error])


def _or_zero(log_scale: Array) -> Array:
    return np.where(log_scale > -np.inf, log_scale, 0.0)

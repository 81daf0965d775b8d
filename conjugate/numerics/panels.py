"""The panels of the quadrature: their rule, their error, and the splitting of the worst."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real, Shape, require_room

Integrand: TypeAlias = Callable[[Array], tuple[Array, Array]]  # (log weight, factor)

TOLERANCE = 1e-10
NOISY_TOLERANCE = 2e-9  # enough once rounding in the integrand keeps splitting from paying
_NOISY_PANELS, _MAX_PANELS = 150, 3000
_BLOCK = 200_000

# Gauss-Lobatto nodes include a panel's ends, so no jump can hide beyond the outermost node.
# The two highest Legendre coefficients of the interpolant measure the error.
_NODES = np.r_[-1, legendre.Legendre.basis(20).deriv().roots().real, 1]
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_NODES, 20))
_WEIGHTS, _ERROR_RULES = _TO_LEGENDRE[0], _TO_LEGENDRE[-2:] / 4
_SLOPES = legendre.legvander(_NODES, 19) @ legendre.legder(_TO_LEGENDRE)


def column(values: Any, shape: Shape) -> Array:
    """`values` along a new axis in front of `shape`."""
    return np.reshape(values, (-1,) + (1,) * len(shape))


class Ruler:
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


def refine(
    integrand: Integrand, edges: Array, ruler: Ruler, wanted: Array, log_floor: Real
) -> tuple[Array, Array, Array]:
    """Split the worst panels until the error is small: log scale, integral, absolute integral."""
    panels = _measure(integrand, edges[:-1], edges[1:])
    while True:
        log_scale = np.fmax(panels[2].max(axis=0), log_floor)
        value, size, error = panels[3:] * np.exp(panels[2] - _or_zero(log_scale))
        size = size.sum(axis=0) + np.exp(log_floor - _or_zero(log_scale))
        tolerance = TOLERANCE if len(error) < _NOISY_PANELS else NOISY_TOLERANCE
        allowed = tolerance * size * np.maximum(1, np.abs(_or_zero(log_scale)) / 500)
        # Errors add in quadrature, as those from rounding do; the others are overestimates.
        failing = wanted & ~(np.sqrt((error**2).sum(axis=0)) <= allowed)
        if not failing.any():
            return log_scale, value.sum(axis=0), size
        if len(error) > _MAX_PANELS or np.any(failing & np.isnan(error)):
            raise ConvergenceError(
                f"the integral did not reach a relative error of {NOISY_TOLERANCE:g} in "
                f"{len(error)} panels: its integrand is singular, too rough, or not a number"
            )
        large = error >= np.maximum(allowed / np.sqrt(len(error)), error.max(axis=0) / 1000)
        count = max(1, (large & failing).sum(axis=0).max())
        require_room("the quadrature's panels", 20, len(error) + 3 * count, *edges.shape[1:])
        panels = np.take_along_axis(panels, np.argsort(-error, axis=0)[None], axis=1)
        cuts = _quarter(panels[0, :count], panels[1, :count], ruler)
        finer = _measure(integrand, np.concatenate(cuts[:-1]), np.concatenate(cuts[1:]))
        panels = np.concatenate([finer, panels[:, count:]], axis=1)


def _quarter(low: Array, high: Array, ruler: Ruler) -> list[Array]:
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
    width, share = high - low, column((_NODES + 1) / 2, low.shape)
    # The outer nodes lie just inside, so that a jump exactly at an edge costs nothing.
    u = np.clip(low + width * share, np.nextafter(low, high), np.nextafter(high, low))
    log_weight, factor = (part.reshape(u.shape) for part in integrand(np.concatenate(u)))
    log_size = log_weight + np.log(np.abs(factor)) + np.log(width)
    singular = ~(log_size < np.inf)  # a lone point has no area, and splitting will close in on it
    log_size[singular] = -np.inf
    log_scale = log_size.max(axis=0)
    terms = np.copysign(np.exp(log_size - _or_zero(log_scale)), factor)
    # Far from 0, floats are coarse beside a narrow panel. Move each term back to its true node.
    slip = np.nan_to_num((u - low) / width - share)
    largest_slip = np.abs(slip).max(axis=0)
    terms -= np.where(largest_slip > 1e-3, 0, 2 * slip) * np.tensordot(_SLOPES, terms, 1)
    error = np.abs(np.tensordot(_ERROR_RULES, terms, 1)).sum(axis=0)
    error = np.where(singular.all(axis=0) & (high > low), np.nan, error)
    value, size = np.tensordot(_WEIGHTS, terms, 1), np.tensordot(_WEIGHTS, np.abs(terms), 1)
    error = np.where(largest_slip > 0.2, size, error)  # a few floats wide: too few to judge by
    return np.stack([low, high, log_scale, value, size, error])


def _or_zero(log_scale: Array) -> Array:
    return np.where(log_scale > -np.inf, log_scale, 0.0)

"""Expectations over whole numbers, however wide or heavy-tailed the distribution."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from conjugate.numerics.arrays import Array, Real, Shape, column, plain, widen
from conjugate.numerics.divergence import extrapolate
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.quadrature import Function, weighted_integral
from conjugate.numerics.roots import first_integer

WINDOW = 1024
"""Terms this near the centre, or an end of the support, are added one by one."""


@quiet
def expectation(distribution: Any, f: Function, shape: Shape, jumps: Array) -> Real:
    """The sum of f(k) P(k) over the support, where `f` may jump at `jumps`.

    Outside the windows, each term is spread over its neighbours by a cubic B-spline. That makes
    a smooth curve whose integral is exactly the sum, and which quadrature can follow to infinity.
    """
    shape = np.broadcast_shapes(shape, distribution.batch_shape)
    low, high = (np.broadcast_to(end, shape) for end in distribution.support())
    centre = np.broadcast_to(np.floor(distribution.centre()), shape)
    high = _before_overflow(distribution, f, centre, high)

    def terms(k: Array, wanted: Array) -> tuple[Array, Array]:
        wanted = wanted & (k >= low) & (k <= high)
        k = np.where(wanted, k, centre)
        log_mass = np.where(wanted, distribution.log_density(k), -np.inf)
        return log_mass, np.where(log_mass > -np.inf, f(k), 0.0)

    def add(start: Array, stop: Array) -> Array:
        """The sum, and the sum of absolute values, from start up to but not including stop."""
        count = int(np.max(np.nan_to_num(stop - start), initial=0))
        sums, block = np.zeros((2, *shape)), 1 + 200_000 // max(start.size, 1)
        for first in range(0, count, block):
            k = start + column(np.arange(first, min(first + block, count)), shape)
            log_mass, values = terms(k, k < stop)
            products = np.sign(values) * np.exp(log_mass + np.log(np.abs(values)))
            sums += products.sum(axis=0), np.abs(products).sum(axis=0)
        return sums

    start, stop = np.maximum(centre - WINDOW, low), np.minimum(centre + WINDOW, high) + 1
    foot, head = np.minimum(low + WINDOW, start), np.maximum(high + 1 - WINDOW, stop)
    total, size = add(low, foot) + add(start, stop) + add(head, high + 1)
    if np.all((foot == start) & (stop == head)):
        return plain(total)

    def spread_terms(u: Array) -> tuple[Array, Array]:
        k = np.floor(u) + column([-1, 0, 1, 2], u.shape)
        distance = np.abs(u - np.floor(u) - column([-1, 0, 1, 2], u.shape))
        spline = ((2 - distance) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
        k = np.concatenate(k)
        outside = ((k >= foot) & (k < start)) | ((k >= stop) & (k < head))
        log_mass, values = (part.reshape(spline.shape) for part in terms(k, outside))
        top = log_mass.max(axis=0)
        return top, (spline * values * np.nan_to_num(np.exp(log_mass - top))).sum(axis=0)

    seams = [np.where(np.isfinite(seam), seam, centre) for seam in (foot, start, stop, head)]
    edges = np.concatenate([seam + column([-3, 2], shape) for seam in seams] + [centre[None]])
    edges = np.concatenate(
        [edges, widen(np.add.outer(np.floor(jumps), range(-2, 3)).ravel(), shape)]
    )
    return plain(total + weighted_integral(spread_terms, np.sort(edges, axis=0), size))


@quiet
def log_expectation(distribution: Any, log_f: Function, shape: Shape) -> Real:
    """The log of the sum of exp(log_f(k)) P(k), even where every term underflows."""
    low, high = (np.broadcast_to(end, shape) for end in distribution.support())
    peak = np.broadcast_to(np.floor(distribution.centre()), shape)

    def log_term(k: Array) -> Array:
        log_mass = distribution.log_density(k)
        return np.where(log_mass > -np.inf, log_mass + log_f(k), -np.inf)

    # The terms are summed about the largest, and as multiples of it. Each look halves the distance.
    strides = column(np.r_[0, np.outer(2.0 ** np.arange(53), [-1, 1]).ravel()], shape)
    for _ in range(60):
        near = np.clip(peak + strides, low, high)
        heights = np.fmax(log_term(near), -np.inf)
        best = heights.argmax(axis=0, keepdims=True)
        peak = np.take_along_axis(near, best, axis=0)[0]
        if not best.any():
            break
    top = np.nan_to_num(heights.max(axis=0), neginf=0.0)
    scaled = SimpleNamespace(
        batch_shape=shape,
        support=distribution.support,
        centre=lambda: peak,
        log_density=lambda k: log_term(k) - top,
    )
    return plain(top + np.log(expectation(scaled, np.ones_like, shape, np.empty(0))))


def _before_overflow(distribution: Any, f: Function, centre: Array, high: Array) -> Array:
    """The last k at which f is a float, if the terms have died away for good; else `high`."""

    def term(k: Array) -> tuple[Array, Array]:
        k = np.floor(k)
        return distribution.log_density(k), np.broadcast_to(f(np.minimum(k, high)), k.shape)

    far = np.minimum(high, 1e15)[None]
    if not (overflows := np.isinf(term(far)[1])).any():
        return high
    last = first_integer(lambda k: np.isinf(term(k)[1]), centre[None], centre[None], far) - 1
    log_mass, value = term(last)
    beyond = np.maximum(log_mass + np.log(np.abs(value)), extrapolate(term, last, centre))
    is_spent = beyond < np.log(np.abs(term(np.array([centre, centre + 1]))[1]).max(axis=0)) - 80
    return np.asarray(np.where(overflows & (np.abs(value) > 1e100) & is_spent, last, high)[0])


def sum_of_others(values: Array) -> Array:
    """For each element of the last axis, the sum of the others. Subtraction could cancel."""
    before, after = np.zeros(values.shape), np.zeros(values.shape)
    before[..., 1:] = values[..., :-1].cumsum(-1)
    after[..., -2::-1] = values[..., :0:-1].cumsum(-1)
    return before + after

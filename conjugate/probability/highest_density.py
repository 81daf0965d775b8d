"""Modes and regions of highest density, for any `Univariate`."""

from math import inf
from typing import Any

import numpy as np

from conjugate.errors import ConvergenceError, UnsupportedError
from conjugate.numerics.arrays import Array, Real, plain, require_room
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import exp, quiet
from conjugate.numerics.quadrature import Function
from conjugate.numerics.roots import find_root, first_integer
from conjugate.probability.parameters import broadcast

Region = list[tuple[Real, Real]]

_STEP = 2.0**-36
"""Log densities are rounded to this, so that rounding noise leaves a flat part flat."""


@quiet
def highest_point(distribution: Any) -> Real:
    """The mode: the best of the landmarks, refined."""
    grid = _grid(distribution)
    best = _height(distribution, grid).argmax(axis=0)
    return plain(_zoom(distribution, *_neighbours(grid, best), sign=1, rounds=14))


def highest_density(distribution: Any, mass: Real) -> Region:
    """The set where the density is above the level at which that set holds `mass`."""
    shape = broadcast("mass", getattr(mass, "shape", ()), distribution.batch_shape)
    if distribution.unimodal and not distribution.discrete:
        return [_shortest_interval(distribution, mass)]
    if shape:
        raise UnsupportedError(
            f"`hdi` of this {type(distribution).__name__} takes one distribution and one mass, not "
            f"a batch of shape {shape}: only a density that is known to have one peak takes a batch"
        )
    if mass == 0:
        return [(distribution.mode(), distribution.mode())]
    return [distribution.support()] if mass == 1 else _level_set(distribution, mass)


def _shortest_interval(distribution: Any, mass: Real) -> tuple[Real, Real]:
    """Both ends are equally high, unless one is at an end of the support."""

    def touches(end: Real, upper: bool) -> Real:
        if not some(abs(end) < inf) or not some((top := distribution.log_density(end)) > -inf):
            return False
        other = distribution.quantile(mass, upper)
        return (abs(end) < inf) & ((top > distribution.log_density(other) + 1e-12) | (other == end))

    least, most = distribution.support()
    at_least, at_most = touches(least, False), touches(most, True)
    known = at_least | at_most | (mass == 0) | (mass == 1)
    log_odds = 0.0
    if some(where(known, False, True)):
        log_odds = balance_tails(distribution, 1 - mass, distribution.log_density, known)
    log_odds = where(at_least, -inf, where(at_most, inf, log_odds))
    low, high = cut_tails(distribution, 1 - mass, log_odds)
    if some(mass == 0):
        low, high = (plain(where(mass == 0, distribution.mode(), end)) for end in (low, high))
    return low, high


def cut_tails(distribution: Any, total: Real, log_odds: Real) -> tuple[Real, Real]:
    """The points that cut off two tails, given their total and the log of lower / upper."""
    below, above = total / (1 + exp(-log_odds)), total / (1 + exp(log_odds))
    return distribution.quantile(below, False), distribution.quantile(above, True)


def balance_tails(distribution: Any, total: Real, height: Function, skip: Real = False) -> Real:
    """The log odds at which `cut_tails` gives two points of equal `height`, which has one peak."""

    def tilt(log_odds: Real) -> tuple[Real, None]:
        low, high = map(plain, map(height, cut_tails(distribution, total, log_odds)))
        return where(skip | (low == high), 0.0, low - high), None

    # The slope is a Normal's. The last step, taken within the tolerance, leaves about 1e-9.
    slope = 0.9 * (1 - total)
    return find_root(tilt, 0.0, -inf, inf, tolerance=1e-5 * slope, first_slope=slope)


class _Profile:
    """The log density at sorted knots, between which it only rises or only falls.

    Every point at which it is computed becomes a knot, so each search starts closer than the last.
    """

    def __init__(self, distribution: Any, mass: float) -> None:
        self.distribution, self.knots, self.heights = distribution, np.empty(0), np.empty(0)
        if distribution.unimodal:
            low, high = distribution.interval(mass)
            grid = np.floor(np.linspace(2 * low - high - 2, 2 * high - low + 2, 500))
            ends = distribution.support()
            self.height(np.clip(np.r_[grid, distribution.mode(), ends], *ends))
            return
        self.height(_grid(distribution))
        rise = np.sign(np.diff(self.heights))
        if (turns := np.flatnonzero(rise[:-1] * rise[1:] < 0) + 1).size:
            around = _neighbours(self.knots[:, None], turns)
            rounds = 14 if distribution.discrete or mass < 0.05 else 2
            self.height(_zoom(distribution, *around, sign=rise[turns - 1], rounds=rounds))

    def height(self, x: Array) -> Array:
        heights = np.round(_height(self.distribution, x) / _STEP) * _STEP
        self.knots, first = np.unique(np.concatenate([self.knots, x]), return_index=True)
        self.heights = np.concatenate([self.heights, heights])[first]
        return heights

    def rough_level(self, mass: float) -> Real:
        """The level at which the knots, each standing for its surroundings, hold `mass`."""
        usable = np.isfinite(self.knots) & np.isfinite(self.heights)
        knots, heights = self.knots[usable], self.heights[usable]
        if len(knots) < 2:
            return heights.max(initial=0.0)
        # In a heavy tail the next knot lies far beyond all that this one can stand for.
        widths = np.minimum(np.gradient(knots), np.abs(knots) + np.median(np.diff(knots)))
        order = np.argsort(heights)
        left_out = np.cumsum((np.exp(heights) * widths)[order])
        wanted = left_out[-1] - mass if self.distribution.discrete else 1 - mass
        return heights[order[min(np.searchsorted(left_out, wanted), len(order) - 1)]]

    def crossings(self, level: float) -> Real:
        """The ends, in order, of the runs in which the log density is at least `level`."""
        above = np.concatenate([[False], self.heights >= level, [False]])
        change = np.flatnonzero(above[1:] != above[:-1])
        falling, cell = above[change], np.clip([change - 1, change], 0, len(self.knots) - 1)
        (low, high), (first, second) = self.knots[cell], self.heights[cell]
        inside, slope = np.where(falling, low, high), (second - first) / (high - low)
        start = low + (level - first) / slope
        start = np.where(np.isfinite(start), start, low / 2 + high / 2)
        start = np.where(np.isfinite(start), start, inside)

        def turned(k: Array) -> Real:
            return (self.height(k) >= level) != falling

        def miss(x: Array) -> tuple[Real, None]:
            height = self.height(x)
            return np.where(height == level, 0, np.where(falling, -1, 1) * (height - level)), None

        if not self.distribution.discrete:
            return np.asarray(find_root(miss, start, low, high, 1e-10, first_slope=abs(slope)))
        if np.all(high - low <= 1):
            return inside
        return np.where(low == high, inside, first_integer(turned, start, low, high) - falling)


@quiet
def _level_set(distribution: Any, mass: float) -> Region:
    """Find the level whose crossings enclose `mass`."""
    profile, enough = _Profile(distribution, mass), mass - 1e-13
    last = {}  # the last crossings that held too little (False) and enough (True), and their masses

    def shortfall(level: float) -> tuple[Real, None]:
        crossings = profile.crossings(level)
        masses = _masses(distribution, crossings)
        held = masses.sum()
        last[bool(held >= enough)] = crossings, masses
        if distribution.discrete and held >= enough:  # is it enough without its least likely ends?
            heights = profile.height(np.unique(crossings))
            if held - np.exp(heights[heights == heights.min()]).sum() < enough:
                return 0.0, None
        return np.log1p(-min(held, 1)) - np.log1p(-mass), None

    level = profile.rough_level(mass)
    is_flat = np.count_nonzero(profile.heights == level) > 2
    if not (is_flat and shortfall(level)[0] <= 0 < shortfall(level + _STEP / 2)[0]):
        find_root(shortfall, level, -inf, inf, 0.0 if distribution.discrete else 1e-9, 1.0)
    crossings, masses = min(last.values(), key=lambda found: abs(found[1].sum() - mass))
    if distribution.discrete:
        crossings, masses = last[True]
    elif len(last) == 2 and abs(masses.sum() - mass) > 1e-9:
        masses = _masses(distribution, crossings := _share_plateau(last[False], last[True], mass))
    if not distribution.discrete and abs(masses.sum() - mass) > 1e-8:
        raise ConvergenceError(f"{distribution!r} has mass too near an end for floats to bound it")
    # A log-t has a pole at 0 that holds next to nothing, and would only clutter the answer.
    pieces = crossings.reshape(-1, 2)[masses >= 1e-12 * masses.max(initial=0)]
    return [(float(low), float(high)) for low, high in pieces]


def _masses(distribution: Any, crossings: Array) -> Array:
    """The probability of each run."""
    if not crossings.size:
        return crossings
    edges = crossings.reshape(-1, 2) - [distribution.discrete, 0]
    return np.ravel(np.diff(np.exp(distribution.log_tail(edges, False))))


def _share_plateau(less: tuple[Array, Array], more: tuple[Array, Array], mass: float) -> Array:
    """Where the density is flat at the level, take only as much of the flat part as is needed."""
    inner, outer = less[0], more[0]
    unwanted = (more[1].sum() - mass) / (more[1].sum() - less[1].sum())
    cuts = np.unique(np.r_[inner, outer])
    low, high = cuts[:-1], cuts[1:]
    is_inner, is_outer = (np.searchsorted(ends, low, "right") % 2 == 1 for ends in (inner, outer))
    trim = np.where(is_inner, 0, high - low) * unwanted
    keep_right = np.r_[is_inner[1:], False]  # stay joined to a neighbour that is wholly in
    pieces = np.c_[low + trim * keep_right, high - trim * ~keep_right][is_outer]
    ends, counts = np.unique(pieces, return_counts=True)
    return np.asarray(ends[counts % 2 == 1])


def _height(distribution: Any, x: Array) -> Array:
    if (finite := np.isfinite(x)).all():
        return np.asarray(distribution.log_density(x))
    return np.where(
        finite, distribution.log_density(np.where(finite, x, distribution.centre())), -inf
    )


def _grid(distribution: Any) -> Array:
    """The landmarks, the points halfway between them and the ends of the support, in order."""
    require_room("the search for the peaks", 2000, *distribution.batch_shape)
    marks = np.sort(distribution._landmarks(), axis=0)
    between = marks[:-1] / 2 + marks[1:] / 2
    low, high = distribution.support()
    zero = np.clip(0.0, low, high)  # a ratio has a valley there, which holds no quantile
    ends = [np.broadcast_to(end, marks[:1].shape) for end in (low, zero, high)]
    grid = np.concatenate([marks, np.floor(between) if distribution.discrete else between, *ends])
    return np.sort(grid, axis=0)


def _neighbours(grid: Array, index: Array) -> tuple[Array, Array, Array]:
    """A point of the grid, between the nearest finite ones that differ from it."""
    x = np.take_along_axis(grid, index[None], axis=0)[0]
    low = np.where(grid < x, grid, -inf).max(axis=0)
    high = np.where(grid > x, grid, inf).min(axis=0)
    return np.where(np.isfinite(low), low, x), x, np.where(np.isfinite(high), high, x)


def _zoom(distribution: Any, low: Array, x: Array, high: Array, sign: Real, rounds: int) -> Array:
    """The highest (sign 1) or lowest (sign -1) point from `low` to `high`, starting from x."""
    for _ in range(rounds):
        if distribution.discrete and np.all((x - low <= 1) & (high - x <= 1)):
            break
        grid = np.concatenate([np.linspace(low, x, 17), np.linspace(x, high, 17)])
        grid = np.round(grid) if distribution.discrete else grid
        low, x, high = _neighbours(grid, (sign * _height(distribution, grid)).argmax(axis=0))
    return x

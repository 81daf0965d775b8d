"""Modes and regions of highest density, for any distribution of one number."""

import numpy as np

from conjugate.errors import ConvergenceError, UnsupportedError
from conjugate.numerics.arrays import Array, Real, plain, require_room
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.roots import find_root, first_integer
from conjugate.probability.checks import broadcast
from conjugate.probability.univariate import Univariate

Region = list[tuple[Real, Real]]


@quiet
def highest_point(law: Univariate) -> Real:
    """The mode: the best of the landmarks, refined."""
    grid = _grid(law)
    best = _height(law, grid).argmax(axis=0)
    return plain(_zoom(law, *_neighbours(grid, best), sign=1))


@quiet
def highest_density(law: Univariate, mass: Real) -> Region:
    """The set where the density is above the level at which that set holds `mass`."""
    shape = broadcast("mass", np.shape(mass), law.batch_shape)
    if law.unimodal and not law.discrete:
        return [_shortest_interval(law, np.broadcast_to(mass, shape))]
    if shape:
        raise UnsupportedError(
            f"the region of highest density of a {type(law).__name__} may have any number of "
            f"pieces, so hdi takes one distribution and one mass, not a batch of shape {shape}"
        )
    if law.discrete and np.exp(law.log_density(k := law.quantile(0.5, False))) > max(mass, 0.5):
        return [(k, k)]
    if mass == 0:
        return [(law.mode(), law.mode())]
    return [law.support()] if mass == 1 else _level_set(law, mass)


def _shortest_interval(law: Univariate, mass: Array) -> tuple[Real, Real]:
    """Share out the two tails so that both ends are equally high, or one is at the boundary."""

    def ends(log_odds: Real) -> tuple[Real, Real]:
        below, above = ((1 - mass) / (1 + np.exp(sign * log_odds)) for sign in (-1, 1))
        return law.quantile(below, False), law.quantile(above, True)

    def tilt(log_odds: Real) -> tuple[Real, None]:
        low, high = map(law.log_density, ends(log_odds))
        return np.where(settled | (low == high), 0.0, low - high), None

    peak, (least, most) = law.mode(), law.support()
    at_least, at_most = (
        law.log_density(end) > law.log_density(law.quantile(mass, upper)) + 1e-12
        for end, upper in ((least, False), (most, True))
    )
    at_least, at_most = at_least | (peak == least), at_most | (peak == most)
    settled = at_least | at_most | (mass == 0) | (mass == 1)
    log_odds = find_root(tilt, np.zeros(mass.shape), -np.inf, np.inf, tolerance=1e-10)
    low, high = ends(np.where(at_least, -np.inf, np.where(at_most, np.inf, log_odds)))
    return plain(np.where(mass == 0, peak, low)), plain(np.where(mass == 0, peak, high))


def _level_set(law: Univariate, mass: float) -> Region:
    """Cut the support into stretches where the density only rises or only falls, and find the
    level whose crossings enclose `mass`."""
    knots = _with_turning_points(law, np.unique(_grid(law)))
    heights = _height(law, knots)
    bracket = {}  # the last crossings that held too little (False) and enough (True)

    def shortfall(level: Array) -> tuple[Real, None]:
        crossings = _crossings(law, knots, heights, level)
        held = _masses(law, crossings).sum()
        bracket[bool(held >= mass - 1e-13)] = crossings, held
        return np.log1p(-min(held, 1)) - np.log1p(-mass), None

    start = np.nan_to_num(np.min(_height(law, np.array(law.interval(mass)))), posinf=0, neginf=0)
    level = find_root(shortfall, start, -np.inf, np.inf)
    if law.discrete:
        crossings = bracket[True][0]
    else:
        crossings = _crossings(law, knots, heights, level)
        if len(bracket) == 2 and min(abs(held - mass) for _, held in bracket.values()) > 1e-9:
            crossings = _share_plateau(law, bracket[False], bracket[True], mass)
    masses = _masses(law, crossings)
    if not law.discrete and abs(masses.sum() - mass) > 1e-8:
        raise ConvergenceError(f"{law!r} has mass too near an end for floats to bound its region")
    # A log-t has a pole at 0 that holds next to nothing, and would only clutter the answer.
    pieces = crossings.reshape(-1, 2)[masses >= 1e-12 * masses.max(initial=0)]
    return [(float(low), float(high)) for low, high in pieces]


def _masses(law: Univariate, crossings: Array) -> Array:
    """The probability of each run."""
    if not crossings.size:
        return crossings
    edges = crossings.reshape(-1, 2) - [law.discrete, 0]
    return np.ravel(np.diff(np.exp(law.log_tail(edges, False))))


def _crossings(law: Univariate, knots: Array, heights: Array, level: Real) -> Array:
    """The ends, in order, of the runs in which the log density is at least `level`."""
    above = np.r_[False, heights >= level, False]
    knots, change = np.r_[knots[0], knots, knots[-1]], np.flatnonzero(np.diff(above))
    falling = above[change]
    inside, outside = knots[change + ~falling], knots[change + falling]
    if law.discrete:

        def turned(k: Array) -> Real:
            return (_height(law, k) >= level) != falling

        low, high = knots[change], knots[change + 1]
        first = first_integer(turned, low / 2 + high / 2, low, high)
        return np.asarray(np.where(inside == outside, inside, first - falling))

    def miss(x: Array) -> tuple[Real, None]:
        height = _height(law, x)
        return np.where(falling, -1, 1) * np.where(height == level, 0, height - level), None

    start = np.where(np.isfinite(outside), inside / 2 + outside / 2, inside)
    return find_root(miss, start, knots[change], knots[change + 1], tolerance=1e-12)


def _share_plateau(
    law: Univariate, less: tuple[Array, Real], more: tuple[Array, Real], mass: float
) -> Array:
    """Where the density is flat at the level, take only as much of the flat part as is needed."""
    (inner, inner_mass), (outer, outer_mass) = less, more
    cuts = np.unique(np.r_[inner, outer])
    low, high = cuts[:-1], cuts[1:]
    is_inner, is_outer = (np.searchsorted(ends, low, "right") % 2 == 1 for ends in (inner, outer))
    trim = np.where(is_inner, 0, high - low) * (outer_mass - mass) / (outer_mass - inner_mass)
    keep_right = np.r_[is_inner[1:], False]  # stay joined to a neighbour that is wholly in
    pieces = np.c_[low + trim * keep_right, high - trim * ~keep_right][is_outer]
    ends, counts = np.unique(pieces, return_counts=True)
    return np.asarray(ends[counts % 2 == 1])


def _height(law: Univariate, x: Array) -> Array:
    finite = np.isfinite(x)
    return np.where(finite, law.log_density(np.where(finite, x, law.centre())), -np.inf)


def _grid(law: Univariate) -> Array:
    """The landmarks, the points halfway between them and the ends of the support, in order."""
    require_room("the search for the peaks", 2000, *law.batch_shape)
    marks = np.sort(law.landmarks(), axis=0)
    between = marks[:-1] / 2 + marks[1:] / 2
    ends = [np.broadcast_to(end, marks[:1].shape) for end in law.support()]
    grid = np.concatenate([marks, np.floor(between) if law.discrete else between, *ends])
    return np.sort(grid, axis=0)


def _neighbours(grid: Array, index: Array) -> tuple[Array, Array, Array]:
    """A point of the grid, between the nearest finite ones that differ from it."""
    x = np.take_along_axis(grid, index[None], axis=0)[0]
    low = np.where(grid < x, grid, -np.inf).max(axis=0)
    high = np.where(grid > x, grid, np.inf).min(axis=0)
    return np.where(np.isfinite(low), low, x), x, np.where(np.isfinite(high), high, x)


def _zoom(law: Univariate, low: Array, x: Array, high: Array, sign: Real) -> Array:
    """The highest (sign 1) or lowest (sign -1) point from `low` to `high`, starting from x."""
    for _ in range(20):
        grid = np.concatenate([np.linspace(low, x, 9), np.linspace(x, high, 9)])
        grid = np.round(grid) if law.discrete else grid
        low, x, high = _neighbours(grid, (sign * _height(law, grid)).argmax(axis=0))
        if law.discrete and np.all((x - low <= 1) & (high - x <= 1)):
            break
    return x


def _with_turning_points(law: Univariate, grid: Array) -> Array:
    """The grid with each local peak and trough refined."""
    rise = np.sign(np.diff(_height(law, grid)))
    turns = np.flatnonzero(rise[:-1] * rise[1:] < 0) + 1
    if not turns.size:
        return grid
    refined = _zoom(law, *_neighbours(grid[:, None], turns), sign=rise[turns - 1])
    return np.union1d(grid, refined)

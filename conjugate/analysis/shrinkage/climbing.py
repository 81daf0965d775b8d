"""Newton's method for the top of the marginal likelihood, with derivatives by differences.

The surface is a ridge: the prior's mean may be pinned down a million times more firmly than its
strength. Differences along the coordinates would lose the one in the rounding of the other. So
they are taken along the surface's own axes, each with a step that suits its curvature.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import attrs
import numpy as np

from conjugate.analysis.shrinkage.marginal import Marginal
from conjugate.errors import ConvergenceError
from conjugate.tools import Array

Gain = Callable[[Array], float]

BEND = 1e-5  # the second difference that a step aims for, in log evidence per group
LONGEST_STEP = 0.02  # of a difference, in the log of a hyperparameter
LONGEST_MOVE = 2.0
NEGLIGIBLE = 1e-9  # a gain per group that is not worth a long move
MAX_MOVES = 300


@attrs.frozen(eq=False)
class Survey:
    """The surface near a point. Each axis is a step, with the differences over it."""

    point: Array
    axes: Array
    slopes: Array
    bends: Array  # positive where the surface curves down
    noise: float
    reach: Array  # how far each axis goes in the log of a hyperparameter

    def newton_steps(self) -> Array:
        """How many steps to take along each axis: uphill, whichever way the surface curves."""
        steps = self.slopes / np.maximum(np.abs(self.bends), self.noise)
        steps = np.clip(steps, -LONGEST_MOVE / self.reach, LONGEST_MOVE / self.reach)
        is_long = np.abs(steps) * self.reach > 0.2
        is_futile = is_long & (steps * self.slopes < NEGLIGIBLE)
        return np.where(is_futile | (np.abs(self.slopes) < self.noise), 0.0, steps)


def climb(
    surface: Marginal, point: Array, axes: Array | None = None, *, hasty: bool = False
) -> Survey:
    """Go uphill, within the span of these axes, until nothing is left to gain.

    If ``hasty``, the axes are taken to be the surface's own for as long as progress is fast.
    """
    axes = 0.01 * np.eye(len(point)) if axes is None else axes
    is_log, turn, expected_before = ~surface.space.is_location, not hasty, np.inf
    for _ in range(MAX_MOVES):
        gain, size = surface.gains_from(point)
        survey = _survey(gain, size, point, axes, is_log, turn)
        steps, axes = survey.newton_steps(), survey.axes
        move, expected = steps @ axes, float(steps @ survey.slopes)
        if expected < max(1e-13, 10 * survey.noise):
            is_short = np.abs(steps) * survey.reach < 0.01
            return attrs.evolve(survey, point=point + (steps * is_short) @ axes)
        move, gained = _along(gain, point, move, is_log)
        if gained < 1e-3 * min(expected, BEND) and turn:
            move, gained = _round_a_corner(gain, point, axes, survey.noise)
            if gained < max(NEGLIGIBLE, 10 * survey.noise):
                return attrs.evolve(survey, point=point + move)
        point = point + move
        turn, expected_before = not hasty or expected > expected_before / 5, expected
    raise ConvergenceError(f"the marginal likelihood was still rising after {MAX_MOVES} moves")


def _survey(
    gain: Gain, size: float, point: Array, axes: Array, is_log: Array, turn: bool
) -> Survey:
    target = max(BEND, 1e-10 * size)

    def both_ways(step: Array) -> Array:
        up, down = gain(point + step), gain(point - step)
        return np.array([(up - down) / 2, -(up + down)])

    fitted = [_fitted(both_ways, axis, target, is_log) for axis in axes]
    axes, near = (np.array(part) for part in zip(*fitted, strict=True))
    # A second, doubled step cancels the leading error, which a short step hardly has.
    far = near * [2, 4]
    for i in np.flatnonzero(turn | (_reach(axes, is_log) > LONGEST_STEP / 5)).tolist():
        far[i] = both_ways(2 * axes[i])
    slopes, bends = (8 * near[:, 0] - far[:, 0]) / 6, (16 * near[:, 1] - far[:, 1]) / 12
    # Between points so close together, the second differences are all rounding.
    crowded = [gain(point + (2 + 1e-5 * k) * axes.sum(axis=0)) for k in range(5)]
    noise = max(np.abs(np.diff(crowded, 2)).max(), 1e-15 * size)
    curvature = np.diag(bends)
    for i, j in combinations(range(len(axes)), 2) if turn else ():
        across = (both_ways(axes[i] + axes[j])[1] - near[i, 1] - near[j, 1]) / 2
        curvature[i, j] = curvature[j, i] = across
    if not np.isfinite([*slopes, *curvature.flat, noise]).all():
        raise ConvergenceError("the marginal likelihood is beyond the range of a float")
    if turn:
        rotation = _own_axes(curvature / target, axes[:, is_log] / LONGEST_STEP)
        axes, slopes = rotation @ axes, rotation @ slopes
        bends = np.diagonal(rotation @ curvature @ rotation.T)
    return Survey(point, axes, slopes, bends, noise, _reach(axes, is_log))


def _fitted(
    both_ways: Callable[[Array], Array], axis: Array, target: float, is_log: Array
) -> tuple[Array, Array]:
    """The axis, stretched until its second difference is near the target, and its differences."""
    differences = both_ways(axis)
    for _ in range(20):
        wanted = np.sqrt(target / abs(differences[1])) if np.isfinite(differences[1]) else 0.0
        stretch = min(np.clip(wanted, 1e-3, 1e3), LONGEST_STEP / _reach(axis, is_log))
        if 0.5 < stretch < 2:
            break
        axis = axis * stretch
        differences = both_ways(axis)
    return axis, differences


def _own_axes(curvature: Array, lengths: Array) -> Array:
    """Combinations of the axes with no curvature across them, none too bent or too long."""
    values, vectors = np.linalg.eigh(curvature)
    sizes, basis = np.linalg.eigh(vectors * np.abs(values) @ vectors.T + lengths @ lengths.T)
    unit = basis / np.sqrt(np.maximum(sizes, 1e-12))
    return np.asarray(unit @ np.linalg.eigh(unit.T @ curvature @ unit)[1]).T


def _reach(steps: Array, is_log: Array) -> Array:
    return np.asarray(np.abs(steps[..., is_log]).max(axis=-1, initial=1e-100))


def _along(gain: Gain, point: Array, move: Array, is_log: Array) -> tuple[Array, float]:
    """The move, lengthened or shortened while that does better, and what it gains."""
    gained = gain(point + move)
    for factor in (2.0, 0.5):
        for _ in range(30):
            if factor > 1 and (gained <= 0 or _reach(move, is_log) > LONGEST_MOVE):
                break
            if (other := gain(point + factor * move)) <= gained and gained > 0:
                break
            move, gained = factor * move, other
    return (move, gained) if gained > 0 else (0 * move, 0.0)


def _round_a_corner(gain: Gain, point: Array, axes: Array, noise: float) -> tuple[Array, float]:
    """A search with no derivatives, for where there are none, as when a prior has an edge."""
    from scipy.optimize import minimize

    corners = np.vstack([np.zeros(len(axes)), np.eye(len(axes))])
    found = minimize(
        lambda steps: -gain(point + steps @ axes),
        corners[0],
        method="Nelder-Mead",
        options={"initial_simplex": corners, "xatol": 1e-4, "fatol": max(noise, 1e-12)},
    )
    if not found.success and -found.fun < NEGLIGIBLE:
        raise ConvergenceError("the marginal likelihood is too rough to find its maximum")
    return found.x @ axes, -found.fun

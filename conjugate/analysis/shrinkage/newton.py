"""Newton's method for the marginal likelihood, with derivatives by finite differences.

The function is a ridge: the prior's mean may be pinned down a million times more firmly than its
strength. Differences along the coordinates would lose the one in the rounding of the other. So
they are taken along the eigenvectors of the Hessian, each with a step that suits its curvature.
"""

from itertools import combinations

import attrs
import numpy as np

from conjugate.analysis.shrinkage.marginal_likelihood import Gain, MarginalLikelihood
from conjugate.errors import ConvergenceError
from conjugate.tools import Array

CURVATURE = 1e-5  # the second difference that a step aims for, in log evidence per group
LONGEST_STEP = 0.02  # of a difference, in the log of a hyperparameter
LONGEST_MOVE = 2.0
NEGLIGIBLE = 1e-9  # a gain per group that is not worth a long move
MAX_MOVES = 300


@attrs.frozen(eq=False)
class Quadratic:
    """The function near a point. Each axis is one step, over which the differences are taken."""

    point: Array
    axes: Array
    slopes: Array
    curvatures: Array  # positive where the function curves down
    noise: float  # the rounding error of a difference
    lengths: Array  # of each axis, in the log of a hyperparameter

    def newton_steps(self) -> Array:
        """How many steps to take along each axis: uphill, whichever way the function curves."""
        steps = self.slopes / np.maximum(np.abs(self.curvatures), self.noise)
        steps = np.clip(steps, -LONGEST_MOVE / self.lengths, LONGEST_MOVE / self.lengths)
        is_futile = (np.abs(steps) * self.lengths > 0.2) & (steps * self.slopes < NEGLIGIBLE)
        return np.where(is_futile | (np.abs(self.slopes) < self.noise), 0.0, steps)


def newton(evidence: MarginalLikelihood, point: Array, axes: Array | None = None) -> Quadratic:
    """Go uphill, within the span of `axes`, until nothing is left to gain."""
    axes = 0.01 * np.eye(len(point)) if axes is None else axes
    has_moved = True
    for _ in range(MAX_MOVES):
        here = Neighbourhood.of(evidence, point)
        local = here.quadratic(axes, rotate=has_moved)
        steps, axes = local.newton_steps(), local.axes
        expected = float(steps @ local.slopes)
        if expected < max(1e-13, 10 * local.noise):
            is_short = np.abs(steps) * local.lengths < 0.01
            return attrs.evolve(local, point=point + (steps * is_short) @ axes)
        move, gained = here.line_search(steps @ axes)
        if gained < 1e-3 * min(expected, CURVATURE):
            move, gained = here.simplex_search(axes, local.noise)
            if gained < max(NEGLIGIBLE, 10 * local.noise):
                return attrs.evolve(local, point=point + move)
        # The Hessian is costly, and hardly changes within one step.
        point, has_moved = point + move, bool(np.abs(steps).max() > 1 or here.length(move) > 0.003)
    raise ConvergenceError(f"the marginal likelihood was still rising after {MAX_MOVES} moves")


def quasi_newton(evidence: MarginalLikelihood, point: Array) -> Array:
    """A point further uphill, by L-BFGS, which needs no Hessian but certifies nothing."""
    from scipy.optimize import minimize

    here = Neighbourhood.of(evidence, point)
    axes = np.array([here.rescaled(axis)[0] for axis in 0.01 * np.eye(len(point))])
    axes /= np.sqrt(CURVATURE)
    found = minimize(
        lambda steps: -here.gain(steps @ axes),
        np.zeros(len(point)),
        method="L-BFGS-B",
        bounds=np.outer(7 / here.length(axes), [-1, 1]),
        options={"maxiter": 30, "eps": 1e-6, "ftol": 1e-8},
    )
    return point + found.x @ axes if found.fun < 0 else point


@attrs.frozen(eq=False)
class Neighbourhood:
    """The gain of each move away from one point."""

    point: Array
    gain: Gain
    size: float  # of the terms in the gain
    is_log: Array  # which coordinates have no units

    @classmethod
    def of(cls, evidence: MarginalLikelihood, point: Array) -> "Neighbourhood":
        gain, size = evidence.gain_from(point)
        return cls(point, lambda move: gain(point + move), size, ~evidence.coordinates.is_location)

    @property
    def target(self) -> float:
        """The second difference to aim for, well above the rounding error."""
        return max(CURVATURE, 1e-10 * self.size)

    def length(self, moves: Array) -> Array:
        """The largest change in the log of a hyperparameter."""
        return np.asarray(np.abs(moves[..., self.is_log]).max(axis=-1, initial=1e-100))

    def differences(self, step: Array) -> Array:
        """The central first difference, and minus the second."""
        up, down = self.gain(step), self.gain(-step)
        return np.array([(up - down) / 2, -(up + down)])

    def rescaled(self, axis: Array) -> tuple[Array, Array]:
        """The axis, scaled until its second difference is near the target, and its differences."""
        found = self.differences(axis)
        for _ in range(20):
            wanted = np.sqrt(self.target / abs(found[1])) if np.isfinite(found[1]) else 0.0
            factor = min(np.clip(wanted, 1e-3, 1e3), LONGEST_STEP / self.length(axis))
            if 0.5 < factor < 2:
                break
            axis = axis * factor
            found = self.differences(axis)
        return axis, found

    def quadratic(self, axes: Array, rotate: bool) -> Quadratic:
        """The slopes and curvatures. With `rotate`, the axes turn to the Hessian's eigenvectors."""
        axes, near = map(np.array, zip(*map(self.rescaled, axes), strict=True))
        # Richardson's extrapolation: a doubled step cancels the leading error.
        far = np.array([self.differences(2 * axis) for axis in axes])
        slopes = (8 * near[:, 0] - far[:, 0]) / 6
        hessian = np.diag((16 * near[:, 1] - far[:, 1]) / 12)
        if rotate:
            for i, j in combinations(range(len(axes)), 2):
                both = self.differences(axes[i] + axes[j])[1]
                hessian[i, j] = hessian[j, i] = (both - near[i, 1] - near[j, 1]) / 2
        # Between points so close together, the second differences are all rounding.
        crowded = [self.gain((2 + 1e-5 * k) * axes.sum(axis=0)) for k in range(5)]
        noise = max(np.abs(np.diff(crowded, 2)).max(), 1e-15 * self.size)
        if not np.isfinite([*slopes, *hessian.flat, noise]).all():
            raise ConvergenceError("the search came to priors that are improper, or too extreme")
        if rotate:
            rotation = _eigenvectors(hessian / self.target, axes[:, self.is_log] / LONGEST_STEP)
            axes, slopes = rotation @ axes, rotation @ slopes
            hessian = rotation @ hessian @ rotation.T
        return Quadratic(self.point, axes, slopes, np.diagonal(hessian), noise, self.length(axes))

    def line_search(self, move: Array) -> tuple[Array, float]:
        """The move, doubled or halved while that does better, and what it gains."""
        gained = self.gain(move)
        for factor in (2.0, 0.5):
            for _ in range(30):
                if factor > 1 and (gained <= 0 or self.length(move) > LONGEST_MOVE):
                    break
                other = self.gain(factor * move)
                if other <= gained and gained > 0:
                    break
                move, gained = factor * move, other
        return (move, gained) if gained > 0 else (0 * move, 0.0)

    def simplex_search(self, axes: Array, noise: float) -> tuple[Array, float]:
        """Nelder and Mead's search, for a kink, which has no derivatives."""
        from scipy.optimize import minimize

        simplex = np.vstack([np.zeros(len(axes)), np.eye(len(axes))])
        found = minimize(
            lambda steps: -self.gain(steps @ axes),
            simplex[0],
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 1e-4, "fatol": max(noise, 1e-12)},
        )
        if not found.success and -found.fun < NEGLIGIBLE:
            raise ConvergenceError("the marginal likelihood is too rough to find its maximum")
        return found.x @ axes, -found.fun


def _eigenvectors(hessian: Array, lengths: Array) -> Array:
    """Combinations of the axes that make the Hessian diagonal, none too curved or too long."""
    values, vectors = np.linalg.eigh(hessian)
    sizes, basis = np.linalg.eigh(vectors * np.abs(values) @ vectors.T + lengths @ lengths.T)
    unit = basis / np.sqrt(np.maximum(sizes, 1e-12))
    return np.asarray(unit @ np.linalg.eigh(unit.T @ hessian @ unit)[1]).T

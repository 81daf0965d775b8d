"""Whether Newton's method ended at a maximum, on a level ridge, or on its way to infinity."""

from contextlib import suppress

import numpy as np

from conjugate.analysis.shrinkage.marginal_likelihood import MarginalLikelihood
from conjugate.analysis.shrinkage.newton import NEGLIGIBLE, Quadratic, newton
from conjugate.errors import ConvergenceError
from conjugate.tools import Array

FAR = 7.0  # in the log of a hyperparameter: a factor of 1,100
FIRM = 1e-4  # a curvature per group that neither rounding nor a winding ridge could fake
ROUGH = 1e-6
POOL = (
    "The groups show no more spread than chance would give them, though few groups cannot rule "
    "out a spread: pool them, or choose the prior yourself"
)


def maximize(evidence: MarginalLikelihood, point: Array) -> tuple[Array, str | None]:
    """Where the search uphill ends, and the reason if that is no maximum.

    Along a nearly level axis we go far each way, and fit the other axes again, as for a profile
    likelihood. At a maximum both ways lead down. If only one does, the other leads to infinity.
    """
    axes = None
    for _ in range(20):
        top = newton(evidence, point, axes)
        if _ignores_data(evidence, top.point):  # any further, and the data are lost in rounding
            return top.point, f"the maximum is at infinity: the prior shrinks to one value. {POOL}"
        is_flat = top.curvatures < np.maximum(FIRM * top.lengths**2, 30 * top.noise)
        profiles = [_both_ways(evidence, top, axis) for axis in np.flatnonzero(is_flat).tolist()]
        higher = [end for pair in profiles for trend, end in pair if trend > 0]
        if not higher:
            break
        point, axes = higher[0], top.axes
    else:
        raise ConvergenceError("the marginal likelihood keeps rising: no maximum was found")
    level = [[end for trend, end in pair if trend == 0] for pair in profiles]
    if ends := min(filter(None, level), key=len, default=None):
        explain = _at_infinity if len(ends) == 1 else _unidentified
        return top.point, explain(evidence, top.point, ends[0])
    is_curved = top.curvatures > np.maximum(30 * top.noise, 10 * np.abs(top.slopes) * top.lengths)
    if top.noise > ROUGH or not is_curved.all():
        raise ConvergenceError("the marginal likelihood is too flat or rough to place its maximum")
    return top.point, None


def _both_ways(evidence: MarginalLikelihood, top: Quadratic, axis: int) -> list[tuple[int, Array]]:
    """A search towards infinity may have gone so far that the way back is level at first."""
    near = [_profile(evidence, top, axis, way) for way in (FAR, -FAR)]
    if any(trend for trend, _ in near):
        return near
    far = [_profile(evidence, top, axis, 2 * way)[0] for way in (FAR, -FAR)]
    return near if sorted(far) != [-1, 0] else [(far[0], near[0][1]), (far[1], near[1][1])]


def _profile(
    evidence: MarginalLikelihood, top: Quadratic, axis: int, distance: float
) -> tuple[int, Array]:
    """Whether the best point far along an axis is higher, level or lower (1, 0, -1), and where."""
    end = top.point + top.axes[axis] * np.clip(distance / top.lengths[axis], -1e9, 1e9)
    noise, others = top.noise, np.delete(top.axes, axis, axis=0)
    if len(others):
        with suppress(ConvergenceError):  # the point itself still bounds the best from below
            found = newton(evidence, end, others)
            end, noise = found.point, noise + found.noise
    gained = evidence.gain_between(top.point, end)
    is_level = abs(gained) <= max(10 * NEGLIGIBLE, 30 * noise)
    return 0 if is_level else int(np.sign(gained)), end


def _unidentified(evidence: MarginalLikelihood, point: Array, end: Array) -> str:
    names = _names(evidence, np.abs(end - point) > FAR / 5) or "the hyperparameters"
    return (
        f"the prior is unidentified: very different values of {names} fit the groups equally "
        "well. Groups this small say nothing of how much they differ: give each more data, or "
        "choose the prior yourself"
    )


def _at_infinity(evidence: MarginalLikelihood, point: Array, end: Array) -> str:
    trends = [
        f"ever {word} {names}"
        for word, change in [("larger", end - point), ("smaller", point - end)]
        if (names := _names(evidence, change > FAR / 5))
    ]
    finding = f"the maximum is at infinity: the fit improves with {' and '.join(trends)}"
    if _ignores_data(evidence, end):
        return f"{finding}. {POOL}"
    near, far = (evidence.coordinates.belief(it).parameter for it in (point, end))
    if far.log_density(far.centre()) - near.log_density(near.centre()) > 1:
        return f"{finding}. In that respect, {POOL.lower()}"
    return (
        f"{finding}. No prior of this family is extreme enough, as when every group is all of "
        "one outcome, or an outcome never occurs: choose the prior yourself"
    )


def _ignores_data(evidence: MarginalLikelihood, point: Array) -> bool:
    """Whether the prior is so sure that no group's data change it."""
    before, after = evidence.distributions(point)
    theta = after.centre()
    change = np.abs(after.log_density(theta) - before.log_density(theta))
    return bool(evidence.shares @ change < 1e-6)


def _names(evidence: MarginalLikelihood, chosen: Array) -> str:
    chosen = chosen & ~evidence.coordinates.is_location
    return ", ".join(dict.fromkeys(np.array(evidence.coordinates.names)[chosen]))

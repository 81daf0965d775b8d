"""Whether a climb ended at a maximum, on a level ridge, or on a slope that runs to infinity."""

from __future__ import annotations

import numpy as np

from conjugate.analysis.shrinkage.climbing import NEGLIGIBLE, Survey, climb
from conjugate.analysis.shrinkage.marginal import Marginal
from conjugate.errors import ConvergenceError
from conjugate.tools import Array

FAR = 7.0  # in the log of a hyperparameter: a factor of 1,100
FIRM = 1e-4  # a curvature per group that neither rounding nor a winding ridge could fake
ROUGH = 1e-6
POOL = (
    "The groups show no more spread than chance would give them: pool them, by updating one "
    "prior with all the data"
)


class NoMaximumError(ConvergenceError):
    """The search did its job, and there is no best prior. ``point`` is where it ended."""

    def __init__(self, message: str, point: Array) -> None:
        super().__init__(message)
        self.point = point


def summit(surface: Marginal, point: Array, axes: Array | None, *, hasty: bool = False) -> Survey:
    """The maximum that lies uphill, or an error that says why there is none.

    Along a nearly level axis we go far each way, and fit the other axes again. At a maximum
    both ways lead down; if only one does, the other leads to infinity.
    """
    for _ in range(20):
        top = climb(surface, point, axes, hasty=hasty)
        if _is_unmoved(surface, top.point):  # any further, and the data are lost in rounding
            finding = "the maximum is at infinity: the prior closes in on one value"
            raise NoMaximumError(f"{finding}. {POOL}", top.point)
        doubtful = np.flatnonzero(top.bends < np.maximum(FIRM * top.reach**2, 30 * top.noise))
        probes = [_both_ways(surface, top, axis) for axis in doubtful.tolist()]
        higher = [end for pair in probes for trend, end in pair if trend > 0]
        if not higher:
            break
        point, axes = higher[0], top.axes
    else:
        raise ConvergenceError("the marginal likelihood keeps rising: no maximum was found")
    level = [[end for trend, end in pair if trend == 0] for pair in probes]
    if ends := min(filter(None, level), key=len, default=None):
        explain = _at_infinity if len(ends) == 1 else _unidentified
        raise NoMaximumError(explain(surface, top.point, ends[0]), top.point)
    is_placed = (top.bends > 30 * top.noise) & (np.abs(top.slopes) * top.reach < top.bends / 10)
    if top.noise > ROUGH or not is_placed.all():
        raise ConvergenceError("the marginal likelihood is too flat or rough to place its maximum")
    return top


def _both_ways(surface: Marginal, top: Survey, axis: int) -> list[tuple[int, Array]]:
    """A climb towards infinity may have gone so far that the way back is level at first."""
    near = [_probe(surface, top, axis, way) for way in (FAR, -FAR)]
    if any(trend for trend, _ in near):
        return near
    far = [_probe(surface, top, axis, 2 * way)[0] for way in (FAR, -FAR)]
    return near if sorted(far) != [-1, 0] else [(far[0], near[0][1]), (far[1], near[1][1])]


def _probe(surface: Marginal, top: Survey, axis: int, way: float) -> tuple[int, Array]:
    """Whether the best point far along an axis is higher, level or lower (1, 0, -1); and which."""
    end = top.point + top.axes[axis] * np.clip(way / top.reach[axis], -1e9, 1e9)
    noise = top.noise
    if len(others := np.delete(top.axes, axis, axis=0)):
        try:
            found = climb(surface, end, others)
            end, noise = found.point, noise + found.noise
        except ConvergenceError:
            pass  # the point itself still bounds the best from below
    gained = surface.rise(top.point, end)
    return int(np.sign(gained)) * (abs(gained) > max(10 * NEGLIGIBLE, 30 * noise)), end


def _unidentified(surface: Marginal, point: Array, end: Array) -> str:
    names = _names(surface, np.abs(end - point) > FAR / 5) or "the hyperparameters"
    return (
        f"the prior is unidentified: very different values of {names} fit the groups equally "
        "well. Groups this small say nothing of how much they differ: give each more data, or "
        "choose the prior yourself"
    )


def _at_infinity(surface: Marginal, point: Array, end: Array) -> str:
    rising, falling = (_names(surface, way * (end - point) > FAR / 5) for way in (1, -1))
    trends = [f"ever larger {rising}"] * bool(rising) + [f"ever smaller {falling}"] * bool(falling)
    finding = f"the maximum is at infinity: the fit improves with {' and '.join(trends)}"
    near, far = (surface.space.belief(it).parameter for it in (point, end))
    if _is_unmoved(surface, end):
        return f"{finding}. {POOL}"
    if far.log_density(far.centre()) - near.log_density(near.centre()) > 1:
        return (
            f"{finding}. In that respect the groups show no more spread than chance would give "
            "them: pool them, or if they differ in another respect, choose the prior yourself"
        )
    return (
        f"{finding}. No prior of this family is extreme enough, as when every group is all of "
        "one outcome, or an outcome never occurs: choose the prior yourself"
    )


def _is_unmoved(surface: Marginal, point: Array) -> bool:
    """Whether the prior is so sure that no group's data change it."""
    before, after = surface.laws(point)
    theta = after.centre()
    return bool(
        surface.shares @ np.abs(after.log_density(theta) - before.log_density(theta)) < 1e-6
    )


def _names(surface: Marginal, chosen: Array) -> str:
    chosen = chosen & ~surface.space.is_location
    return ", ".join(dict.fromkeys(np.array(surface.space.names)[chosen]))

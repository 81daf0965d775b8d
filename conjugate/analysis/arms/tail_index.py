"""How heavy the tails of a function of the unknown are, which its average over draws cannot show.

If P(f > y) falls like y^-k, then k is the tail's index, and only moments below k exist. The
trouble may lie at a probability of 1e-5000, where no draw goes. So we walk there: along a ray, each
scalar part of the unknown stays at its centre or moves out through its quantiles, and the index is
how fast the probability nearby falls against how fast f grows. The draws serve to find poles, and
to judge parts that are vectors.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import attrs
import numpy as np

from conjugate import Real
from conjugate.analysis.arms.lines import LOG_SLOPES
from conjugate.analysis.functions import Map, evaluate, map_values
from conjugate.errors import ConjugateError
from conjugate.probability import Continuous, Distribution
from conjugate.tools import Array, quiet

_DEPTHS = np.log(2) + np.geomspace(1e-4, 1e7, 140)  # -log P(beyond), at each step of a ray
_MAX_MOVING = 4


@attrs.frozen
class TailIndices:
    """The indices of the lower and upper tails of f, and of 1 / |f|. A light tail's is inf."""

    lower: float
    upper: float
    reciprocal: float


@quiet
def tail_indices(unknown: Distribution, function: Map, draws: Array) -> TailIndices:
    """Diagnose ``function`` of the unknown, given its values at some draws."""
    values, log_mass = _along_rays(unknown, function)
    found = []
    for size in np.negative, np.positive, lambda f: 1 / np.abs(f):
        far = size(values)
        index = min(map(_ray_index, np.log(far), log_mass), default=np.inf)
        # Draws far above where the rays end up must come from something that the rays passed by.
        plausible = np.isfinite(far) & (log_mass > -30)
        ends = [ray[steps][-1] for ray, steps in zip(far, plausible, strict=True) if steps.any()]
        if size(draws).max() > 10 * max(ends, default=0.0):
            index = min(index, hill_index(size(draws)))
        found.append(index)
    return TailIndices(*found)


@quiet
def hill_index(draws: Array) -> float:
    """A low estimate of the upper tail's index, by Hill's method on the largest draws."""
    count = int(np.sqrt(len(draws)))
    excess = np.sort(draws - np.median(draws))[-count - 1 :]
    if excess[-1] == np.inf:
        return 0.0
    if not excess[0] > 0:
        return np.inf
    logs = np.log(excess)
    tops = np.array([count, max(count // 16, 5)])
    many, few = estimates = np.array([1 / (logs[-top:] - logs[-top - 1]).mean() for top in tops])
    if few > 5 * many:  # a power law would still hold among the very largest
        return np.inf
    return float(np.max(estimates * np.exp(-3 / np.sqrt(tops))))  # less three standard errors


def _ray_index(log_size: Array, log_mass: Array) -> float:
    usable = np.flatnonzero(np.isfinite(log_size) & np.isfinite(log_mass))
    if len(usable) < 3:
        return np.inf
    last = usable[-3:]
    overflows = np.any((log_size[last[-1] :] == np.inf) & np.isfinite(log_mass[last[-1] :]))
    if not overflows and np.isfinite(log_mass[last[-1] + 1 :]).any():
        return np.inf  # f has left this side
    growth, fall = np.diff(log_size[last]), -np.diff(log_mass[last])
    if not (growth > 1e-6).all():
        return np.inf
    earlier, index = fall / growth
    # An exponential against a power: the index falls as 1 / log f, and so tends to 0.
    if overflows and index < earlier * np.sqrt(log_size[last[1]] / log_size[last[2]]):
        return 0.0
    return float(max(index * (1 - 1e-6), 0.0))


def _along_rays(unknown: Distribution, function: Map) -> tuple[Array, Array]:
    """By ray and step: the function's value, and the log probability of the neighbourhood."""
    centre, nothing = unknown.centre(), np.zeros((0, len(_DEPTHS)))
    parts = dict(_scalar_parts(unknown, centre))
    if not 0 < len(parts) <= _MAX_MOVING:
        return nothing, nothing
    try:
        walks = [[None, _walk(part, False), _walk(part, True)] for part in parts.values()]
        rays = list(product(*walks))[1:]
        count = len(rays) * len(_DEPTHS)
        theta = map_values(lambda part: np.repeat([part], count, axis=0), centre)
        log_volume = np.zeros(count)
        for number, ray in enumerate(rays):
            steps = slice(number * len(_DEPTHS), (number + 1) * len(_DEPTHS))
            for path, walk in zip(parts, ray, strict=True):
                if walk is not None:
                    _at(theta, path)[steps] = walk[0]
                    log_volume[steps] += walk[1]
        log_mass = unknown.log_density(theta) + log_volume
        values = evaluate("on", function, theta, count)
    except ConjugateError:  # the function is not defined that far out
        return nothing, nothing
    return values.reshape(len(rays), -1), log_mass.reshape(len(rays), -1)


def _scalar_parts(law: Any, centre: Any) -> Iterator[tuple[tuple[str, ...], Continuous]]:
    if isinstance(centre, Mapping):
        for name, inner in centre.items():
            for path, part in _scalar_parts(law.marginal(name), inner):
                yield (name, *path), part
    elif isinstance(law, Continuous):
        yield (), law


def _at(theta: Any, path: tuple[str, ...]) -> Any:
    return _at(theta[path[0]], path[1:]) if path else theta


def _walk(law: Continuous, upper: bool) -> tuple[Array, Array]:
    """Ever more extreme quantiles, and the log of the length over which the density holds there.

    The length is NaN once a float can no longer tell the quantile from the end of the support.
    """
    line, back = law.unbounded()
    middle, side = line.median(), 1 if upper else -1
    width = np.exp(-line.log_density(middle))
    # Bisect the log of the distance: the tails are too small for `ppf` to be given them.
    near, far = np.full((2, len(_DEPTHS)), [[-20.0], [690.0]])
    for _ in range(36):
        trial = (near + far) / 2
        reached = line.log_tail(middle + side * width * np.exp(trial), upper) < -_DEPTHS
        near, far = np.where(reached, near, trial), np.where(reached, trial, far)
    u = middle + side * width * np.exp(near)
    x, end = back(u), law.support()[upper]
    log_length: Real = line.log_tail(u, upper) - line.log_density(u) + LOG_SLOPES[back](u)
    is_clear = (abs(x) < 1e150) & (far < 690)
    if np.isfinite(end):
        is_clear &= abs(x - end) > max(1e-7 * abs(end), 1e-150)
    quantiles: Real = np.where(is_clear, x, law.centre())
    return quantiles, np.where(is_clear, log_length, np.nan)

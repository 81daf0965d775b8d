"""How far out an integrand matters, where it overflows, and whether its integral diverges."""

import numpy as np

from conjugate.numerics.arrays import Array
from conjugate.numerics.panels import Integrand, Ruler, column

_LADDER = np.array([0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320])


def survey(integrand: Integrand, edges: Array, ruler: Ruler) -> tuple[Array, Array, Array]:
    """Edges widened to all that matters; the log of what lies beyond; inf or nan if it diverges."""
    shape, rungs = edges.shape[1:], len(_LADDER)
    ladder = column(_LADDER, shape)
    below, above = ruler.mark(edges[0]) - ladder[::-1], ruler.mark(edges[-1]) + ladder
    probes = np.concatenate([ruler.point(below), edges, ruler.point(above)])
    heights = ruler.log_height(integrand, probes)
    known = heights < np.inf
    ends = _horizons(integrand, probes, known, ruler)

    # It diverges if it is not dying away at an end, or if its factor has a pole there.
    rising = _rising(integrand, ends, ruler) & _rising(integrand, ends, Ruler(np.array([-2, 0, 2])))
    factor = _step_back(integrand, ends, ruler, [1e-9, 1e-6, 0.1])[1]
    pole = ~known[[0, -1]] & (np.abs(factor[0]) > 500 * np.abs(factor[1]))
    heights = np.where(known, heights, -np.inf)
    if (overflows := np.abs(factor[0]) > 1e300).any():
        rising |= overflows & (outlook(integrand, ends, ruler.centre) > heights.max(axis=0))
    divergent = np.where(rising | pole, np.sign(factor[1]) * np.inf, 0).sum(axis=0)
    if (hopeless := ~known[rungs + 1 : -rungs - 1].any(axis=0)).any():
        divergent = np.where(hopeless, np.inf * integrand(ruler.centre[None])[1][0], divergent)

    # Where the factor ends by touching 0, as a square root does, the weight beyond still counts.
    stand_in = integrand(ends)[0] + np.log(np.abs(factor[2])) + np.log(ruler.unit)
    stand_in = np.where(known[[0, -1]], -np.inf, stand_in)
    log_beyond = np.fmax(ruler.log_height(integrand, ends), stand_in).max(axis=0)

    matters = (heights >= heights.max(axis=0) - 60).reshape(len(probes), -1).any(axis=1)
    matters[rungs + 1] = matters[-rungs - 2] = True
    first, last = np.flatnonzero(matters)[[0, -1]]
    return np.clip(probes[max(first - 1, 0) : last + 2], *ends), log_beyond, divergent


def _step_back(
    integrand: Integrand, ends: Array, ruler: Ruler, steps: list[float]
) -> tuple[Array, Array]:
    """The log height and the factor at each of these distances inward from the two ends."""
    shape = ends.shape[1:]
    u = ruler.point(ruler.mark(ends) + column(steps, ends.shape) * column([1, -1], shape))
    height, factor = ruler.log_height(integrand, np.concatenate(u)), integrand(np.concatenate(u))[1]
    return height.reshape(u.shape), factor.reshape(u.shape)


def _rising(integrand: Integrand, ends: Array, ruler: Ruler) -> Array:
    """Whether the integrand is level or rising toward each end, and not bending down."""
    height = _step_back(integrand, ends, ruler, [0.1, 0.2, 0.3])[0]
    last_rise, rise = height[0] - height[1], height[1] - height[2]
    return np.asarray((rise > -1e-6) & (rise < np.inf) & (last_rise > rise - 1e-6))


def outlook(integrand: Integrand, ends: Array, centre: Array) -> Array:
    """A low guess at the log of the integrand far past `ends`, where its factor overflows.

    exp(v / 2) overflows long before it overtakes a sharp inverse gamma, but it does overtake it.
    The log of the factor is taken to go on as a power of the distance, with half its present one.
    """
    step, far = 1.25, 1e40
    u = centre + (ends - centre) * column([step**-3, step**-2, step**-1, far], ends.shape)
    log_weight, factor = (part.reshape(u.shape) for part in integrand(np.concatenate(u)))
    first, second, third, _ = np.log(np.abs(factor))
    power = np.log((third - second) / (second - first)) / np.log(step)
    return np.asarray(log_weight[-1] + third + (third - second) * far ** (power / 2))


def _horizons(integrand: Integrand, probes: Array, known: Array, ruler: Ruler) -> Array:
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

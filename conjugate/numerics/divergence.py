"""How far out an integrand matters, where it overflows, and whether its integral diverges."""

import numpy as np

from conjugate.numerics.arrays import Array, Real, column
from conjugate.numerics.panels import Integrand, SinhScale

_STEPS = np.array([0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320])
"""How far beyond the edges the integrand is probed, on the `SinhScale`."""


def survey(integrand: Integrand, edges: Array) -> tuple[Array, Array, Array]:
    """The widened edges; the log of what lies beyond them; and 0, or inf or nan if it diverges."""
    scale = SinhScale(edges)
    steps = column(_STEPS, edges.shape[1:])
    below, above = scale.coordinate(edges[0]) - steps[::-1], scale.coordinate(edges[-1]) + steps
    probes = np.concatenate([scale.point(below), edges, scale.point(above)])
    heights = scale.log_height(integrand, probes)
    known = heights < np.inf
    heights = np.where(known, heights, -np.inf)
    ends = _computable_ends(integrand, probes, known, scale)

    # It diverges if it is not dying away at an end, or if its factor has a pole there.
    unit_scale = SinhScale(np.array([-2, 0, 2]))
    rising = _rising(integrand, ends, scale) & _rising(integrand, ends, unit_scale)
    factor = integrand(_inward(ends, scale, [1e-9, 1e-6, 0.1]))[1].reshape(3, *ends.shape)
    pole = ~known[[0, -1]] & (np.abs(factor[0]) > 500 * np.abs(factor[1]))
    if (overflows := np.abs(factor[0]) > 1e300).any():
        rising |= overflows & (extrapolate(integrand, ends, scale.centre) > heights.max(axis=0))
    divergent = np.where(rising | pole, np.sign(factor[1]) * np.inf, 0).sum(axis=0)
    if (nowhere := ~known[len(_STEPS) + 1 : -len(_STEPS) - 1].any(axis=0)).any():
        divergent = np.where(nowhere, np.inf * integrand(scale.centre[None])[1][0], divergent)

    # Where the factor ends by touching 0, as a square root does, the weight beyond still counts.
    stand_in = integrand(ends)[0] + np.log(np.abs(factor[2])) + np.log(scale.unit)
    stand_in = np.where(known[[0, -1]], -np.inf, stand_in)
    log_beyond = np.fmax(scale.log_height(integrand, ends), stand_in).max(axis=0)

    # The probes become edges until every integrand has fallen by a factor of exp(60).
    matters = (heights >= heights.max(axis=0) - 60).reshape(len(probes), -1).any(axis=1)
    matters[len(_STEPS) + 1] = matters[-len(_STEPS) - 2] = True
    first, last = np.flatnonzero(matters)[[0, -1]]
    return np.clip(probes[max(first - 1, 0) : last + 2], *ends), log_beyond, divergent


def extrapolate(integrand: Integrand, ends: Array, centre: Array) -> Real:
    """A low guess at the log of the integrand far past `ends`, where its factor overflows.

    exp(v / 2) overflows long before it overtakes a sharp inverse gamma, but it does overtake it.
    The log of the factor is taken to go on as a power of the distance, with half its present one.
    """
    step, far = 1.25, 1e40
    u = centre + (ends - centre) * column([step**-3, step**-2, step**-1, far], ends.shape)
    log_weight, factor = (part.reshape(u.shape) for part in integrand(np.concatenate(u)))
    first, second, third, _ = np.log(np.abs(factor))
    power = np.log((third - second) / (second - first)) / np.log(step)
    return log_weight[-1] + third + (third - second) * far ** (power / 2)


def _inward(ends: Array, scale: SinhScale, steps: list[float]) -> Array:
    """The points at each of these distances inward from the two ends."""
    moves = column(steps, ends.shape) * column([1, -1], ends.shape[1:])
    return np.concatenate(scale.point(scale.coordinate(ends) + moves))


def _rising(integrand: Integrand, ends: Array, scale: SinhScale) -> Real:
    """Whether the integrand is level or rising toward each end, and not bending down."""
    points = _inward(ends, scale, [0.1, 0.2, 0.3])
    height = scale.log_height(integrand, points).reshape(3, *ends.shape)
    last_rise, rise = height[0] - height[1], height[1] - height[2]
    return (rise > -1e-6) & (rise < np.inf) & (last_rise > rise - 1e-6)


def _computable_ends(integrand: Integrand, probes: Array, known: Array, scale: SinhScale) -> Array:
    """The lowest and highest points at which the integrand can still be computed."""
    last = len(probes) - 1
    index = np.stack([known.argmax(axis=0), last - known[::-1].argmax(axis=0)])
    good = np.take_along_axis(probes, index, axis=0)
    if not known[[0, -1]].all():
        outward = np.clip(index + column([-1, 1], probes.shape[1:]), 0, last)
        bad = np.take_along_axis(probes, outward, axis=0)
        for _ in range(40):
            middle = scale.point((scale.coordinate(good) + scale.coordinate(bad)) / 2)
            fine = scale.log_height(integrand, middle) < np.inf
            good, bad = np.where(fine, middle, good), np.where(fine, bad, middle)
    return good

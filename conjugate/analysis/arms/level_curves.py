"""The curve on which two arms are a given gap apart, in their log or logit coordinates.

Worked out there, nothing rounds to an end of the support, however small a shape is.
"""

from math import inf
from typing import Any

import numpy as np
from scipy.special import log_expit

from conjugate import Real
from conjugate.analysis.arms.scales import LOG_SLOPES, centred, on_the_line
from conjugate.probability import Continuous
from conjugate.tools import Array, log_complement, log_integral, quantile_edges


class LevelCurve:
    """The curve on which two arms differ by ``gap`` >= 0, traced by t over the whole line."""

    def __init__(self, gap: Array) -> None:
        self.gap, self.log_gap = gap, np.log(gap)

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        """The lower arm's coordinate, the higher one's, and the log slope of the lower one's."""
        return t, t + self.gap, 0.0

    def at_lower(self, u: Array) -> Real:
        """t, from the lower arm's coordinate."""
        return u + 0 * self.gap

    def at_higher(self, v: Array) -> Real:
        """t, from the higher arm's coordinate."""
        return v - self.gap

    def log_jacobian(self, u: Array, v: Array) -> Real:
        """The log of how fast the higher arm's coordinate moves with the gap."""
        return 0.0

    def out_of_reach(self, lower: Continuous) -> Real:
        """log P(the lower arm is so high that the other cannot be ``gap`` above it)."""
        return -inf


class PositiveDifference(LevelCurve):
    """The difference of two positive numbers; t is the log of the lower."""

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        return t, np.logaddexp(t, self.log_gap), 0.0

    def at_higher(self, v: Array) -> Real:
        return np.asarray(v + log_complement(self.log_gap - v))

    def log_jacobian(self, u: Array, v: Array) -> Real:
        return -v


class ShareDifference(LevelCurve):
    """The lower share is (1 - gap) expit(t), so each arm reaches its own end as t runs out."""

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        room = np.log1p(-self.gap)
        below, above = room + log_expit(t), room + log_expit(-t)
        rest = np.logaddexp(above, self.log_gap)
        return below - rest, np.logaddexp(below, self.log_gap) - above, log_expit(-t) - rest

    def at_lower(self, u: Array) -> Real:
        return -self.at_higher(-u)

    def at_higher(self, v: Array) -> Real:
        return np.asarray(v + log_complement(self.log_gap - log_expit(v)))

    def log_jacobian(self, u: Array, v: Array) -> Real:
        return -LOG_SLOPES["logit"](v)

    def out_of_reach(self, lower: Continuous) -> Real:
        return lower.log_tail(np.log1p(-self.gap) - self.log_gap, True)


class ShareLogRatio(LevelCurve):
    """The log of the ratio of two shares; t is the higher share's logit."""

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        total = np.logaddexp(-t, log_complement(-self.gap))
        return -self.gap - total, t, -t - total

    def at_lower(self, u: Array) -> Real:
        return np.asarray(u + self.gap - log_complement(log_complement(-self.gap) + u + self.gap))

    def at_higher(self, v: Array) -> Real:
        return v + 0 * self.gap

    def log_jacobian(self, u: Array, v: Array) -> Real:
        return -log_expit(-v)

    def out_of_reach(self, lower: Continuous) -> Real:
        return lower.log_tail(-self.gap - log_complement(-self.gap), True)


CURVES: dict[tuple[str, bool], type[LevelCurve]] = {
    ("linear", False): LevelCurve,
    ("log", False): PositiveDifference,
    ("logit", False): ShareDifference,
    ("log", True): LevelCurve,
    ("logit", True): ShareLogRatio,
}
"""By the arms' scale, and by whether the gap is one of their logs."""


def log_gap_integral(pair: list[Any], gap: Array, upper: bool | None, in_logs: bool) -> Array:
    """A log tail of A - B, or of log A - log B, or the log density if ``upper`` is None."""
    lines, scale = on_the_line(pair)
    heights = [line.log_density(line.centre()) for line in lines]
    is_first_narrower = np.mean(heights[0]) > np.mean(heights[1])
    lines, unit = centred(pair, pair[0 if is_first_narrower else 1])
    kind, unit = CURVES[scale, in_logs], 1.0 if in_logs else unit
    # A plain curve takes a gap of either sign, and it is best to average over the narrower arm.
    is_forward = np.full(len(gap), not is_first_narrower) if kind is LevelCurve else gap >= 0
    found = np.zeros(len(gap))
    for sign, chosen in (1, is_forward), (-1, ~is_forward):
        if chosen.any():
            curve = kind(np.where(chosen, sign * gap / unit, 0.5))
            side = None if upper is None else upper == (sign > 0)
            found[chosen] = _along(curve, lines[::sign], side)[chosen]
    return found - np.log(unit) if upper is None else found


def _along(curve: LevelCurve, lines: list[Continuous], upper: bool | None) -> Array:
    """The log tail or density of how far the first line is ahead of the second."""
    higher, lower = lines

    def log_f(t: Array) -> Real:
        u, v, log_slope = curve.trace(t)
        weight = lower.log_density(u) + log_slope
        if upper is None:
            return weight + higher.log_density(v) + curve.log_jacobian(u, v)
        return weight + higher.log_tail(v, upper)

    own, other = (quantile_edges(line) for line in (lower, higher))
    edges = np.concatenate(
        [curve.at_lower(own.reshape(len(own), -1)), curve.at_higher(other.reshape(len(other), -1))]
    )
    spare = np.linspace(-30, 30, len(edges))[:, None]
    found = log_integral(log_f, np.sort(np.where(np.isfinite(edges), edges, spare), axis=0))
    return np.asarray(np.logaddexp(found, curve.out_of_reach(lower)) if upper is False else found)

"""A tail of a difference or a ratio, as one integral along the curve on which it is constant.

P(A - B <= gap) is the average over B of A's cdf at B + gap. Here u is the coordinate of the arm
that is averaged over and v is the other's, so nothing rounds to an end of the support.
"""

from math import inf
from typing import Any

import numpy as np
from scipy.special import log_expit

from conjugate import Real
from conjugate.analysis.arms.scales import LOG_SLOPES, TO_GAP, centred, on_the_line
from conjugate.probability import Continuous
from conjugate.tools import Array, log_complement, log_integral, quantile_edges


class LevelCurve:
    """The curve v - u = gap, traced by t over the whole line."""

    side = 0
    """The sign that the gap must have, if any. For the other sign, the arms swap places."""

    def __init__(self, gap: Array) -> None:
        self.gap = gap

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        """u, v, log du/dt, and log dv/dgap."""
        return t, t + self.gap, 0.0, 0.0

    def crossings(self, u: Array, v: Array) -> list[Real]:
        """The t at which the curve reaches these u, and these v."""
        return [u, v - self.gap]

    def log_tail(self, line: Continuous, u: Array, v: Array, upper: bool) -> Real:
        """The log tail of the gap, given u."""
        return line.log_tail(v, upper)

    def out_of_reach(self, line: Continuous) -> Real:
        """log P(u is so high that no v is ``gap`` above it)."""
        return -inf


class PositiveDifference(LevelCurve):
    """exp(v) - exp(u) = gap."""

    side = 1

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        v = np.logaddexp(t, np.log(self.gap))
        return t, v, 0.0, -v

    def crossings(self, u: Array, v: Array) -> list[Real]:
        return [u, v + log_complement(np.log(self.gap) - v)]


class ShareDifference(LevelCurve):
    """expit(v) - expit(u) = gap. The lower share is (1 - gap) expit(t)."""

    side = 1

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        log_gap, room = np.log(self.gap), np.log1p(-self.gap)
        below, above = room + log_expit(t), room + log_expit(-t)
        rest, v = np.logaddexp(above, log_gap), np.logaddexp(below, log_gap) - above
        return below - rest, v, log_expit(-t) - rest, -LOG_SLOPES["logit"](v)

    def crossings(self, u: Array, v: Array) -> list[Real]:
        log_gap = np.log(self.gap)
        return [
            u - log_complement(log_gap - log_expit(-u)),
            v + log_complement(log_gap - log_expit(v)),
        ]

    def out_of_reach(self, line: Continuous) -> Real:
        return line.log_tail(np.log1p(-self.gap) - np.log(self.gap), True)


class ShareLogRatio(LevelCurve):
    """log(expit(v) / expit(u)) = gap."""

    side = -1

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        v = self.gap - np.logaddexp(-t, log_complement(self.gap))
        return t, v, 0.0, -log_expit(-v)

    def crossings(self, u: Array, v: Array) -> list[Real]:
        return [u, v - self.gap - log_complement(log_complement(self.gap) + v - self.gap)]


class SignedLift(LevelCurve):
    """(v - u) / |u| = gap, for arms that may be negative."""

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        return t, t + self.gap * abs(t), 0.0, np.log(abs(t))

    def crossings(self, u: Array, v: Array) -> list[Real]:
        return [u, 0 * u[:1], v / (1 + self.gap), v / (1 - self.gap)]


class SignedRatio(LevelCurve):
    """v / u = gap, for arms that may be negative."""

    def trace(self, t: Array) -> tuple[Real, Real, Real, Real]:
        return t, t * self.gap, 0.0, np.log(abs(t))

    def crossings(self, u: Array, v: Array) -> list[Real]:
        return [u, 0 * u[:1], v / self.gap]

    def log_tail(self, line: Continuous, u: Array, v: Array, upper: bool) -> Real:
        return np.where(u > 0, line.log_tail(v, upper), line.log_tail(v, not upper))


CURVES: dict[str, dict[str, type[LevelCurve]]] = {
    "difference": {"linear": LevelCurve, "log": PositiveDifference, "logit": ShareDifference},
    "ratio": {"linear": SignedRatio, "log": LevelCurve, "logit": ShareLogRatio},
    "lift": {"linear": SignedLift, "log": LevelCurve, "logit": ShareLogRatio},
}
"""By the arms' scale. The gap of positive arms' ratio or lift is the log of their ratio."""


class GapIntegral:
    """The integrals for one ``kind`` of contrast between a pair of arms."""

    def __init__(self, pair: list[Any], kind: str) -> None:
        self.lines, scale = on_the_line(pair)
        self.curve, self.unit, self.order = CURVES[kind][scale], 1.0, 1
        self.kind, self.in_logs = kind, kind != "difference" and scale != "linear"
        if kind == "difference" or self.in_logs:
            first, second = (np.mean(line.log_density(line.centre())) for line in self.lines)
            self.order = -1 if first > second else 1  # it is best to average over the narrower arm
            self.lines, unit = centred(pair, pair[:: self.order][1])
            self.unit = 1.0 if self.in_logs else unit
        self.edges = [it.reshape(len(it), -1) for it in map(quantile_edges, self.lines)]

    def __call__(self, x: Array, upper: bool | None) -> Array:
        """A log tail at points inside the support, or the log density if ``upper`` is None."""
        gap = TO_GAP[self.kind](x) if self.in_logs else x
        side, found = self.curve.side, np.zeros(len(gap))
        orders = np.where(side * gap >= 0, 1, -1) if side else np.full(len(gap), self.order)
        for order in np.unique(orders):
            chosen = orders == order
            curve = self.curve(np.where(chosen, order * gap / self.unit, side / 2))
            tail = None if upper is None else upper == bool(order > 0)
            found[chosen] = self._along(curve, order, tail)[chosen]
        if upper is None:
            found -= gap if self.in_logs else np.log(self.unit)
        return found

    def _along(self, curve: LevelCurve, order: int, upper: bool | None) -> Array:
        other, own = self.lines[::order]

        def log_f(t: Array) -> Real:
            u, v, log_slope, log_jacobian = curve.trace(t)
            weight = own.log_density(u) + log_slope
            if upper is None:
                return weight + other.log_density(v) + log_jacobian
            return weight + curve.log_tail(other, u, v, upper)

        crossings = curve.crossings(*self.edges[::-order])
        edges = np.concatenate([it + np.zeros(len(curve.gap)) for it in crossings])
        spare = np.linspace(-30, 30, len(edges))[:, None]
        edges = np.where(np.isfinite(edges), edges, spare).clip(-1e150, 1e150)
        found = log_integral(log_f, np.sort(edges, axis=0))
        return np.asarray(np.logaddexp(found, curve.out_of_reach(own)) if upper is False else found)

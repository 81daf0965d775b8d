"""Where two arms are a given gap apart, in the log or logit coordinate that each one lives in.

Worked out there, nothing rounds to an end of the support, however small a shape is.
"""

from math import inf

import numpy as np
from scipy.special import expit, log_expit

from conjugate import Real
from conjugate.analysis.arms.lines import LOG_SLOPES
from conjugate.probability import Continuous
from conjugate.tools import Array, log_complement


class Meeting:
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

    def log_pace(self, u: Array, v: Array) -> Real:
        """The log of how fast the higher arm's coordinate moves with the gap."""
        return 0.0

    def out_of_reach(self, lower: Continuous) -> Real:
        """log P(the lower arm is so high that the other cannot be ``gap`` above it)."""
        return -inf


class PositiveDifference(Meeting):
    """The difference of two positive numbers; t is the log of the lower."""

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        return t, np.logaddexp(t, self.log_gap), 0.0

    def at_higher(self, v: Array) -> Real:
        return np.asarray(v + log_complement(self.log_gap - v))

    def log_pace(self, u: Array, v: Array) -> Real:
        return -v


class ShareDifference(Meeting):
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

    def log_pace(self, u: Array, v: Array) -> Real:
        return -LOG_SLOPES[expit](v)

    def out_of_reach(self, lower: Continuous) -> Real:
        return lower.log_tail(np.log1p(-self.gap) - self.log_gap, True)


class ShareLogRatio(Meeting):
    """The log of the ratio of two shares; t is the higher share's logit."""

    def trace(self, t: Array) -> tuple[Real, Real, Real]:
        total = np.logaddexp(-t, log_complement(-self.gap))
        return -self.gap - total, t, -t - total

    def at_lower(self, u: Array) -> Real:
        return np.asarray(u + self.gap - log_complement(log_complement(-self.gap) + u + self.gap))

    def at_higher(self, v: Array) -> Real:
        return v + 0 * self.gap

    def log_pace(self, u: Array, v: Array) -> Real:
        return -log_expit(-v)

    def out_of_reach(self, lower: Continuous) -> Real:
        return lower.log_tail(-self.gap - log_complement(-self.gap), True)

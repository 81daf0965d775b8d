"""The distributions of the difference and the ratio of two independent arms, by quadrature.

P(A - B <= d) is the average over B of A's cdf at B + d.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from math import inf, nan

import numpy as np
from scipy.special import expit, log_expit

from conjugate import Real
from conjugate.analysis.arms.lines import near_zero, on_the_line
from conjugate.analysis.arms.meetings import (
    Meeting,
    PositiveDifference,
    ShareDifference,
    ShareLogRatio,
)
from conjugate.probability import Continuous, Exp
from conjugate.tools import (
    HUGE,
    Array,
    Line,
    Shape,
    branch,
    exp,
    identity,
    integral,
    log_integral,
    plain,
    quantile_edges,
    quiet,
)

_BLOCK = 64
"""Points whose integrals are refined together."""


class _Contrast(Line):
    """A function of two independent arms, known through an integral at each point."""

    parameters = ("first", "second")

    def __init__(self, first: Continuous, second: Continuous) -> None:
        self.first, self.second = first, second
        self.lines, self.back = on_the_line([first, second])

    @abstractmethod
    def log_integral(self, x: Array, upper: bool | None) -> Array:
        """A log tail at points inside the support, or the log density if ``upper`` is None."""

    def log_density(self, x: Real) -> Real:
        return self._inside(x, None, -inf, -inf)

    def log_tail(self, x: Real, upper: bool) -> Real:
        ends = (0.0, -inf) if upper else (-inf, 0.0)
        return np.minimum(self._inside(x, upper, *ends), 0.0)

    @quiet
    def _inside(self, x: Real, upper: bool | None, below: float, above: float) -> Real:
        (low, high), flat = self.support(), np.ravel(x)
        result = np.where(flat <= low, below, above)
        inside = np.flatnonzero((flat > low) & (flat < high))
        for start in range(0, len(inside), _BLOCK):
            block = inside[start : start + _BLOCK]
            result[block] = self.log_integral(flat[block], upper)
        return result.reshape(np.shape(x))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        draws = self.draw((2000,), np.random.default_rng(0))  # only to start the search
        start = np.quantile(draws, 1 - p if upper else p, method="nearest")
        return self.search_quantile(p, upper, start)

    def centre(self) -> Real:
        return self._median

    @cached_property
    def _median(self) -> Real:
        return self.median()


class _Gap(_Contrast):
    """A contrast that changes sign when the arms change places."""

    meetings: dict[Callable[[Real], Real], type[Meeting]]

    def __init__(self, first: Continuous, second: Continuous) -> None:
        super().__init__(first, second)
        heights = [line.log_density(line.centre()) for line in self.lines]
        self.narrower = int(np.argmax(heights))
        self.arms, self.unit = near_zero([first, second], self.lines, self.narrower)
        self.edges = [quantile_edges(line)[:, None] for line in self.arms]

    def log_integral(self, x: Array, upper: bool | None) -> Array:
        def forward(x: Array) -> Real:
            return self._ahead(0, x, upper)

        def backward(x: Array) -> Real:
            return self._ahead(1, -x, None if upper is None else not upper)

        if self.meetings[self.back] is Meeting:  # any gap will do, so average over the narrower
            return np.asarray(forward(x) if self.narrower else backward(x))
        unit = self.unit
        return np.asarray(
            branch(x >= 0, forward, backward, x / unit) - np.log(unit) * (upper is None)
        )

    def _ahead(self, arm: int, gap: Array, upper: bool | None) -> Real:
        """The tail or density of how far this arm is ahead of the other."""
        higher, lower, meeting = self.arms[arm], self.arms[1 - arm], self.meetings[self.back](gap)

        def log_f(t: Array) -> Real:
            u, v, log_slope = meeting.trace(t)
            weight = lower.log_density(u) + log_slope
            if upper is None:
                return weight + higher.log_density(v) + meeting.log_pace(u, v)
            return weight + higher.log_tail(v, upper)

        parts = meeting.at_lower(self.edges[1 - arm]), meeting.at_higher(self.edges[arm])
        edges = np.concatenate(parts)
        usable = np.isfinite(edges)
        spare = np.linspace(-30, 30, len(edges))[:, None]
        edges = np.sort(np.where(usable, edges, spare), axis=0)
        if upper is None and self._has_pole(gap):
            return branch(
                gap == 0, lambda gap: gap + inf, lambda gap: self._ahead(arm, gap, None), gap
            )
        found = log_integral(log_f, edges)
        return np.logaddexp(found, meeting.out_of_reach(lower)) if upper is False else found

    def _has_pole(self, gap: Array) -> bool:
        """Whether a gap is 0 and both arms crowd an end so much that its density is infinite."""
        if gap.all():
            return False
        t, meeting = np.array([[-2e4, -1e4], [2e4, 1e4]]), self.meetings[self.back](np.zeros(1))
        heights = sum(arm.log_density(t) for arm in self.arms) + meeting.log_pace(t, t)
        return bool(np.any((heights[:, 0] > heights[:, 1] - 1e-6) & (heights[:, 0] > -1e3)))


class Difference(_Gap):
    """The law of A - B, for independent A ~ ``first`` and B ~ ``second``.

    >>> from conjugate.probability import Beta
    >>> round(Difference(Beta(1, 1), Beta(1, 1)).cdf(0.5), 9)
    0.875
    """

    meetings = {identity: Meeting, exp: PositiveDifference, expit: ShareDifference}

    def support(self) -> tuple[Real, Real]:
        (low, high), (least, most) = self.first.support(), self.second.support()
        return low - most, high - least

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self.first.draw(shape, rng) - self.second.draw(shape, rng)

    def mean(self) -> Real:
        return self.first.mean() - self.second.mean()

    def var(self) -> Real:
        return self.first.var() + self.second.var()


class LogRatio(_Gap):
    """The law of log(A / B), for independent positive A ~ ``first`` and B ~ ``second``."""

    meetings = {exp: Meeting, expit: ShareLogRatio}

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        first, second = (self._log(line.draw(shape, rng)) for line in self.lines)
        return first - second

    def _log(self, u: Real) -> Real:
        return u if self.back is exp else log_expit(u)

    def log_mgf(self, t: Real) -> Real:
        return self._log_moment(self.lines[0], t) + self._log_moment(self.lines[1], -t)

    @quiet
    def _log_moment(self, line: Continuous, power: float) -> Real:
        if self.back is exp:
            return line.log_mgf(power)
        pivot = power * log_expit(line.centre())

        def log_weight(u: Array) -> Real:
            return line.log_density(u) + power * log_expit(u) - pivot

        return plain(pivot + np.log(integral(np.ones_like, quantile_edges(line), log_weight)))


class SignedRatio(_Contrast):
    """The law of A / B, for independent A ~ ``first`` and B ~ ``second`` of either sign."""

    def log_integral(self, x: Array, upper: bool | None) -> Array:
        first, second = self.lines  # an angle's own density would repeat at every turn

        def log_f(b: Array) -> Real:
            a, weight = x * b, second.log_density(b)
            if upper is None:
                return weight + first.log_density(a) + np.log(abs(b))
            tails = (first.log_tail(a, side) for side in (upper, not upper))
            return weight + np.where(b > 0, *tails)

        own = quantile_edges(second, shape=x.shape)
        other = np.nan_to_num(quantile_edges(first, shape=x.shape) / x, posinf=0, neginf=0)
        edges = np.clip(np.concatenate([own, other, 0 * own[:1]]), -1e150, 1e150)
        return np.asarray(log_integral(log_f, np.sort(edges, axis=0)))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return np.clip(self.first.draw(shape, rng) / self.second.draw(shape, rng), -HUGE, HUGE)

    def mean(self) -> Real:
        return self.first.mean() * self._inverse_moment(1)

    def var(self) -> Real:
        square = self.first.var() + self.first.mean() ** 2
        return square * self._inverse_moment(2) - self.mean() ** 2

    def _inverse_moment(self, power: int) -> Real:
        low, high = self.second.support()
        return nan if low < 0 < high else self.second.expect(lambda b: b**-power)


def ratio(first: Continuous, second: Continuous) -> Continuous:
    """The law of A / B, for independent A ~ ``first`` and B ~ ``second``."""
    if on_the_line([first, second])[1] is identity:
        return SignedRatio(first, second)
    return Exp(LogRatio(first, second))

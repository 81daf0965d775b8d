"""The distributions of the difference, the ratio and the lift of two independent arms.

The Fourier series of `convolution` answers where it is exact enough. Elsewhere each point is an
adaptive integral: P(A - B <= d) is the average over B of A's cdf at B + d.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import product
from math import inf, nan, prod
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import ndtr

from conjugate import Real, notation
from conjugate.analysis.arms.convolution import FourierSeries
from conjugate.analysis.arms.level_curves import GapIntegral
from conjugate.analysis.arms.prob_best import ExactArms
from conjugate.analysis.arms.scales import FROM_GAP, TO_GAP, components, on_the_line
from conjugate.probability import Continuous, Exp, Reciprocal
from conjugate.tools import Array, Shape, find_root, quiet

TOLERANCE = 1e-9
_SERIES_BLOCK, _INTEGRAL_BLOCK = 512, 64
_LEVELS = ndtr(np.linspace(-2.2, 2.2, 31))


@attrs.frozen(repr=False, slots=False)
class Contrast(Continuous):
    """The "difference", "ratio" or "lift" of the two ``arms`` at the positions ``pair``.

    It prints as its ``name``. The series is about the gap y: x itself, or the log of a ratio.
    """

    arms: ExactArms
    pair: tuple[int, int]
    kind: str
    name: str

    @property
    def batch_shape(self) -> Shape:
        return self.arms.batch_shape

    def __repr__(self) -> str:
        return f"<the distribution of {self.name}>"

    def _notation_(self) -> notation.Math:
        return notation.typed(self.name)

    @cached_property
    @quiet
    def unimodal(self) -> bool:
        """Whether the density rises and then falls, across each pair of the arms' components."""
        if self.kind == "ratio" and np.any(abs(self._pair[1].cdf(0.0) - 0.5) < 0.5 - 1e-6):
            return False  # each sign of the denominator has a peak, however light
        levels = _LEVELS.reshape(-1, *[1] * len(self.batch_shape))
        points = [
            self._combine(a.ppf(levels), b.isf(levels))
            for a, b in product(*map(components, self._pair))
        ]
        x = np.concatenate([*points, np.broadcast_to(self.support()[0], points[0][:1].shape)])
        heights = self.log_density(np.sort(x, axis=0))
        left, right = np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        return bool((heights >= np.minimum(left, right) - 1e-6).all())  # there is no valley

    def log_density(self, x: Real) -> Real:
        def by_series(x: Array, members: Array) -> Array:
            series, y = self._series, TO_GAP[self.kind](x)
            density = series.cdf_and_density(y, members)[1]
            error = series.error[members] * series.peak[members] / series.period[members]
            log_density = np.log(density) - y if series.in_logs else np.log(density)
            return np.where(error < TOLERANCE * density, log_density, nan)

        known = self._outside(x, -inf, -inf)
        return self._answer(x, known, by_series, lambda chosen, x: chosen._integral(x, None))

    def log_tail(self, x: Real, upper: bool) -> Real:
        def by_series(x: Array, members: Array) -> Array:
            cdf = self._series.cdf_and_density(TO_GAP[self.kind](x), members)[0]
            tail = 1 - cdf if upper else cdf
            return np.where(self._series.error[members] < TOLERANCE * tail, np.log(tail), nan)

        known = self._outside(x, 0.0, -inf) if upper else self._outside(x, -inf, 0.0)
        found = self._answer(x, known, by_series, lambda chosen, x: chosen._integral(x, upper))
        return np.minimum(found, 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        def by_series(p: Array, members: Array) -> Array:
            gaps = self._series.ppf(1 - p if upper else p, members, 5 * TOLERANCE)
            return np.asarray(FROM_GAP[self.kind](gaps))

        known = np.full(np.broadcast_shapes(np.shape(p), self.batch_shape), nan)
        return self._answer(p, known, by_series, lambda chosen, p: chosen._search(p, upper))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._combine(*(arm.draw(shape, rng) for arm in self._pair))

    def centre(self) -> Real:
        return self.median()

    @property
    def _pair(self) -> list[Any]:
        return [self.arms.distributions[position] for position in self.pair]

    def _members(self, positions: Array) -> Self:
        return attrs.evolve(self, arms=self.arms.members(positions)) if self.batch_shape else self

    @cached_property
    def _series(self) -> FourierSeries:
        size, in_logs = prod(self.batch_shape), self.kind != "difference"
        return FourierSeries(lambda positions: self._members(positions)._pair, size, in_logs)

    @cached_property
    def _integral(self) -> GapIntegral:
        return GapIntegral(self._pair, self.kind)

    def _outside(self, x: Real, below: float, above: float) -> Array:
        low, high = self.support()
        return np.where(x <= low, below, np.where(x >= high, above, nan))

    @quiet
    def _answer(
        self,
        values: Real,
        known: Array,
        by_series: Callable[[Array, Array], Array],
        by_integral: Callable[[Self, Array], Array],
    ) -> Real:
        """Fill each NaN of ``known``: by the series if it can, and otherwise by an integral."""
        found, values = known.ravel(), (values + np.zeros(known.shape)).ravel()
        size = prod(self.batch_shape)
        members = (np.arange(size).reshape(self.batch_shape) + np.zeros(known.shape, int)).ravel()
        for block in _blocks(np.isnan(found), _SERIES_BLOCK):
            found[block] = by_series(values[block], members[block])
        for block in _blocks(np.isnan(found), _INTEGRAL_BLOCK):
            found[block] = by_integral(self._members(members[block]), values[block])
        return found.reshape(known.shape)[()]

    def _search(self, p: Array, upper: bool) -> Array:
        """A quantile by Newton's method on the log of the tail, from that of some draws."""
        draws = np.sort(self.draw((2000, len(p)), np.random.default_rng(0)), axis=0)
        rank, sign = (2000 * p).astype(int), -1 if upper else 1
        start = draws[-1 - rank if upper else rank, np.arange(len(p))]

        def miss(x: Array) -> tuple[Array, Array]:
            log_tail = self._integral(x, upper)
            return sign * (log_tail - np.log(p)), np.exp(self._integral(x, None) - log_tail)

        return np.asarray(find_root(miss, start, *self.support(), tolerance=1e-6))

    @abstractmethod
    def _combine(self, a: Real, b: Real) -> Real:
        """x, given the two arms' values."""


def _blocks(chosen: Array, size: int) -> list[Array]:
    positions = chosen.nonzero()[0]
    return [positions[start : start + size] for start in range(0, len(positions), size)]


class Difference(Contrast):
    """The distribution of A - B."""

    def support(self) -> tuple[Real, Real]:
        (low, high), (least, most) = (arm.support() for arm in self._pair)
        return low - most, high - least

    @quiet
    def mean(self) -> Real:
        first, second = self._pair
        return first.mean() - second.mean()

    def var(self) -> Real:
        first, second = self._pair
        return first.var() + second.var()

    def _combine(self, a: Real, b: Real) -> Real:
        return a - b


class Ratio(Contrast):
    """The distribution of A / B, or of the lift (A - B) / |B|."""

    @cached_property
    def _is_positive(self) -> bool:
        return on_the_line(self._pair)[1] != "linear"

    def support(self) -> tuple[Real, Real]:
        low = (-1.0 if self.kind == "lift" else 0.0) if self._is_positive else -inf
        zeros = np.zeros(self.batch_shape) if self.batch_shape else 0.0
        return zeros + low, zeros + inf

    @quiet
    def log_density(self, x: Real) -> Real:
        found, (first, second) = super().log_density(x), self._pair
        if not self._is_positive or not np.any(is_zero := x == self.support()[0]):
            return found
        at_zero = first.log_density(0.0)  # the density of A / B at 0 is that of A, times E[B]
        return np.where(is_zero & (at_zero > -inf), at_zero + np.log(second.mean()), found)[()]

    @quiet
    def mean(self) -> Real:
        ratio = self._pair[0].mean() * self._moments_of_reciprocal()[0]
        return ratio - 1 if self.kind == "lift" else ratio

    @quiet
    def var(self) -> Real:
        first, (mean, var) = self._pair[0], self._moments_of_reciprocal()
        return first.var() * (var + mean * mean) + first.mean() ** 2 * var

    def _moments_of_reciprocal(self) -> tuple[Real, Real]:
        """The mean and the variance of 1 / B, which are NaN if B may have either sign."""
        second = self._pair[1]
        if np.any(second.support()[0] < 0):
            return nan, nan
        (line,), scale = on_the_line([second])
        if scale == "logit":  # 1 / B = 1 + exp(-u), where B itself may underflow
            odds_against = Reciprocal(Exp(line))
            return 1 + odds_against.mean(), odds_against.var()
        return Reciprocal(second).mean(), Reciprocal(second).var()

    def _combine(self, a: Real, b: Real) -> Real:
        ratios = (a - b) / abs(b) if self.kind == "lift" else a / b
        return np.clip(ratios, np.nextafter(self.support()[0], 1), np.nextafter(inf, 1))

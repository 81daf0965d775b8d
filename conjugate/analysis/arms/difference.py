"""The distributions of the difference, the ratio and the lift of two independent arms.

The Fourier series of `convolution` answers where it is exact enough. Elsewhere each point is an
adaptive integral: P(A - B <= d) is the average over B of A's cdf at B + d.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from math import inf, nan, prod
from typing import Any, Self

import attrs
import numpy as np

from conjugate import Real, notation
from conjugate.analysis.arms.convolution import FourierSeries
from conjugate.analysis.arms.level_curves import log_gap_integral
from conjugate.analysis.arms.prob_best import ExactArms
from conjugate.analysis.arms.scales import on_the_line
from conjugate.probability import Continuous, Exp, Reciprocal
from conjugate.tools import Array, Shape, find_root, log_integral, quantile_edges, quiet

TOLERANCE = 1e-9
_SERIES_BLOCK, _INTEGRAL_BLOCK = 512, 64


@attrs.frozen(repr=False, slots=False)
class Contrast(Continuous):
    """A function of the two ``arms`` at the positions ``pair``, which prints as its ``name``.

    The series is about y, which is x itself or the log of a ratio. So are the integrals, unless
    the ratio may be negative.
    """

    arms: ExactArms
    pair: tuple[int, int]
    name: str
    in_logs = False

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
        """Whether the series shows one peak. Even a rough one will do for that."""
        return all(self._series.has_one_peak(it) for it in range(prod(self.batch_shape)))

    def log_density(self, x: Real) -> Real:
        def by_series(x: Array, members: Array) -> Array:
            series, y = self._series, self._to_y(x)
            density = series.cdf_and_density(y, members)[1]
            error = series.error[members] * series.peak[members] / series.period[members]
            log_density = np.log(density) - y if self.in_logs else np.log(density)
            return np.where(error < TOLERANCE * density, log_density, nan)

        known = self._outside(x, -inf, -inf)
        return self._answer(x, known, by_series, lambda chosen, x: chosen._integrate(x, None))

    def log_tail(self, x: Real, upper: bool) -> Real:
        def by_series(x: Array, members: Array) -> Array:
            cdf = self._series.cdf_and_density(self._to_y(x), members)[0]
            tail = 1 - cdf if upper else cdf
            return np.where(self._series.error[members] < TOLERANCE * tail, np.log(tail), nan)

        known = self._outside(x, 0.0, -inf) if upper else self._outside(x, -inf, 0.0)
        found = self._answer(x, known, by_series, lambda chosen, x: chosen._integrate(x, upper))
        return np.minimum(found, 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        def by_series(p: Array, members: Array) -> Array:
            return self._from_y(self._series.ppf(1 - p if upper else p, members, 5 * TOLERANCE))

        known = np.full(np.broadcast_shapes(np.shape(p), self.batch_shape), nan)
        return self._answer(p, known, by_series, lambda chosen, p: chosen._search(p, upper))

    def centre(self) -> Real:
        return self._median

    @cached_property
    def _median(self) -> Real:
        return self.median()

    @property
    def _pair(self) -> list[Any]:
        return [self.arms.distributions[position] for position in self.pair]

    def _members(self, positions: Array) -> Self:
        return attrs.evolve(self, arms=self.arms.members(positions)) if self.batch_shape else self

    @cached_property
    def _series(self) -> FourierSeries:
        size = prod(self.batch_shape)
        return FourierSeries(lambda positions: self._members(positions)._pair, size, self.in_logs)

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
            log_tail = self._integrate(x, upper)
            return sign * (log_tail - np.log(p)), np.exp(self._integrate(x, None) - log_tail)

        return np.asarray(find_root(miss, start, *self.support()))

    def _to_y(self, x: Array) -> Array:
        return x

    def _from_y(self, y: Array) -> Array:
        return y

    @abstractmethod
    def _integrate(self, x: Array, upper: bool | None) -> Array:
        """A log tail at points inside the support, or the log density if ``upper`` is None."""


def _blocks(chosen: Array, size: int) -> list[Array]:
    positions = chosen.nonzero()[0]
    return [positions[start : start + size] for start in range(0, len(positions), size)]


class Difference(Contrast):
    """The distribution of A - B."""

    def support(self) -> tuple[Real, Real]:
        (low, high), (least, most) = (arm.support() for arm in self._pair)
        return low - most, high - least

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        first, second = self._pair
        return first.draw(shape, rng) - second.draw(shape, rng)

    @quiet
    def mean(self) -> Real:
        first, second = self._pair
        return first.mean() - second.mean()

    def var(self) -> Real:
        first, second = self._pair
        return first.var() + second.var()

    def _integrate(self, x: Array, upper: bool | None) -> Array:
        return log_gap_integral(self._pair, x, upper, in_logs=False)


@attrs.frozen(repr=False, slots=False)
class Ratio(Contrast):
    """The distribution of A / B, or of the lift (A - B) / |B|."""

    is_lift: bool = False
    in_logs = True

    @cached_property
    def _is_positive(self) -> bool:
        return on_the_line(self._pair)[1] != "linear"

    def support(self) -> tuple[Real, Real]:
        low = (-1.0 if self.is_lift else 0.0) if self._is_positive else -inf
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
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        a, b = (arm.draw(shape, rng) for arm in self._pair)
        ratios = (a - b) / abs(b) if self.is_lift else a / b
        return np.clip(ratios, np.nextafter(self.support()[0], 1), np.nextafter(inf, 1))

    @quiet
    def mean(self) -> Real:
        ratio = self._pair[0].mean() * self._moments_of_reciprocal()[0]
        return ratio - 1 if self.is_lift else ratio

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

    def _to_y(self, x: Array) -> Array:
        return np.asarray(np.log1p(x) if self.is_lift else np.log(x))

    def _from_y(self, y: Array) -> Array:
        return np.asarray(np.expm1(y) if self.is_lift else np.exp(y))

    def _integrate(self, x: Array, upper: bool | None) -> Array:
        if self._is_positive:
            y = self._to_y(x)
            found = log_gap_integral(self._pair, y, upper, in_logs=True)
            return found - y if upper is None else found
        first, second = on_the_line(self._pair)[0]  # an angle's own density repeats at every turn

        def log_f(b: Array) -> Real:
            a, weight = b + x * abs(b) if self.is_lift else x * b, second.log_density(b)
            if upper is None:
                return weight + first.log_density(a) + np.log(abs(b))
            tails = (first.log_tail(a, side) for side in (upper, not upper))
            return weight + np.where(self.is_lift | (b > 0), *tails)

        own, other = (quantile_edges(line, shape=x.shape) for line in (second, first))
        slopes = [1 + x, 1 - x] if self.is_lift else [x]
        edges = np.concatenate([own, 0 * own[:1], *[other / slope for slope in slopes]])
        edges = np.clip(np.nan_to_num(edges, posinf=0, neginf=0), -1e150, 1e150)
        return np.asarray(log_integral(log_f, np.sort(edges, axis=0)))

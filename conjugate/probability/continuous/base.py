"""Distributions that have a density, and the change of variable to the real line."""

from collections.abc import Callable
from math import inf

import numpy as np
from scipy.special import expit, log_expit, logit

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import HUGE, TINY, Array, Floats, Real, Shape, plain, widen
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import clip, exp, expm1, identity, log, quiet
from conjugate.numerics.quadrature import (
    Function,
    integral,
    log_integral,
    quantile_edges,
    rough_edges,
)
from conjugate.probability.distribution import HasDensity
from conjugate.probability.parameters import frozen
from conjugate.probability.univariate import Univariate

TO_THE_LINE: dict[Function, Function] = {identity: identity, exp: log, expit: logit}
"""The inverse of each map that `Continuous.unbounded` may return."""

_LOG_SLOPES: dict[Function, Function] = {
    identity: np.zeros_like,
    exp: identity,
    expit: lambda u: log_expit(u) + log_expit(-u),
}


class Continuous(HasDensity, Univariate):
    """A distribution of one number that has a density."""

    def unbounded(self) -> tuple["Continuous", Callable[[Real], Real]]:
        """The distribution of u on the real line, and the increasing map from u back to x.

        u is logit x on (0, 1), log x on a positive half-line, and otherwise x itself.
        Floats can hold u where x would round to an end of the support.
        """
        low, high = self.support()
        if self.period:
            return ChangeOfVariable(self, identity), identity
        if np.all(low == 0) and np.all(high == 1):
            return ChangeOfVariable(self, expit), expit
        if np.all(low >= 0) and np.all(high == inf):
            return self._logarithm(), exp
        return self, identity

    def _logarithm(self) -> "Continuous":
        """The distribution of log X, for a positive X."""
        return ChangeOfVariable(self, exp)

    def _on_the_line(self, shape: Shape = ()) -> tuple["Continuous", Function, Array]:
        """`unbounded` and the edges of its panels, once its density is seen to integrate to 1."""
        line, back = self.unbounded()
        edges = self._edges(line)
        if np.any(np.abs(log_integral(line.log_density, edges)) > 5e-9):
            raise ConvergenceError(f"{self!r} has mass where floats cannot resolve its density")
        return line, back, widen(edges, np.broadcast_shapes(shape, edges.shape[1:]))

    def _edges(self, line: "Continuous") -> Array:
        return quantile_edges(line)

    @quiet
    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        line, back, edges = self._on_the_line(shape)
        if breakpoints is None:
            return integral(lambda u: f(back(u)), edges, line.log_density)
        cuts = TO_THE_LINE[back](breakpoints)
        cuts, breakpoints = cuts[np.isfinite(cuts)], breakpoints[np.isfinite(cuts)]
        lows = np.r_[-inf, np.nextafter(breakpoints, inf)]
        highs = np.r_[np.nextafter(breakpoints, -inf), inf]

        def at(u: Array) -> Real:  # rounding in `back` must not carry x across a breakpoint
            piece = np.searchsorted(cuts, u)
            return f(np.clip(back(u), lows[piece], highs[piece]))

        extra = widen(np.r_[cuts, rough_edges(at, line._search_grid())], edges.shape[1:])
        return integral(at, np.sort(np.concatenate([edges, extra]), axis=0), line.log_density)

    def log_kernel(self, x: Real) -> Real:
        """The log density up to a constant, quickly: for x in the bulk, with warnings silenced."""
        return self.log_density(x)

    def _log_mgf(self, t: Real) -> Real:
        """log E exp(t X). That of log X gives the moments of every power of X."""
        centre = self.centre()
        return t * centre + log(self._average(lambda x: exp(t * (x - centre))))

    def _tilted_mode(self, t: Real) -> Real:
        """The one peak of p(x) exp(-t x), or None if unknown. It gives the mode of exp(X)."""
        return None

    def entropy(self) -> Floats:
        line, back = self.unbounded()
        if back is identity:
            return super().entropy()
        # x may round to an end or overflow, while u does neither. The rest is E log dx/du.
        stretch = line.mean() if back is exp else line._average(_LOG_SLOPES[back])
        return self._per_member(line.entropy() + stretch)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        line, back = self.unbounded()
        return back(line._search_quantile(p, upper, line.centre()))


class Line(Continuous):
    """A distribution on the whole real line."""

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(-inf), self._per_member(inf)

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        return self, identity


@frozen
class ChangeOfVariable(Line):
    """The distribution of u, where x = back(u) follows `base`.

    It has no density where x rounds to an end of the support, nor beyond one turn of an angle.
    """

    base: Continuous
    back: Function

    def support(self) -> tuple[Floats, Floats]:
        low, high = map(TO_THE_LINE[self.back], self.base.support())
        return plain(low), plain(high)

    @quiet
    def log_density(self, x: Real) -> Real:
        point, (low, high) = self.back(x), self.base.support()
        value = self.base.log_density(point) + _LOG_SLOPES[self.back](x)
        inside = (point > low) & (point < high) & (value != inf)
        return np.where(inside | ((point >= low) & (point <= high) & (value < inf)), value, -inf)

    def log_tail(self, x: Real, upper: bool) -> Real:
        return self.base.log_tail(self.back(x), upper)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        if self.back is identity:
            return self.base.tail_quantile(p, upper)
        return super().tail_quantile(p, upper)

    def centre(self) -> Real:
        return TO_THE_LINE[self.back](self.base.centre())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return TO_THE_LINE[self.back](self.base.draw(shape, rng))


class Positive(Continuous):
    """A positive variable whose `_logarithm` has a formula, which gives its moments and draws."""

    @property
    def unimodal(self) -> bool:
        return self._logarithm()._tilted_mode(1.0) is not None

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(0.0), self._per_member(inf)

    def centre(self) -> Real:
        return clip(exp(self._logarithm().centre()), TINY, HUGE)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(exp(self._logarithm().draw(shape, rng)), TINY, HUGE)

    def mode(self) -> Floats:
        peak = self._logarithm()._tilted_mode(1.0)
        return super().mode() if peak is None else self._per_member(exp(peak))

    def mean(self) -> Floats:
        return self._per_member(exp(self._logarithm()._log_mgf(1.0)))

    @quiet
    def var(self) -> Floats:
        line = self._logarithm()
        first = line._log_mgf(1.0)
        gap = line._log_mgf(2.0) - 2 * first  # log(E X^2 / (E X)^2)
        if np.any(narrow := gap < 1e-4):  # the subtraction has cancelled
            spread = line._average(lambda u: np.where(narrow, np.expm1(u - first) ** 2, 0.0))
            gap = np.where(narrow, np.log1p(spread), gap)
        return self._per_member(where(gap < inf, exp(2 * first + gap + log(-expm1(-gap))), inf))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return exp(self._logarithm().tail_quantile(p, upper))

    def _with_ends(self, log_density: Real, x: Real) -> Real:
        """Complete a formula that holds only for 0 < x < inf."""
        outside = (x <= 0) | (x == inf)
        if not some(outside):
            return log_density
        return where(outside, where(x == 0, self._log_density_at_zero(), -inf), log_density)

    def _log_density_at_zero(self) -> Real:
        """The limit from above: infinite or zero, unless the density levels off."""
        line = self._logarithm()
        rise: Real = (line.log_density(-2e4) + 2e4) - (line.log_density(-1e4) + 1e4)
        level = where(abs(rise) < 1e-8, self.log_density(1e-300), -inf)
        return where(rise > 1e-8, inf, level)

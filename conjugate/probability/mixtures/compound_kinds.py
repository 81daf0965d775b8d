"""Numerical predictives, by the kind of observation. `compound` chooses among them."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from conjugate.errors import ConvergenceError, TooLargeError, UnsupportedError
from conjugate.numerics.arrays import Array, Real, Seed, Shape, generator, plain, require_room
from conjugate.numerics.elementwise import log_complement, patch, quiet
from conjugate.numerics.panels import column
from conjugate.numerics.quadrature import integral, log_integral, on_the_line, weighted_integral
from conjugate.probability.discrete.counts import with_slack
from conjugate.probability.distribution import Distribution
from conjugate.probability.mixtures.averaging import Averager
from conjugate.probability.univariate import Continuous, Discrete, Univariate
from conjugate.probability.vectors.base import HasDensity

MAX_SUMMED = 100_000
"""The most values over which the predictive of a joint unknown is summed."""

MAX_NESTED = 20
"""The largest batch for a question that needs the integrated density at hundreds of points."""


class Compound(HasDensity):
    """What `compound` returns. `typical` is the likelihood at a central theta."""

    parameters = ("parameter", "typical")

    def __init__(
        self,
        parameter: Distribution,
        likelihood: Callable[[Any], Any],
        typical: Any,
        log_density: Callable[[Real], Real] | None,
    ) -> None:
        self.parameter, self.likelihood, self.typical = parameter, likelihood, typical
        self.discrete, self.event_shape = typical.discrete, typical.event_shape
        self._given_density = log_density
        self._scalar = isinstance(parameter, Univariate)

    @property
    def batch_shape(self) -> Shape:
        return np.broadcast_shapes(self.parameter.batch_shape, self.typical.batch_shape)

    @cached_property
    def _averager(self) -> Averager:
        if not self._scalar:
            raise UnsupportedError(
                "this family gives no closed-form predictive, and its unknown is not one number, "
                "so quadrature cannot answer: use the density, or estimate it from rvs()"
            )
        return Averager(self.parameter, self.likelihood, self.batch_shape)

    def log_density(self, x: Real) -> Real:
        if self._given_density is not None and not self._scalar:
            return self._given_density(x)
        rows = np.shape(x)[: np.ndim(x) - len(self.event_shape)]
        shape = np.broadcast_shapes(rows, self.batch_shape)
        return self._averager.log_mean(lambda at: at.log_density(x), shape)

    def checked_value(self, x: Any) -> Any:
        return super().checked_value(self.typical.checked_value(x))

    logpmf, pmf = HasDensity.logpdf, HasDensity.pdf

    def centre(self) -> Real:
        return self.typical.centre()

    def _drawn_likelihood(self, shape: Shape, rng: np.random.Generator) -> Any:
        theta = self.parameter.draw(shape, rng)
        return self.likelihood(np.clip(theta, *self._averager.rim[:2]) if self._scalar else theta)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._drawn_likelihood(shape, rng).draw(shape, rng)

    def rvs(self, size: int | Shape | None = None, random_state: Seed = None) -> Any:
        """Random draws: a theta for each, and then what the likelihood's own `rvs` gives."""
        shape, rng = self.draw_shape(size), generator(random_state)
        return self._drawn_likelihood(shape, rng).rvs(shape or None, rng)


class _UnivariateCompound(Compound, Univariate):
    """A compound whose observation is one number."""

    _strict = True

    def _require_few(self, question: str) -> None:
        if self._scalar and (size := math.prod(self.batch_shape)) > MAX_NESTED:
            raise TooLargeError(
                f"{question} of a numerical predictive takes hundreds of integrals for each of "
                f"these {size:,} beliefs; the limit is {MAX_NESTED}: ask a slice of the batch"
            )

    def landmarks(self) -> Real:
        self._require_few("the mode")
        return super().landmarks()

    def average(self, f: Callable[[Real], Real]) -> Real:
        self._require_few("an expectation or the entropy")
        return super().average(f)

    def support(self) -> tuple[Real, Real]:
        low, high = self._averager.support() if self._scalar else self.typical.support()
        return self.per_member(low), self.per_member(high)

    def _each_value(self, function: Callable[[Real], Real], x: Real) -> Real:
        """`function(x)`, once for each distinct x and a block at a time, where that is possible."""
        if self.batch_shape or not np.ndim(x):
            return function(x)
        distinct, position = np.unique(x, return_inverse=True)
        blocks = np.array_split(distinct, 1 + len(distinct) // 256)
        return np.concatenate([function(block) for block in blocks])[position].reshape(x.shape)

    def log_density(self, x: Real) -> Real:
        if not self._scalar:
            return super().log_density(x)
        return self._each_value(self._integrated_density, x)

    def _integrated_density(self, x: Real) -> Real:
        shape = np.broadcast_shapes(np.shape(x), self.batch_shape)
        return self._averager.log_mean(lambda at: at.log_density(x), shape, x, self._strict)

    def log_tail(self, x: Real, upper: bool) -> Real:
        def tail(x: Real, upper: bool) -> Real:
            shape = np.broadcast_shapes(np.shape(x), self.batch_shape)
            return self._averager.log_mean(lambda at: at.log_tail(x, upper), shape)

        def from_the_smaller_tail(x: Real) -> Real:  # so that the two add up to 1 exactly
            direct = np.minimum(tail(x, upper), 0.0)
            large = direct > -0.69
            with suppress(ConvergenceError):  # the larger tail is good without it
                if not self.batch_shape:
                    return patch(direct, large, lambda x: log_complement(tail(x, not upper)), x)
                if large.any():
                    return np.where(large, log_complement(tail(x, not upper)), direct)
            return direct

        return self._each_value(from_the_smaller_tail, x)

    @quiet
    def mean(self) -> Real:
        mean = self._averager.mean(lambda at: at.mean())
        if np.all(self.support()[0] >= 0):
            return mean
        # Each conditional mean may be 0 while both tails of the mixture are too heavy for one.
        has_std = np.all(np.isfinite(self.typical.std()))
        spread = self._averager.mean(
            lambda at: at.std() if has_std else at.quantile(0.25, True) - at.quantile(0.25, False)
        )
        return plain(np.where(np.isfinite(mean) & ~np.isfinite(spread), np.nan, mean))

    @quiet
    def var(self) -> Real:
        mean = self.mean()
        middle = np.where(np.isfinite(mean), mean, 0.0)
        if not np.isfinite(mean).any():
            return plain(np.abs(mean))
        total = self._averager.mean(lambda at: at.var() + np.square(at.mean() - middle))
        return plain(np.where(np.isfinite(mean), total, np.abs(mean)))


class ContinuousCompound(_UnivariateCompound, Continuous):
    """A compound with a density."""

    def average(self, f: Callable[[Real], Real]) -> Real:
        return self._integral(lambda x, _: f(x))

    def entropy(self) -> Real:
        return self._integral(lambda _, log_p: np.where(log_p == -np.inf, 0.0, -log_p))

    def _integral(self, f: Callable[[Real, Real], Real]) -> Real:
        """E f(X, log p(X))."""
        self._require_few("an expectation or the entropy")
        # Quadrature probes far past the mass, where floats may not resolve the density. Given NaN
        # there, it stops short, and checks that what it leaves out does not matter.
        lenient = copy(self)
        lenient._strict = False
        line, back, edges = on_the_line(lenient)

        def integrand(u: Array) -> tuple[Array, Array]:
            log_p = lenient.log_density(x := back(u))
            return log_p + (line.log_slope(u) if line is not lenient else 0.0), f(x, log_p)

        return weighted_integral(integrand, edges)


class CircularCompound(ContinuousCompound):
    """A compound angle. Its density is periodic; the rest describes one turn about its centre."""

    def support(self) -> tuple[Real, Real]:
        low, high = self.typical.support()
        return self.per_member(low), self.per_member(high)

    def _arc(self, low: Real, high: Real) -> tuple[Array, Callable[[Array], Real]]:
        """Edges along an arc, and a log density that is zero off it."""

        def on_arc(x: Array) -> Real:
            inside = (low < x) & (x < high)
            return np.where(inside, self.log_density(np.where(inside, x, self.centre())), -np.inf)

        return np.linspace(low, high, 5), on_arc

    def log_tail(self, x: Real, upper: bool) -> Real:
        self._require_few("an angle's tail")
        low, high = self.support()
        x = np.clip(x, low, high)
        edges, on_arc = self._arc(*((x, high) if upper else (low, x)))
        return np.minimum(log_integral(on_arc, edges), 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.search_quantile(p, upper, self.centre())

    def average(self, f: Callable[[Real], Real]) -> Real:
        self._require_few("an angle's moment")
        return integral(f, *self._arc(*self.support()))

    def landmarks(self) -> Real:
        self._require_few("the mode")
        low, high = self.support()  # quantiles would each take integrals of integrals
        return np.linspace(low, high, 361)

    mean, var, entropy = Univariate.mean, Univariate.var, Univariate.entropy

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        low = self.support()[0]
        return low + (super().draw(shape, rng) - low) % (2 * np.pi)

    rvs = Distribution.rvs


class DiscreteCompound(_UnivariateCompound, Discrete):
    """A compound over whole numbers. With a joint unknown, it sums its mass function."""

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        low, high = self.support()
        count = np.max(high) - np.min(low) + 1
        if count > MAX_SUMMED:
            raise UnsupportedError(
                f"this family gives no closed-form predictive, its unknown is not one number, and "
                f"an observation has over {MAX_SUMMED:,} values to sum: estimate it from rvs()"
            )
        require_room("the predictive's table", int(count), *self.batch_shape)
        k = column(np.arange(np.min(low), np.max(high) + 1), self.batch_shape)
        log_mass = self.log_density(k)
        if not np.allclose(np.logaddexp.reduce(log_mass), 0, atol=1e-8):
            raise UnsupportedError("the support moves with a joint unknown, so it cannot be summed")
        return k, log_mass

    def log_tail(self, x: Real, upper: bool) -> Real:
        if self._scalar:
            return super().log_tail(x, upper)
        k, log_mass = self._table
        order = slice(None, None, -1 if upper else 1)
        padded = np.concatenate([np.full_like(log_mass[:1], -np.inf), log_mass[order]])
        tails = np.minimum(np.logaddexp.accumulate(padded), 0.0)[order]
        row = np.searchsorted(k.ravel(), x, side="right")
        return tails[(row, *np.indices(self.batch_shape, sparse=True))]

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return super().tail_quantile(with_slack(p, upper), upper)

    def mean(self) -> Real:
        if self._scalar:
            return super().mean()
        k, log_mass = self._table
        return plain((k * np.exp(log_mass)).sum(axis=0))

    def var(self) -> Real:
        if self._scalar:
            return super().var()
        k, log_mass = self._table
        return plain(((k - self.mean()) ** 2 * np.exp(log_mass)).sum(axis=0))

"""Numerical predictives, by the kind of observation. `compound` chooses among them."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from conjugate import notation
from conjugate.domains import Interval
from conjugate.errors import (
    ConvergenceError,
    InvalidDataError,
    InvalidPriorError,
    TooLargeError,
    UnsupportedError,
)
from conjugate.numerics.arrays import TINY, Array, Floats, Real, Shape, column, plain
from conjugate.numerics.branches import patch
from conjugate.numerics.elementwise import log_complement, quiet
from conjugate.numerics.quadrature import Function
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.discrete.categorical import Finite
from conjugate.probability.distribution import Distribution, HasDensity, HasMass
from conjugate.probability.kernels.from_kernel import FromKernel
from conjugate.probability.kernels.kernel import Kernel, in_rows
from conjugate.probability.mixtures.averaging import Averager, Integral
from conjugate.probability.mixtures.zero_inflated import ZeroInflated
from conjugate.probability.parameters import frozen
from conjugate.probability.univariate import Univariate

MAX_NESTED = 20
"""The largest batch for a question that needs the integrated density at hundreds of points."""


@frozen
class Compound(HasDensity, HasMass):
    """The distribution of x, where theta ~ `parameter` and x ~ ``likelihood(theta)``.

    `compound` builds it. `typical` is the likelihood at a central theta. Unless it is `strict`,
    a density that floats cannot resolve is NaN, not an error.
    """

    parameter: Any
    likelihood: Callable[[Any], Any]
    typical: Any
    integral: Integral
    given_log_density: Function | None
    bounds: tuple[float, float]
    strict: bool = True

    def __attrs_post_init__(self) -> None:
        typical, labels = self.typical, getattr(self.typical, "labels", None)
        self.__dict__.update(
            discrete=typical.discrete, event_shape=typical.event_shape, labels=labels
        )
        self.__dict__["batch_shape"] = np.broadcast_shapes(
            self.parameter.batch_shape, typical.batch_shape
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}(parameter={self.parameter!r}, typical={self.typical!r})"

    def __reduce__(self) -> tuple[Any, ...]:  # without the tables that it has worked out
        return type(self), tuple(getattr(self, name) for name in self.parameters)

    def _notation_(self) -> notation.Math:
        latex = r"\int p(x \mid \theta)\,p(\theta)\,d\theta,\ \theta \sim #1"
        return notation.fill("∫ p(x | θ) p(θ) dθ, θ ~ #1", latex, notation.written(self.parameter))

    @cached_property
    def _averager(self) -> Any:
        """The integrals over the unknown, or None if it is not one number."""
        if not isinstance(self.parameter, Univariate):
            return None
        return Averager(self.parameter, self.likelihood, self.batch_shape, self.integral)

    def log_density(self, x: Real) -> Real:
        if self._averager:
            rows = np.shape(x)[: np.ndim(x) - len(self.event_shape)]
            shape = np.broadcast_shapes(rows, self.batch_shape)
            return self._averager.log_mean(lambda at: at.log_density(x), shape, x, self.strict)
        if self.given_log_density is None:
            raise UnsupportedError("the unknown is not one number, so `log_density` must be given")
        return self.given_log_density(x)

    def checked_value(self, x: Any) -> Any:
        return Distribution.checked_value(self, self.typical.checked_value(x))

    def centre(self) -> Real:
        return self.typical.centre()

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        theta = self.parameter.draw(shape, rng)
        if self._averager:
            theta = np.clip(theta, *self._averager.limits[:2])
        return self.likelihood(theta).draw(shape, rng)


class _UnivariateCompound(Compound, Univariate):
    """A compound whose observation is one number.

    Its tails and moments average the likelihood's own over the unknown. Where that is not one
    number, the observation is an angle, or the likelihood's own would be integrals too, they
    integrate the density instead.
    """

    @cached_property
    def _tabulated(self) -> Any:
        """The same distribution as an integral of its density, or None if that is not needed."""
        if self._averager and not self.period and not isinstance(self.typical, FromKernel):
            return None
        return self._from_density()

    def _from_density(self) -> Any:
        if self.given_log_density is None:
            self._require_few("a tail")
        lenient, (low, high) = self._with(strict=False), self._support
        kernel = Kernel(
            lenient._density_or_nan,
            self.batch_shape,
            {"low": low, "high": high},
            is_normalised=True,
            is_cheap=False,
            like=self.typical,
        )
        return FromKernel(kernel, Interval(whole=self.discrete, floor="low", ceiling="high"))

    def _density_or_nan(self, x: Array, strict: bool) -> list[Real]:
        """After a very remote x the posterior may be beyond floats. Such an x rarely matters."""
        try:
            log_density = self.given_log_density or self.log_density
            return [in_rows(log_density, x, self.batch_shape, 5000)]
        except (ConvergenceError, InvalidDataError, InvalidPriorError):
            if strict or (self.discrete and np.size(x) > 500):  # each term of a long sum matters
                raise
        if np.ndim(x) == len(self.batch_shape) or len(x) == 1:
            return [np.full(np.shape(x), np.nan)]
        return [np.concatenate([self._density_or_nan(it, False)[0] for it in np.array_split(x, 2)])]

    def _require_few(self, question: str) -> None:
        if self._averager and (size := math.prod(self.batch_shape)) > MAX_NESTED:
            raise TooLargeError(
                f"{question} of a numerical predictive takes hundreds of integrals for each of "
                f"these {size:,} beliefs; the limit is {MAX_NESTED}: ask a slice of the batch"
            )

    def _landmarks(self) -> Real:
        self._require_few("the mode")
        source: Any = self._tabulated or super()
        return source._landmarks()

    def support(self) -> tuple[Floats, Floats]:
        low, high = self._support
        return self._per_member(low), self._per_member(high)

    @cached_property
    def _support(self) -> Any:
        if self.period:
            return self.typical.support()
        if self._averager:
            return self._averager.support()
        # An end that moves with the unknown may reach the bound of the observation's domain.
        thetas = self.parameter.draw((8, *self.batch_shape), np.random.default_rng(0))
        ends = zip(
            self.likelihood(thetas).support(), self.typical.support(), self.bounds, strict=True
        )
        low, high = (np.where(np.all(it == end, axis=0), end, bound) for it, end, bound in ends)
        return low, high

    def _each_value(self, function: Function, x: Real) -> Real:
        """`function(x)`, once for each distinct x and a block at a time, where that is possible."""
        if self.batch_shape or not np.ndim(x):
            return function(x)
        distinct, position = np.unique(x, return_inverse=True)
        blocks = np.array_split(distinct, 1 + len(distinct) // 256)
        return np.concatenate([function(block) for block in blocks])[position].reshape(x.shape)

    def log_density(self, x: Real) -> Real:
        return (
            self._each_value(super().log_density, x) if self._averager else super().log_density(x)
        )

    def log_tail(self, x: Real, upper: bool) -> Real:
        if self._tabulated:
            return self._tabulated.log_tail(x, upper)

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
    def mean(self) -> Floats:
        if self._tabulated:
            return plain(self._tabulated.mean())
        mean = self._averager.mean(lambda at: at.mean())
        if np.all(self.support()[0] >= 0):
            return plain(mean)
        # Each conditional mean may be 0 while both tails of the mixture are too heavy for one.
        has_std = np.all(np.isfinite(self.typical.std()))
        spread = self._averager.mean(
            lambda at: at.std() if has_std else at.quantile(0.25, True) - at.quantile(0.25, False)
        )
        return plain(np.where(np.isfinite(mean) & ~np.isfinite(spread), np.nan, mean))

    @quiet
    def var(self) -> Floats:
        if self._tabulated:
            return plain(self._tabulated.var())
        mean = self.mean()
        middle = np.where(np.isfinite(mean), mean, 0.0)
        if not np.isfinite(mean).any():
            return plain(np.abs(mean))
        total = self._averager.mean(lambda at: at.var() + np.square(at.mean() - middle))
        return plain(np.where(np.isfinite(mean), total, np.abs(mean)))


class ContinuousCompound(_UnivariateCompound, Continuous):
    """A compound with a density. An angle's tails and moments are those of one turn."""

    typical: Univariate

    @property
    def period(self) -> float | None:
        return self.typical.period

    def near(self, value: Real) -> Self:
        return self._with(typical=self.typical.near(value))

    def _on_the_line(self, shape: Shape = ()) -> tuple[Continuous, Function, Array]:
        # Quadrature probes far past the mass, where floats may not resolve the density. Given NaN
        # there, it stops short, and checks that what it leaves out does not matter.
        self._require_few("an expectation")
        return Continuous._on_the_line(self._tabulated or self._with(strict=False), shape)

    def entropy(self) -> Floats:
        self._require_few("the entropy")
        return Continuous.entropy(self._tabulated or self._with(strict=False))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        source: Any = self._tabulated or super()
        return source.tail_quantile(p, upper)

    def unbounded(self) -> tuple[Continuous, Function]:
        table: Continuous | None = self._tabulated
        return table.unbounded() if table else super().unbounded()

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        draws = super().draw(shape, rng)
        if not self.period:
            return draws
        low = self.support()[0]
        return low + (draws - low) % self.period


class ZeroInflatedCompound(_UnivariateCompound):
    """A compound with an atom at 0. The rest of it is an integral of its density."""

    @cached_property
    def _tabulated(self) -> ZeroInflated:
        log_density = self.given_log_density or self.log_density
        log_zero = log_density(np.zeros(self.batch_shape))

        def of_amount(x: Real) -> Real:
            return log_density(np.where(x == 0, TINY, x)) - log_complement(log_zero)

        amount = self._with(typical=self.typical.amount, given_log_density=of_amount)
        return ZeroInflated(-np.expm1(log_zero), amount._from_density(), np.exp(log_zero))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self._tabulated.tail_quantile(p, upper)

    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        return self._tabulated._average(f, shape, breakpoints)

    def mode(self) -> Floats:
        return self._tabulated.mode()

    def entropy(self) -> Floats:
        return self._tabulated.entropy()

    def hdi(self, mass: Any = 0.95) -> list[tuple[Floats, Floats]]:
        return self._tabulated.hdi(mass)


class DiscreteCompound(_UnivariateCompound, Discrete):
    """A compound over whole numbers."""

    def _average(self, f: Function, shape: Shape = (), breakpoints: Array | None = None) -> Real:
        self._require_few("an expectation or the entropy")
        source: Any = self._tabulated or super()
        return source._average(f, shape, breakpoints)


class FiniteCompound(Finite, Compound):
    """A compound over categories. One integral for each gives its probabilities."""

    log_density = Compound.log_density
    checked_value = Compound.checked_value

    @property
    def _values(self) -> Real:
        return self.typical._values

    @cached_property
    def p(self) -> Real:  # type: ignore[override]
        return np.moveaxis(np.exp(self.log_density(column(self._values, self.batch_shape))), 0, -1)

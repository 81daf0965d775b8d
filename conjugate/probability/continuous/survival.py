"""Waiting times: the exponential and its relatives, whose tails have closed forms."""

from abc import abstractmethod
from math import inf
from typing import Any

import attrs
import numpy as np

from conjugate.numerics.arrays import HUGE, TINY, Real, Shape, plain
from conjugate.numerics.branches import patch, some, where
from conjugate.numerics.elementwise import clip, exp, expm1, log, log1p, log_complement, quiet
from conjugate.numerics.special import log_ratio
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.continuous.beta import BetaPrime
from conjugate.probability.continuous.gamma import Gamma
from conjugate.probability.parameters import derived, frozen, parameter, positive
from conjugate.probability.transforms import Power


class Survival(Continuous):
    """A waiting time whose density falls, given by its cumulative hazard: P(X > x) = exp(-H(x))."""

    @abstractmethod
    def _hazard_to(self, x: Real) -> Real:
        """H(x), for x >= 0."""

    @abstractmethod
    def _time_to(self, hazard: Real) -> Real:
        """The inverse of H."""

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        hazard = self._hazard_to(clip(x, 0.0, inf))
        if upper:
            return -hazard
        if some((hazard < 1e-300) & (x > 0)):  # it has underflowed; the parent works in logs
            return super().log_tail(x, upper)  # type: ignore[safe-super]
        return log_complement(-hazard)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self._time_to(-log(p) if upper else -log1p(-p))

    def _tilted_mode(self, t: Real) -> Real:
        return None if some(t < 0) else self._per_member(0.0)

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(self._time_to(rng.standard_exponential(shape)), TINY, HUGE)


@frozen
class Exponential(Survival, Gamma):
    """P(X > x) = exp(-rate x), for x >= 0.

    >>> Exponential(rate=2).logsf(3)
    -6.0
    """

    rate: Real = parameter(positive)
    shape: Real = attrs.field(init=False, default=1.0)

    def _hazard_to(self, x: Real) -> Real:
        return self.rate * x

    def _time_to(self, hazard: Real) -> Real:
        return hazard / self.rate

    @quiet
    def log_density(self, x: Real) -> Real:
        return patch(log(self.rate) - self.rate * x, x < 0, lambda: -inf)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "expon", 0, 1 / self.rate


@frozen
class Lomax(Survival, BetaPrime):
    """P(X > x) = (1 + x / scale)^-shape: an exponential whose rate is Gamma(shape, scale).

    >>> Lomax(shape=3, scale=11).mean()
    5.5
    """

    shape: Real = parameter(positive)
    scale: Real = parameter(positive)
    alpha: Real = attrs.field(init=False, default=1.0)
    beta: Real = derived(lambda self: self.shape)

    def _log_growth(self, x: Real) -> Real:
        growth = log1p(x / self.scale)
        return patch(growth, growth == inf, log_ratio, x, self.scale)

    def _hazard_to(self, x: Real) -> Real:
        growth = self._log_growth(x)
        return patch(self.shape * growth, growth < 1e-300, np.divide, self.shape * x, self.scale)

    def _time_to(self, hazard: Real) -> Real:
        growth = hazard / self.shape
        return where(growth < 700, self.scale * expm1(growth), exp(growth + log(self.scale)))

    @quiet
    def log_density(self, x: Real) -> Real:
        value = log(self.shape) - log(self.scale) - (self.shape + 1) * self._log_growth(x)
        return patch(value, x < 0, lambda: -inf)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "lomax", self.shape, 0, self.scale


@frozen
class Weibull(Power):
    """P(X > x) = exp(-rate x^shape), for x >= 0.

    >>> round(Weibull(shape=2, rate=0.5).logsf(3), 10)
    -4.5
    """

    shape: Real = parameter(positive)
    rate: Real = parameter(positive)
    base: Continuous = derived(lambda self: Exponential(self.rate))
    exponent: Real = derived(lambda self: 1 / self.shape)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "weibull_min", self.shape, 0, plain(self._forward(1 / self.rate))

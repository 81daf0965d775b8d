"""The Pareto distribution, and the predictive of a uniform whose bound follows it."""

from math import inf
from typing import Any

import numpy as np

from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.branches import where
from conjugate.numerics.elementwise import clip, divide, log, log1p, log_complement, quiet
from conjugate.probability.continuous.base import Continuous, Line
from conjugate.probability.continuous.survival import Exponential
from conjugate.probability.parameters import derived, frozen, parameter, positive
from conjugate.probability.transforms import Exp


@frozen
class Pareto(Exp):
    """P(X > x) = (scale / x)^shape, for x >= scale.

    >>> Pareto(shape=3, scale=2).mean()
    3.0
    """

    shape: Real = parameter(positive)
    scale: Real = parameter(positive)
    base: Continuous = derived(lambda self: Exponential(self.shape))

    def mean(self) -> Floats:
        return plain(divide(self.scale * self.shape, clip(self.shape - 1, 0.0, inf)))

    @quiet
    def var(self) -> Floats:
        return plain(np.square(self.mean()) / (self.shape * clip(self.shape - 2, 0.0, inf)))

    def _scipy_form(self) -> tuple[Any, ...]:
        return "pareto", self.shape, 0, self.scale


@frozen
class UniformPareto(Exp):
    """Uniform(0, theta) with theta ~ Pareto(shape, scale): flat up to `scale`, then a power law.

    >>> round(UniformPareto(shape=3, scale=2).cdf(2), 10)
    0.75
    """

    shape: Real = parameter(positive)
    scale: Real = parameter(positive)
    base: Continuous = derived(lambda self: _SkewLaplace(self.shape))

    def _log_density_at_zero(self) -> Real:
        return -log1p(1 / self.shape) - log(self.scale)

    def mean(self) -> Floats:
        return Pareto(self.shape, self.scale).mean() / 2

    @quiet
    def var(self) -> Floats:
        bound = Pareto(self.shape, self.scale)
        return plain(bound.var() / 3 + np.square(bound.mean()) / 12)

    def mode(self) -> Floats:
        """The middle of the flat part."""
        return self._per_member(self.scale / 2)


@frozen
class _SkewLaplace(Line):
    """E1 / rate - E2, for two standard exponentials: the log of a `UniformPareto`."""

    rate: Real
    log_below: Real = derived(lambda self: -log1p(1 / self.rate))  # the mass each side of 0
    log_above: Real = derived(lambda self: -log1p(self.rate))

    unimodal = True

    @quiet
    def log_density(self, x: Real) -> Real:
        return self.log_below + where(x > 0, -self.rate * x, x)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        outer = where(x > 0, self.log_above - self.rate * x, self.log_below + x)
        return where((x > 0) == upper, outer, log_complement(outer))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        log_cdf, log_sf = (log1p(-p), log(p)) if upper else (log(p), log1p(-p))
        left = log_cdf - self.log_below
        return where(left < 0, left, (self.log_above - log_sf) / self.rate)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return rng.standard_exponential(shape) / self.rate - rng.standard_exponential(shape)

    def centre(self) -> Real:
        return self._per_member(0.0)

    def mean(self) -> Floats:
        return plain(1 / self.rate - 1)

    def entropy(self) -> Floats:
        return plain(1 - self.log_below)

    def _tilted_mode(self, t: Real) -> Real:
        return where(t > 1, -inf, where(t < -self.rate, inf, 0.0))

    def _log_mgf(self, t: Real) -> Real:
        return Exponential(self.rate)._log_mgf(t) + Exponential(1.0)._log_mgf(-t)

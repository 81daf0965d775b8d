"""The uniform distribution, the Pareto belief about its bound, and their predictive."""

from math import inf
from typing import Any

import numpy as np

from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.elementwise import clip, log, log1p, log_complement, quiet, where
from conjugate.numerics.special import log_ratio
from conjugate.probability.checks import checked, finite, positive
from conjugate.probability.continuous.base import Line
from conjugate.probability.continuous.survival import Exponential
from conjugate.probability.continuous.transforms import Exp
from conjugate.probability.univariate import Continuous


class Uniform(Continuous):
    """The density 1 / (high - low), from `low` to `high` inclusive.

    >>> Uniform(2, 6).interval(0.5)
    (3.0, 5.0)
    """

    parameters = ("low", "high")
    unimodal = True

    @quiet
    def __init__(self, low: Real, high: Real) -> None:
        self.low = finite("low", low)
        self.high = finite("high", high, self.low)
        width = self.high - self.low
        self.width = checked("(high - low)", width, lambda w: (w > 0) & (w < inf), "positive")

    def support(self) -> tuple[Real, Real]:
        return self.per_member(self.low), self.per_member(self.high)

    def log_density(self, x: Real) -> Real:
        return where((x >= self.low) & (x <= self.high), -log(self.width), -inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        length = self.high - x if upper else x - self.low
        return clip(log_ratio(clip(length, 0.0, inf), self.width), -inf, 0.0)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.high - p * self.width if upper else self.low + p * self.width

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return rng.uniform(self.low, self.high, shape)

    def mean(self) -> Real:
        return self.low + self.width / 2

    centre = mode = mean

    @quiet
    def var(self) -> Real:
        return self.width * self.width / 12

    def entropy(self) -> Real:
        return log(self.width)

    def scipy_form(self) -> tuple[Any, ...]:
        return "uniform", self.low, self.width


class Pareto(Exp):
    """P(X > x) = (scale / x)^shape, for x >= scale.

    >>> Pareto(shape=3, scale=2).mean()
    3.0
    """

    parameters = ("shape", "scale")

    def __init__(self, shape: Real, scale: Real) -> None:
        self.shape = positive("shape", shape)
        self.scale = positive("scale", scale, self.shape)
        self.base = Exponential(self.shape)

    @quiet
    def mean(self) -> Real:
        return plain(np.divide(self.scale * self.shape, clip(self.shape - 1, 0.0, inf)))

    @quiet
    def var(self) -> Real:
        return plain(np.square(self.mean()) / (self.shape * clip(self.shape - 2, 0.0, inf)))

    def scipy_form(self) -> tuple[Any, ...]:
        return "pareto", self.shape, 0, self.scale


class UniformPareto(Exp):
    """Uniform(0, theta) with theta ~ Pareto(shape, scale): flat up to `scale`, then a power law.

    >>> round(UniformPareto(shape=3, scale=2).cdf(2), 10)
    0.75
    """

    parameters = ("shape", "scale")

    def __init__(self, shape: Real, scale: Real) -> None:
        self.shape = positive("shape", shape)
        self.scale = positive("scale", scale, self.shape)
        self.base = _SkewLaplace(self.shape)

    def log_density_at_zero(self) -> Real:
        return -log1p(1 / self.shape) - log(self.scale)

    def mean(self) -> Real:
        return Pareto(self.shape, self.scale).mean() / 2

    @quiet
    def var(self) -> Real:
        bound = Pareto(self.shape, self.scale)
        return plain(bound.var() / 3 + np.square(bound.mean()) / 12)

    def mode(self) -> Real:
        """The middle of the flat part."""
        return self.per_member(self.scale / 2)


class _SkewLaplace(Line):
    """The law of E1 / rate - E2, for two standard exponentials: the log of a `UniformPareto`."""

    parameters = ("rate",)
    unimodal = True

    def __init__(self, rate: Real) -> None:
        self.rate = rate
        self.log_below, self.log_above = -log1p(1 / rate), -log1p(rate)  # the mass each side of 0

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
        return self.per_member(0.0)

    def mean(self) -> Real:
        return 1 / self.rate - 1

    def entropy(self) -> Real:
        return 1 - self.log_below

    def tilted_mode(self, t: Real) -> Real:
        return where(t > 1, -inf, where(t < -self.rate, inf, 0.0))

    def log_mgf(self, t: Real) -> Real:
        return Exponential(self.rate).log_mgf(t) + Exponential(1.0).log_mgf(-t)

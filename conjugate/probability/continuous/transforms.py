"""Monotone functions of a continuous variable."""

from abc import abstractmethod
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.elementwise import (
    HUGE,
    TINY,
    clip,
    exp,
    log,
    log1p,
    quiet,
    some,
    where,
)
from conjugate.numerics.special import log_ratio
from conjugate.probability.checks import finite, positive
from conjugate.probability.continuous.positive import Positive
from conjugate.probability.univariate import Continuous


class Transformed(Continuous):
    """The law of ``forward(Y)``, where Y follows `base`."""

    base: Continuous
    increasing: bool = True

    @abstractmethod
    def forward(self, y: Real) -> Real:
        """x, given y."""

    @abstractmethod
    def inverse(self, x: Real) -> Real:
        """y, given x."""

    def support(self) -> tuple[Real, Real]:
        low, high = (self.per_member(self.forward(end)) for end in self.base.support())
        return (low, high) if self.increasing else (high, low)

    def log_tail(self, x: Real, upper: bool) -> Real:
        return self.base.log_tail(self.inverse(x), upper == self.increasing)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.forward(self.base.tail_quantile(p, upper == self.increasing))


def _continuous(base: Any) -> Continuous:
    if not isinstance(base, Continuous):
        raise InvalidPriorError(f"base is {base!r}, but must be a continuous distribution")
    return base


def _is_positive(name: str, value: Real) -> bool:
    """Which way a transform runs, which has to be the same for the whole batch."""
    if not (some(value <= 0) and some(value >= 0)):
        return not some(value <= 0)
    raise InvalidPriorError(f"{name} is {value!r}, but must be all positive or all negative")


class Scaled(Transformed):
    """X = factor Y + offset, where Y follows `base`.

    >>> from conjugate.probability import Beta
    >>> Scaled(Beta(1, 3), 100).mean()
    25.0
    """

    parameters = ("base", "factor", "offset")

    def __init__(self, base: Continuous, factor: Real, offset: Real = 0.0) -> None:
        self.base = _continuous(base)
        self.factor = finite("factor", factor, base)
        self.offset = finite("offset", offset, base, self.factor)
        self.increasing = _is_positive("factor", self.factor)
        self.unimodal = base.unimodal

    @quiet
    def forward(self, y: Real) -> Real:
        return self.factor * y + self.offset

    @quiet
    def inverse(self, x: Real) -> Real:
        return (x - self.offset) / self.factor

    def log_density(self, x: Real) -> Real:
        return self.base.log_density(self.inverse(x)) - log(abs(self.factor))

    def log_kernel(self, x: Real) -> Real:
        return self.base.log_kernel(self.inverse(x))

    def logarithm(self) -> Continuous:
        if self.increasing and not np.any(self.offset):
            return Scaled(self.base.logarithm(), 1.0, log(self.factor))
        return super().logarithm()

    def log_mgf(self, t: Real) -> Real:
        return self.base.log_mgf(t * self.factor) + t * self.offset

    def log_dispersion(self, t: Real) -> Real:
        return self.base.log_dispersion(t * self.factor)

    def tilted_mode(self, t: Real) -> Real:
        peak = self.base.tilted_mode(t * self.factor)
        return None if peak is None else self.forward(peak)

    def centre(self) -> Real:
        return self.forward(self.base.centre())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(self.forward(self.base.draw(shape, rng)), -HUGE, HUGE)

    def mean(self) -> Real:
        return self.forward(self.base.mean())

    def mode(self) -> Real:
        return self.forward(self.base.mode())

    @quiet
    def var(self) -> Real:
        return self.per_member(self.factor * self.factor * self.base.var())

    def entropy(self) -> Real:
        return self.per_member(self.base.entropy() + log(abs(self.factor)))


class Exp(Transformed, Positive):
    """X = scale exp(Y), where Y follows `base`: the log-normal and the log-t, for example.

    >>> from conjugate.probability import StudentT
    >>> revenue = Exp(StudentT(5, 0, 1))
    >>> revenue.median(), revenue.mean()
    (1.0, inf)
    """

    parameters: tuple[str, ...] = ("base", "scale")

    def __init__(self, base: Continuous, scale: Real = 1.0) -> None:
        self.base = _continuous(base)
        self.scale = positive("scale", scale, base)

    @quiet
    def forward(self, y: Real) -> Real:
        return where(abs(y) < 700, self.scale * exp(y), exp(y + log(self.scale)))

    @quiet
    def inverse(self, x: Real) -> Real:
        # Near the scale, x - scale is exact, while x / scale would round the difference away.
        x = clip(x, 0.0, inf)
        rise = (x - self.scale) / self.scale
        near = (rise > -0.5) & (rise < inf)
        return where(near, log1p(clip(rise, -0.5, inf)), log_ratio(x, self.scale))

    @quiet
    def log_density(self, x: Real) -> Real:
        return self.with_ends(self.base.log_density(self.inverse(x)) - log(x), x)

    def logarithm(self) -> Continuous:
        if type(self.scale) is float and self.scale == 1:
            return self.base
        return Scaled(self.base, 1.0, log(self.scale))

    def mode(self) -> Real:
        peak = self.base.tilted_mode(1.0)
        return super().mode() if peak is None else self.per_member(self.forward(peak))

    def centre(self) -> Real:
        return clip(self.forward(self.base.centre()), TINY, HUGE)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(self.forward(self.base.draw(shape, rng)), TINY, HUGE)


class Power(Transformed, Positive):
    """X = Y^exponent, where the positive Y follows `base`: a Lomax gives the Burr distribution.

    >>> from conjugate.probability import Gamma
    >>> round(Power(Gamma(3, 1), 2).mean(), 10)
    12.0
    """

    parameters: tuple[str, ...] = ("base", "exponent")

    def __init__(self, base: Continuous, exponent: Real) -> None:
        if some(_continuous(base).support()[0] < 0):
            raise InvalidPriorError(f"base is {base!r}, but must have no negative values")
        self.base = base
        self.exponent = finite("exponent", exponent, base)
        self.increasing = _is_positive("exponent", self.exponent)

    @quiet
    def forward(self, y: Real) -> Real:
        return plain(np.power(y, self.exponent))

    @quiet
    def inverse(self, x: Real) -> Real:
        return plain(np.power(abs(clip(x, 0.0, inf)), 1 / self.exponent))

    def logarithm(self) -> Continuous:
        return Scaled(self.base.logarithm(), self.exponent)

    @quiet
    def log_density(self, x: Real) -> Real:
        y, log_x = self.inverse(x), log(clip(x, 0.0, inf))
        slope = (1 / self.exponent - 1) * log_x - log(abs(self.exponent))
        value = self.base.log_density(y) + slope
        value = self._beyond_floats(y, value, lambda line: line.log_density(log_x) - log_x)
        return self.with_ends(value, x)

    def log_tail(self, x: Real, upper: bool) -> Real:
        log_x, value = log(clip(x, 0.0, inf)), super().log_tail(x, upper)
        return self._beyond_floats(self.inverse(x), value, lambda line: line.log_tail(log_x, upper))

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        y = self.base.tail_quantile(p, upper == self.increasing)
        return self._beyond_floats(y, self.forward(y), lambda u: exp(u.tail_quantile(p, upper)))

    def _beyond_floats(self, y: Real, value: Real, ask: Callable[[Continuous], Real]) -> Real:
        """Ask the law of log X wherever y has underflowed or overflowed."""
        lost = (y < 1e-300) | (y > 1e300)
        return where(lost, ask(self.logarithm()), value) if some(lost) else value


class Reciprocal(Power):
    """X = 1 / Y, where the positive Y follows `base`.

    >>> from conjugate.probability import Gamma
    >>> round(Reciprocal(Gamma(3, 4)).mean(), 10)
    2.0
    """

    parameters = ("base",)

    def __init__(self, base: Continuous) -> None:
        super().__init__(base, -1.0)

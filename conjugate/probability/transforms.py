"""Monotone functions of a random number."""

from abc import abstractmethod
from collections.abc import Callable
from math import inf
from typing import Any

import attrs
import numpy as np

from conjugate import notation
from conjugate.domains import count, real
from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import HUGE, TINY, Floats, Real, Shape, plain
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import clip, exp, log, log1p, quiet
from conjugate.numerics.special import log_ratio
from conjugate.probability.continuous.base import Continuous, Positive
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.parameters import derived, frozen, parameter, positive, read
from conjugate.probability.univariate import Univariate


class Transformed(Univariate):
    """The distribution of ``_forward(Y)``, where Y follows `base`."""

    base: Univariate

    @property
    def _increasing(self) -> bool:
        return True

    @abstractmethod
    def _forward(self, y: Real) -> Real:
        """x, given y."""

    @abstractmethod
    def _inverse(self, x: Real) -> Real:
        """y, given x."""

    def support(self) -> tuple[Floats, Floats]:
        low, high = (self._per_member(self._forward(end)) for end in self.base.support())
        return (low, high) if self._increasing else (high, low)

    def log_tail(self, x: Real, upper: bool) -> Real:
        return self.base.log_tail(self._inverse(x), upper == self._increasing)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self._forward(self.base.tail_quantile(p, upper == self._increasing))


def _continuous(name: str, base: Any) -> Continuous:
    if not isinstance(base, Continuous):
        raise InvalidPriorError(f"{name} is {base!r}, but must be a continuous distribution")
    return base


def _discrete(name: str, counts: Any) -> Univariate:
    if not isinstance(counts, Discrete):
        raise InvalidPriorError(f"{name} is {counts!r}, but must be a discrete distribution")
    return counts._in_numbers()


def _non_negative(name: str, base: Any) -> Continuous:
    checked = _continuous(name, base)
    if some(checked.support()[0] < 0):
        raise InvalidPriorError(f"{name} is {base!r}, but must have no negative values")
    return checked


def _of_one_sign(name: str, value: Any) -> Real:
    """A transform has to run the same way for the whole batch."""
    value = value if type(value) is float and abs(value) < inf else read(name, real, value)
    if some(value <= 0) and some(value >= 0):
        raise InvalidPriorError(f"{name} is {value!r}, but must be all positive or all negative")
    return value


def _times(factor: Real, term: notation.Math) -> notation.Math:
    if " + " in term.plain or " - " in term.plain:
        term = notation.bracketed(term)
    return notation.fill("#1 × #2", r"#1 \times #2", notation.written(factor), term)


def _plus(offset: Real, term: notation.Math) -> notation.Math:
    """The notation of a shifted variable."""
    if not np.any(offset):
        return term
    if np.all(offset < 0):
        return notation.fill("#1 - #2", "#1 - #2", term, notation.written(-offset))
    return notation.fill("#1 + #2", "#1 + #2", notation.written(offset), term)


class Affine(Transformed):
    """factor Y + offset, for a Y of either kind."""

    factor: Real
    offset: Real

    @property
    def unimodal(self) -> bool:
        return self.base.unimodal

    @property
    def _increasing(self) -> bool:
        return not some(self.factor < 0)

    def _notation_(self) -> notation.Math:
        shown = self.base._notation_()
        if np.any(self.factor != 1):
            shown = _times(self.factor, shown)
        return _plus(self.offset, shown)

    @quiet
    def _forward(self, y: Real) -> Real:
        return self.factor * y + self.offset

    @quiet
    def _inverse(self, x: Real) -> Real:
        return (x - self.offset) / self.factor

    def centre(self) -> Real:
        return self._forward(self.base.centre())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(self._forward(self.base.draw(shape, rng)), -HUGE, HUGE)

    def mean(self) -> Floats:
        return plain(self._forward(self.base.mean()))

    def mode(self) -> Floats:
        return plain(self._forward(self.base.mode()))

    @quiet
    def var(self) -> Floats:
        return self._per_member(self.factor * self.factor * self.base.var())


@frozen
class Scaled(Affine, Continuous):
    """X = factor Y + offset, where Y follows `base`.

    >>> from conjugate.probability import Beta
    >>> Scaled(Beta(1, 3), 100).mean()
    25.0
    """

    base: Continuous = parameter(_continuous)
    factor: Real = parameter(_of_one_sign)
    offset: Real = parameter(real, default=0.0)

    def log_density(self, x: Real) -> Real:
        return self.base.log_density(self._inverse(x)) - log(abs(self.factor))

    def log_kernel(self, x: Real) -> Real:
        return self.base.log_kernel(self._inverse(x))

    def _logarithm(self) -> Continuous:
        if self._increasing and not np.any(self.offset):
            return Scaled(self.base._logarithm(), 1.0, log(self.factor))
        return super()._logarithm()

    def _log_mgf(self, t: Real) -> Real:
        return self.base._log_mgf(t * self.factor) + t * self.offset

    def _tilted_mode(self, t: Real) -> Real:
        peak = self.base._tilted_mode(t * self.factor)
        return None if peak is None else self._forward(peak)

    def entropy(self) -> Floats:
        return self._per_member(self.base.entropy() + log(abs(self.factor)))


@frozen
class Shifted(Affine, Discrete):
    """X + by. Trials up to the first success are the failures before it, shifted by 1.

    Parameters
    ----------
    counts
        The distribution of X.
    by
        A whole number, at least 0.

    Examples
    --------
    >>> from conjugate.probability import NegativeBinomial
    >>> round(Shifted(NegativeBinomial(1, odds=3)).pmf(1), 6)
    0.25
    """

    counts: Discrete = parameter(_discrete)
    by: Real = parameter(count, default=1.0)
    base: Discrete = derived(lambda self: self.counts)
    offset: Real = derived(lambda self: self.by)

    factor = 1.0

    def log_density(self, x: Real) -> Real:
        return self.counts.log_density(x - self.by)

    def _scipy_form(self) -> tuple[Any, ...] | None:
        form = self.counts._scipy_form()
        return form and (*form, self.by)


@frozen
class Exp(Transformed, Positive):
    """X = scale exp(Y), where Y follows `base`: the log-normal and the log-t, for example.

    >>> from conjugate.probability import StudentT
    >>> revenue = Exp(StudentT(5, 0, 1))
    >>> revenue.median(), revenue.mean()
    (1.0, inf)
    """

    base: Continuous = parameter(_continuous)
    scale: Real = parameter(positive, default=1.0)

    def _notation_(self) -> notation.Math:
        if "base" not in self.parameters:  # a subclass with a name of its own
            return super()._notation_()
        shown = notation.fill("exp#1", r"\exp#1", notation.bracketed(self.base._notation_()))
        return shown if np.all(self.scale == 1) else _times(self.scale, shown)

    @quiet
    def _forward(self, y: Real) -> Real:
        return where(abs(y) < 700, self.scale * exp(y), exp(y + log(self.scale)))

    @quiet
    def _inverse(self, x: Real) -> Real:
        # Near the scale, x - scale is exact, while x / scale would round the difference away.
        x = clip(x, 0.0, inf)
        if type(self.scale) is float and self.scale == 1:
            return log(x)
        rise = (x - self.scale) / self.scale
        near = (rise > -0.5) & (rise < inf)
        return where(near, log1p(clip(rise, -0.5, inf)), log_ratio(x, self.scale))

    @quiet
    def log_density(self, x: Real) -> Real:
        return self._with_ends(self.base.log_density(self._inverse(x)) - log(x), x)

    def _logarithm(self) -> Continuous:
        if type(self.scale) is float and self.scale == 1:
            return self.base
        return Scaled(self.base, 1.0, log(self.scale))

    def mode(self) -> Floats:
        peak = self.base._tilted_mode(1.0)
        return super().mode() if peak is None else self._per_member(self._forward(peak))

    def centre(self) -> Real:
        return clip(self._forward(self.base.centre()), TINY, HUGE)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(self._forward(self.base.draw(shape, rng)), TINY, HUGE)


@frozen
class Power(Transformed, Positive):
    """X = Y^exponent, where the positive Y follows `base`: a Lomax gives the Burr distribution.

    >>> from conjugate.probability import Gamma
    >>> round(Power(Gamma(3, 1), 2).mean(), 10)
    12.0
    """

    base: Continuous = parameter(_non_negative)
    exponent: Real = parameter(_of_one_sign)

    @property
    def _increasing(self) -> bool:
        return not some(self.exponent < 0)

    def _notation_(self) -> notation.Math:
        if "base" not in self.parameters:
            return super()._notation_()
        base = notation.bracketed(self.base._notation_())
        if np.all(self.exponent == -1):
            return notation.fill("1 / #1", "1 / #1", base)
        return notation.fill("#1^#2", "#1^{#2}", base, notation.written(self.exponent))

    @quiet
    def _forward(self, y: Real) -> Real:
        return plain(np.power(y, self.exponent))

    @quiet
    def _inverse(self, x: Real) -> Real:
        return plain(np.power(abs(clip(x, 0.0, inf)), 1 / self.exponent))

    def _logarithm(self) -> Continuous:
        return Scaled(self.base._logarithm(), self.exponent)

    @quiet
    def log_density(self, x: Real) -> Real:
        y, log_x = self._inverse(x), log(clip(x, 0.0, inf))
        slope = (1 / self.exponent - 1) * log_x - log(abs(self.exponent))
        value = self.base.log_density(y) + slope
        value = self._beyond_floats(y, value, lambda line: line.log_density(log_x) - log_x)
        return self._with_ends(value, x)

    def log_tail(self, x: Real, upper: bool) -> Real:
        log_x, value = log(clip(x, 0.0, inf)), super().log_tail(x, upper)
        return self._beyond_floats(
            self._inverse(x), value, lambda line: line.log_tail(log_x, upper)
        )

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        y = self.base.tail_quantile(p, upper == self._increasing)
        return self._beyond_floats(y, self._forward(y), lambda u: exp(u.tail_quantile(p, upper)))

    def _beyond_floats(self, y: Real, value: Real, ask: Callable[[Continuous], Real]) -> Real:
        """Ask the distribution of log X wherever y has underflowed or overflowed."""
        lost = (y < 1e-300) | (y > 1e300)
        return where(lost, ask(self._logarithm()), value) if some(lost) else value


@frozen
class Reciprocal(Power):
    """X = 1 / Y, where the positive Y follows `base`.

    >>> from conjugate.probability import Gamma
    >>> round(Reciprocal(Gamma(3, 4)).mean(), 10)
    2.0
    """

    exponent: Real = attrs.field(init=False, default=-1.0)

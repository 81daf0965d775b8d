"""The law of log X or logit X for a distribution that has no formula for it."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_expit, logit

from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.elementwise import exp, identity, log, quiet
from conjugate.probability.univariate import Continuous


class Line(Continuous):
    """A distribution on the whole real line."""

    def support(self) -> tuple[Real, Real]:
        return self.per_member(-np.inf), self.per_member(np.inf)

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        return self, identity


class Stretched(Line):
    """The law of u = stretch(X), found through x. It has no density where x rounds to an end."""

    parameters = ("base",)
    stretch: Callable[[Real], Real]
    back: Callable[[Real], Real]

    def __init__(self, base: Continuous) -> None:
        self.base = base

    @abstractmethod
    def log_slope(self, u: Real) -> Real:
        """log dx/du."""

    def support(self) -> tuple[Real, Real]:
        low, high = self.base.support()
        return plain(self.stretch(low)), plain(self.stretch(high))

    @quiet
    def log_density(self, x: Real) -> Real:
        value = self.base.log_density(self.back(x)) + self.log_slope(x)
        return np.where(value < np.inf, value, -np.inf)

    def log_tail(self, x: Real, upper: bool) -> Real:
        return self.base.log_tail(self.back(x), upper)

    def centre(self) -> Real:
        return self.stretch(self.base.centre())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self.stretch(self.base.draw(shape, rng))


class Log(Stretched):
    """The law of log X."""

    stretch, back = staticmethod(log), staticmethod(exp)

    def log_slope(self, u: Real) -> Real:
        return u


class Logit(Stretched):
    """The law of log(X / (1 - X))."""

    stretch, back = staticmethod(logit), staticmethod(expit)

    def log_slope(self, u: Real) -> Real:
        return log_expit(u) + log_expit(-u)

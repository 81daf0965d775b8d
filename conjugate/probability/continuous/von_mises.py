"""Distributions of an angle."""

from abc import abstractmethod
from collections.abc import Callable
from math import inf, pi, tau
from typing import Any, Self

import numpy as np
from scipy.special import i0e, ndtri

from conjugate.domains import non_negative, real
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Floats, Real, Shape
from conjugate.numerics.branches import in_blocks
from conjugate.numerics.elementwise import log_complement, quiet
from conjugate.numerics.fixed_rule import gauss_rule
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.parameters import frozen, parameter, read

_NODES, _WEIGHTS = gauss_rule(40)
_DEPTH = 40.0
"""A tail is integrated until the log density has fallen about this far."""


@frozen
class Circular(Continuous):
    """An angle whose density is symmetric about `direction` and falls away from it.

    The density is periodic. Tails, quantiles and moments are those of the angle taken within pi
    of `direction`. A subclass writes its formulas in h = sin^2((x - direction) / 2), which keeps
    the digits that 1 - cos loses.
    """

    direction: Real = parameter(real)
    concentration: Real = parameter(non_negative)

    unimodal = True
    period = tau

    @property
    def _concentrations(self) -> list[Real]:
        return [getattr(self, name) for name in self.parameters[1:]]

    @staticmethod
    @abstractmethod
    def _log_height(h: Real, *concentrations: Real) -> Real:
        """The log density."""

    @staticmethod
    @abstractmethod
    def _reach(h: Real, *concentrations: Real) -> Real:
        """How much h must grow for the log density to fall by about `_DEPTH`."""

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(self.direction - pi), self._per_member(self.direction + pi)

    def near(self, value: Real) -> Self:
        turns = np.round((self.direction - value) / tau)
        return self._with(direction=self.direction - tau * turns)

    def _turn(self, x: Real) -> tuple[Real, Real]:
        """x - direction, and what rounding dropped from it (Knuth's two-sum)."""
        turn = x - self.direction
        part = turn - x
        return turn, (x - (turn - part)) - (self.direction + part)

    def _checked_log_density(self, x: Any) -> Floats:
        return super()._checked_log_density(read("x", real, x, InvalidDataError))

    @quiet
    def log_density(self, x: Real) -> Real:
        turn, dropped = self._turn(x)
        sine = np.sin(turn / 2) + np.cos(turn / 2) * dropped / 2
        return np.fmax(self._log_height(sine * sine, *self._concentrations), -inf)

    def _rule(self, start: Real, room: Real, *concentrations: Real) -> tuple[Real, Real, Real]:
        """Angles from `start` outward, their weights, and the log density at each."""
        h = np.sin(start / 2) ** 2
        h = h + self._reach(h, *concentrations)
        span = np.where(h < 1, np.maximum(2 * np.arcsin(np.sqrt(h)) - start, 1e-16 * start), room)
        angles = start + np.multiply.outer(_NODES, span)
        heights = self._log_height(np.sin(angles / 2) ** 2, *concentrations)
        return angles, np.multiply.outer(_WEIGHTS, span), heights

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        def log_area(*args: Real) -> Real:
            _, weights, heights = self._rule(*args)
            top = heights.max(axis=0)
            return top + np.log(np.sum(weights * np.exp(heights - top), axis=0))

        (turn, dropped), (low, high) = self._turn(x), self.support()
        room = pi - abs(turn) - np.sign(turn) * dropped + np.sin(pi)  # sin(pi) is pi's own error
        outer = in_blocks(log_area, abs(turn), np.maximum(room, 0), *self._concentrations)
        outer = np.where((x > low) & (x < high), outer, -inf)
        return np.where((turn > 0) == upper, outer, log_complement(outer))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        width = np.exp(-self._log_height(0.0, *self._concentrations)) / np.sqrt(tau)
        turn = np.minimum(-ndtri(p) * width, pi * (1 - 2 * np.maximum(p, 1e-3)))
        return self._search_quantile(p, upper, self.direction + (turn if upper else -turn))

    @quiet
    def _symmetric_average(self, f: Callable[[Real, Real], Real]) -> Floats:
        """The mean of a function of the distance from `direction` and of the log density."""

        def integral(*concentrations: Real) -> Real:
            angles, weights, heights = self._rule(0.0, pi, *concentrations)
            return 2 * np.sum(weights * np.exp(heights) * f(angles, heights), axis=0)

        return self._per_member(in_blocks(integral, *self._concentrations))

    def mean(self) -> Floats:
        return self._per_member(self.direction)

    centre = mode = median = mean

    def var(self) -> Floats:
        return self._symmetric_average(lambda angle, _: angle * angle)

    def entropy(self) -> Floats:
        return self._symmetric_average(lambda _, log_density: -log_density)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        turn = sum(rng.vonmises(0.0, each, shape) for each in self._concentrations)
        return self.direction + (turn - tau * np.round(turn / tau))


@frozen
class VonMises(Circular):
    """The density exp(concentration cos(x - direction)) / (2 pi I0(concentration)).

    Parameters
    ----------
    direction : float or array
        The most likely angle, in radians.
    concentration : float or array
        At least 0, which is uniform on the circle. When large it is nearly 1 / variance.

    Examples
    --------
    >>> VonMises(direction=0, concentration=3).cdf(1)
    0.940433...
    """

    @staticmethod
    def _log_height(h: Real, *concentrations: Real) -> Real:
        (k,) = concentrations
        return -2 * k * h - np.log(tau * i0e(k))

    @staticmethod
    def _reach(h: Real, *concentrations: Real) -> Real:
        return np.divide(_DEPTH / 2, concentrations[0])


@frozen
class VonMisesPredictive(Circular):
    """A VonMises(theta, k) angle whose direction theta is VonMises(direction, k0).

    The density is I0(r) / (2 pi I0(k0) I0(k)), where r = |k0 exp(i direction) + k exp(i x)|,
    k0 is `concentration` and k is `noise_concentration`.

    >>> VonMisesPredictive(0, 1, noise_concentration=2).pdf(0)
    0.2691...
    """

    noise_concentration: Real = parameter(non_negative)

    @staticmethod
    def _log_height(h: Real, *concentrations: Real) -> Real:
        k0, k = concentrations
        r = _resultant(h, k0, k)
        shortfall = 4 * k0 * k * h / np.maximum(r + k0 + k, 1e-300)  # k0 + k - r
        return np.log(i0e(r) / (tau * i0e(k0) * i0e(k))) - shortfall

    @staticmethod
    def _reach(h: Real, *concentrations: Real) -> Real:
        k0, k = concentrations
        r = _resultant(h, k0, k)
        return np.where(r > _DEPTH, _DEPTH * (2 * r - _DEPTH) / (4 * k0 * k), inf)


def _resultant(h: Real, k0: Real, k: Real) -> Real:
    return np.hypot(k0 - k, 2 * np.sqrt(k0 * k * np.maximum(1 - h, 0)))

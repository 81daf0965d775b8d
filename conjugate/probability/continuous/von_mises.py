"""Distributions of an angle."""

from abc import abstractmethod
from collections.abc import Callable
from math import inf, pi, tau
from typing import Any

import numpy as np
from scipy.special import i0e, ndtri

from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Real, Shape
from conjugate.numerics.elementwise import identity, in_blocks, log_complement, quiet
from conjugate.probability.checks import checked, finite, non_negative
from conjugate.probability.continuous.base import Stretched
from conjugate.probability.univariate import Continuous

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
_DEPTH = 40.0
"""A tail is integrated until the log density has fallen about this far."""


class Circular(Continuous):
    """An angle whose density is symmetric about `direction` and falls away from it.

    The density is periodic. Tails, quantiles and moments are those of the angle taken within pi
    of `direction`. A subclass writes its formulas in h = sin^2((x - direction) / 2), which keeps
    the digits that 1 - cos loses.
    """

    unimodal = True
    direction: Real
    concentrations: tuple[Real, ...]

    @staticmethod
    @abstractmethod
    def log_height(h: Real, *concentrations: Real) -> Real:
        """The log density."""

    @staticmethod
    @abstractmethod
    def reach(h: Real, *concentrations: Real) -> Real:
        """How much h must grow for the log density to fall by about `_DEPTH`."""

    def support(self) -> tuple[Real, Real]:
        return self.per_member(self.direction - pi), self.per_member(self.direction + pi)

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        return _OneTurn(self), identity

    def _turn(self, x: Real) -> tuple[Real, Real]:
        """x - direction, and what rounding dropped from it (Knuth's two-sum)."""
        turn = x - self.direction
        part = turn - x
        return turn, (x - (turn - part)) - (self.direction + part)

    def checked_log_density(self, x: Any) -> Real:
        x = checked("x", x, np.isfinite, "a finite angle", InvalidDataError)
        return super().checked_log_density(x)

    @quiet
    def log_density(self, x: Real) -> Real:
        turn, dropped = self._turn(x)
        sine = np.sin(turn / 2) + np.cos(turn / 2) * dropped / 2
        return np.fmax(self.log_height(sine * sine, *self.concentrations), -inf)

    def _rule(self, start: Real, room: Real, *concentrations: Real) -> tuple[Real, Real, Real]:
        """Angles from `start` outward, their weights, and the log density at each."""
        h = np.sin(start / 2) ** 2
        h = h + self.reach(h, *concentrations)
        span = np.where(h < 1, np.maximum(2 * np.arcsin(np.sqrt(h)) - start, 1e-16 * start), room)
        angles = start + np.multiply.outer((_NODES + 1) / 2, span)
        heights = self.log_height(np.sin(angles / 2) ** 2, *concentrations)
        return angles, np.multiply.outer(_WEIGHTS / 2, span), heights

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        def log_area(*args: Real) -> Real:
            _, weights, heights = self._rule(*args)
            top = heights.max(axis=0)
            return top + np.log(np.sum(weights * np.exp(heights - top), axis=0))

        (turn, dropped), (low, high) = self._turn(x), self.support()
        room = pi - abs(turn) - np.sign(turn) * dropped + np.sin(pi)  # sin(pi) is pi's own error
        outer = in_blocks(log_area, abs(turn), np.maximum(room, 0), *self.concentrations)
        outer = np.where((x > low) & (x < high), outer, -inf)
        return np.where((turn > 0) == upper, outer, log_complement(outer))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        width = np.exp(-self.log_height(0.0, *self.concentrations)) / np.sqrt(tau)
        turn = np.minimum(-ndtri(p) * width, pi * (1 - 2 * np.maximum(p, 1e-3)))
        return self.search_quantile(p, upper, self.direction + (turn if upper else -turn))

    @quiet
    def _average(self, f: Callable[[Real, Real], Real]) -> Real:
        """The mean of a function of the distance from `direction` and of the log density."""

        def integral(*concentrations: Real) -> Real:
            angles, weights, heights = self._rule(0.0, pi, *concentrations)
            return 2 * np.sum(weights * np.exp(heights) * f(angles, heights), axis=0)

        return self.per_member(in_blocks(integral, *self.concentrations))

    def mean(self) -> Real:
        return self.per_member(self.direction)

    centre = mode = median = mean

    def var(self) -> Real:
        return self._average(lambda angle, _: angle * angle)

    def entropy(self) -> Real:
        return self._average(lambda _, log_density: -log_density)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        turn = sum(rng.vonmises(0.0, each, shape) for each in self.concentrations)
        return self.direction + (turn - tau * np.round(turn / tau))


class _OneTurn(Stretched):
    """An angle as a number on the line, whose density is zero beyond pi from the direction."""

    stretch = back = staticmethod(identity)

    def log_slope(self, u: Real) -> Real:
        low, high = self.support()
        return np.where((u >= low) & (u <= high), 0.0, -inf)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        return self.base.tail_quantile(p, upper)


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

    parameters = ("direction", "concentration")

    def __init__(self, direction: Real, concentration: Real) -> None:
        self.direction = finite("direction", direction)
        self.concentration = non_negative("concentration", concentration, self.direction)
        self.concentrations = (self.concentration,)

    @staticmethod
    def log_height(h: Real, *concentrations: Real) -> Real:
        (k,) = concentrations
        return -2 * k * h - np.log(tau * i0e(k))

    @staticmethod
    def reach(h: Real, *concentrations: Real) -> Real:
        return np.divide(_DEPTH / 2, concentrations[0])


class VonMisesPredictive(Circular):
    """A VonMises(theta, k) angle whose direction theta is VonMises(direction, k0).

    The density is I0(r) / (2 pi I0(k0) I0(k)), where r = |k0 exp(i direction) + k exp(i x)|,
    k0 is `concentration` and k is `noise_concentration`.

    >>> VonMisesPredictive(0, 1, noise_concentration=2).pdf(0)
    0.2691...
    """

    parameters = ("direction", "concentration", "noise_concentration")

    def __init__(self, direction: Real, concentration: Real, noise_concentration: Real) -> None:
        self.direction = finite("direction", direction)
        self.concentration = non_negative("concentration", concentration, self.direction)
        self.noise_concentration = non_negative(
            "noise_concentration", noise_concentration, self.direction, self.concentration
        )
        self.concentrations = self.concentration, self.noise_concentration

    @staticmethod
    def log_height(h: Real, *concentrations: Real) -> Real:
        k0, k = concentrations
        r = _resultant(h, k0, k)
        shortfall = 4 * k0 * k * h / np.maximum(r + k0 + k, 1e-300)  # k0 + k - r
        return np.log(i0e(r) / (tau * i0e(k0) * i0e(k))) - shortfall

    @staticmethod
    def reach(h: Real, *concentrations: Real) -> Real:
        k0, k = concentrations
        r = _resultant(h, k0, k)
        return np.where(r > _DEPTH, _DEPTH * (2 * r - _DEPTH) / (4 * k0 * k), inf)


def _resultant(h: Real, k0: Real, k: Real) -> Real:
    return np.hypot(k0 - k, 2 * np.sqrt(k0 * k * np.maximum(1 - h, 0)))

"""The gamma distribution, its logarithm and its reciprocal."""

from math import inf
from typing import Any

import numpy as np
from scipy import special

from conjugate.numerics.arrays import HUGE, TINY, Floats, Real, Shape, plain
from conjugate.numerics.branches import patch, where
from conjugate.numerics.elementwise import clip, divide, exp, log, log1p, quiet
from conjugate.numerics.incomplete import FAINT, LARGE, log_gamma_tail
from conjugate.numerics.special import (
    HALF_LOG_2PI,
    digamma_remainder,
    log_gamma,
    log_gamma_kernel,
    log_rising,
    product_difference,
    stirling_remainder,
)
from conjugate.probability.continuous.base import Continuous, Line, Positive
from conjugate.probability.parameters import frozen, parameter, positive
from conjugate.probability.transforms import Scaled

SHARP = 1e8
"""The shape past which one rounding of x, a few sd out, shows in the tenth digit of a density."""


def log_gamma_draws(shape: Real, size: Shape, rng: np.random.Generator) -> Real:
    """The logs of Gamma(shape, 1) draws. At shape 1e-3, half of the draws themselves underflow."""
    return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape


def _by_scipy(shape: Real, p: Real, upper: bool) -> tuple[Real, Real]:
    """scipy's quantile of Gamma(shape, 1), and where it cannot be trusted."""
    inverse = special.gammainccinv if upper else special.gammaincinv
    z = plain(inverse(clip(shape, 0.0, LARGE), p))
    return z, (shape > LARGE) | (z < 1e-300) | (p < FAINT)


def _log_quantile(shape: Real, p: Real, upper: bool) -> Real:
    """The log of that quantile, by a search from the Wilson-Hilferty cube or the power law at 0."""
    normal = -special.ndtri(p) if upper else special.ndtri(p)
    cube = log(shape) + 3 * log1p(normal / (3 * np.sqrt(shape)) - 1 / (9 * shape))
    power_law = ((log1p(-p) if upper else log(p)) + log_gamma(shape + 1)) / shape
    return LogGamma(shape, 1.0)._search_quantile(p, upper, np.fmax(cube, power_law))


@frozen
class LogGamma(Line):
    """The distribution of log X, for X ~ Gamma(shape, rate): exact even where X would underflow."""

    shape: Real = parameter(positive)
    rate: Real = parameter(positive)

    unimodal = True

    def _standard(self, u: Real) -> tuple[Real, Real]:
        log_z = u + log(self.rate)
        return patch(exp(u) * self.rate, abs(u) > 700, exp, log_z), log_z

    @quiet
    def log_density(self, x: Real) -> Real:
        z, log_z = self._standard(x)
        return log_gamma_kernel(self.shape, z, None, log_z)

    def log_kernel(self, x: Real) -> Real:
        d = x - self.centre()
        return self.shape * (d - np.expm1(d))

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        z, log_z = self._standard(x)
        return log_gamma_tail(self.shape, z, upper, None, log_z)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        z, wrong = _by_scipy(self.shape, p, upper)
        return patch(log(z), wrong, _log_quantile, self.shape, p, upper) - log(self.rate)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return log_gamma_draws(self.shape, shape, rng) - log(self.rate)

    def centre(self) -> Real:
        return log(self.shape) - log(self.rate)

    mode = centre

    def _tilted_mode(self, t: Real) -> Real:
        return log(clip(self.shape - t, 0.0, inf)) - log(self.rate)

    def mean(self) -> Floats:
        return plain(self.centre() - digamma_remainder(self.shape))

    def var(self) -> Floats:
        return self._per_member(special.zeta(2, self.shape))

    def entropy(self) -> Floats:
        a = self.shape
        remainders = stirling_remainder(a) + a * digamma_remainder(a)
        return self._per_member(HALF_LOG_2PI - 0.5 * log(a) + remainders)

    @quiet
    def _log_mgf(self, t: Real) -> Real:
        exists = self.shape + t > 0
        return where(exists, log_rising(self.shape, t * exists) - t * log(self.rate), inf)


@frozen
class Gamma(Positive):
    """The density rate^shape x^(shape - 1) exp(-rate x) / Gamma(shape), for x > 0.

    Parameters
    ----------
    shape, rate : float or array
        Both positive. The mean is shape / rate.

    Examples
    --------
    >>> Gamma(shape=3, rate=2).interval(0.9)
    (0.4088457..., 3.1478968...)
    """

    shape: Real = parameter(positive)
    rate: Real = parameter(positive)

    def _logarithm(self) -> Continuous:
        return LogGamma(self.shape, self.rate)

    def _excess(self, x: Real, z: Real) -> Real:
        a = self.shape
        return patch(a - z, a > SHARP, product_difference, a, 1.0, x, self.rate)

    @quiet
    def log_density(self, x: Real) -> Real:
        z, log_x = x * self.rate, log(x)
        kernel = log_gamma_kernel(self.shape, z, self._excess(x, z), log_x + log(self.rate))
        return self._with_ends(kernel - log_x, x)

    def _log_density_at_zero(self) -> Real:
        return where(self.shape == 1, log(self.rate), (1 - self.shape) * inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        x = clip(x, 0.0, inf)
        z = x * self.rate
        return log_gamma_tail(self.shape, z, upper, self._excess(x, z), log(x) + log(self.rate))

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        def in_logs(shape: Real, rate: Real, p: Real) -> Real:
            return exp(_log_quantile(shape, p, upper) - log(rate))

        z, wrong = _by_scipy(self.shape, p, upper)
        return patch(z / self.rate, wrong, in_logs, self.shape, self.rate, p)

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(rng.standard_gamma(self.shape, shape) / self.rate, TINY, HUGE)

    def centre(self) -> Real:
        return clip(self.mean(), TINY, HUGE)

    @quiet
    def mean(self) -> Floats:
        return plain(self.shape / self.rate)

    @quiet
    def var(self) -> Floats:
        return plain(self.shape / self.rate / self.rate)

    def mode(self) -> Floats:
        return plain(clip(self.shape - 1, 0.0, inf) / self.rate)

    @quiet
    def _log_mgf(self, t: Real) -> Real:
        return where(t < self.rate, -self.shape * log1p(-t / self.rate), inf)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "gamma", self.shape, 0, 1 / self.rate


@frozen
class InverseGamma(Positive):
    """1 / X, for X ~ Gamma(shape, rate=scale): the usual belief about a variance.

    Parameters
    ----------
    shape, scale : float or array
        Both positive. The mean is scale / (shape - 1).

    Examples
    --------
    >>> InverseGamma(shape=3, scale=4).mean()
    2.0
    """

    shape: Real = parameter(positive)
    scale: Real = parameter(positive)

    def _logarithm(self) -> Continuous:
        return Scaled(LogGamma(self.shape, self.scale), -1.0)

    def _standard(self, x: Real) -> tuple[Real, Real, Real]:
        def exact_excess(shape: Real, scale: Real, x: Real) -> Real:
            return np.divide(product_difference(shape, x, scale, 1.0), x)

        a, x = self.shape, abs(clip(x, 0.0, inf))
        z = plain(np.divide(self.scale, x))
        excess = patch(a - z, (a > SHARP) & (z > 0.5 * a), exact_excess, a, self.scale, x)
        return z, excess, log(self.scale) - log(x)

    @quiet
    def log_density(self, x: Real) -> Real:
        return self._with_ends(log_gamma_kernel(self.shape, *self._standard(x)) - log(x), x)

    def _log_density_at_zero(self) -> Real:
        return -inf

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        z, excess, log_z = self._standard(x)
        return log_gamma_tail(self.shape, z, not upper, excess, log_z)

    def mean(self) -> Floats:
        return plain(divide(self.scale, clip(self.shape - 1, 0.0, inf)))

    @quiet
    def var(self) -> Floats:
        return plain(np.square(self.mean()) / clip(self.shape - 2, 0.0, inf))

    def mode(self) -> Floats:
        return plain(self.scale / (self.shape + 1))

    def _scipy_form(self) -> tuple[Any, ...]:
        return "invgamma", self.shape, 0, self.scale

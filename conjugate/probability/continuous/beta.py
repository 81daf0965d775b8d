"""The beta distribution, and those of its odds and its log odds."""

import math
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
from scipy import special

from conjugate.numerics.arrays import TINY, Floats, Real, Shape, plain
from conjugate.numerics.beta_quantile import checked_quantile, first_guess, logit_quantile
from conjugate.numerics.branches import in_blocks, patch, some, where
from conjugate.numerics.elementwise import clip, divide, exp, log, log1p, quiet
from conjugate.numerics.incomplete import log_beta_tail
from conjugate.numerics.special import MODEST, log_beta_kernel, log_ratio, product_difference
from conjugate.probability.continuous.base import Continuous, Line, Positive
from conjugate.probability.continuous.gamma import SHARP, LogGamma, log_gamma_draws
from conjugate.probability.highest_density import balance_tails, cut_tails
from conjugate.probability.parameters import broadcast, frozen, parameter, positive, probabilities
from conjugate.probability.transforms import Scaled

BELOW_ONE = 1 - 2.0**-53
FEW = 100
"""So many quantiles, one at a time, take less than the fixed cost of the route for arrays."""


@frozen
class Beta(Continuous):
    """The density x^(alpha - 1) (1 - x)^(beta - 1) / B(alpha, beta), for 0 < x < 1.

    Parameters
    ----------
    alpha, beta : float or array
        Both positive. The mean is alpha / (alpha + beta).

    Examples
    --------
    >>> Beta(9, 31).interval(0.95)
    (0.11133694110..., 0.36464424069...)
    """

    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)

    @property
    def unimodal(self) -> bool:
        return not some((self.alpha < 1) & (self.beta < 1))

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(0.0), self._per_member(1.0)

    def unbounded(self) -> tuple[Continuous, Callable[[Real], Real]]:
        return LogitBeta(self.alpha, self.beta), special.expit

    def _excess(self, x: Real) -> Real:
        def exactly(a: Real, b: Real, x: Real) -> Real:
            y = 1 - x
            return product_difference(a, y, b, x) + a * (1 - y - x)

        a, b = self.alpha, self.beta
        return patch(a * (1 - x) - b * x, (a > SHARP) & (b > SHARP), exactly, a, b, x)

    def log_density(self, x: Real) -> Real:
        a, b = self.alpha, self.beta
        if type(a) is type(b) is type(x) is float and a + b < MODEST:
            if 0 < x < 1:
                log_area = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
                return (a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - log_area
            if a > 1 and b > 1:
                return -inf
        return self._careful_log_density(x)

    @quiet
    def _careful_log_density(self, x: Real) -> Real:
        def at_ends(a: Real, b: Real, x: Real) -> Real:
            near, far = where(x == 0, a, b), where(x == 0, b, a)
            return where((x == 0) | (x == 1), where(near == 1, log(far), (1 - near) * inf), -inf)

        a, b, log_x, log_y = self.alpha, self.beta, log(x), log1p(-x)
        kernel = log_beta_kernel(a, b, x, 1 - x, self._excess(x), log_x, log_y)
        return patch(kernel - log_x - log_y, (x <= 0) | (x >= 1), at_ends, a, b, x)

    def log_tail(self, x: Real, upper: bool) -> Real:
        x = clip(x, 0.0, 1.0)
        logs = log(x), log1p(-x)
        return log_beta_tail(self.alpha, self.beta, x, 1 - x, upper, self._excess(x), *logs)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        a, b = self.alpha, self.beta
        if type(a) is type(b) is type(p) is float:
            if (x := _lone_quantile(upper, a, b, p)) > 0:
                return x
        elif (few := np.broadcast(a, b, p)).size <= FEW:
            each = np.array([_lone_quantile(upper, *map(float, it)) for it in few])
            if (each > 0).all():
                return each.reshape(few.shape)
        u = LogitBeta(a, b).tail_quantile(p, upper)
        return patch(special.expit(u), u < -700, exp, u)  # expit gives up on subnormals

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return clip(rng.beta(self.alpha, self.beta, shape), TINY, BELOW_ONE)

    def centre(self) -> Real:
        return clip(self.mean(), TINY, BELOW_ONE)

    def mean(self) -> Floats:
        return plain(self.alpha / (self.alpha + self.beta))

    def var(self) -> Floats:
        total = self.alpha + self.beta
        return plain(self.alpha / total * (self.beta / total) / (total + 1))

    @quiet
    def mode(self) -> Floats:
        """The peak; else the end where the density rises faster, 0 on a tie; 1/2 if it is flat."""
        a, b = self.alpha, self.beta
        end = where((a == 1) & (b == 1), 0.5, where(a > b, 1.0, 0.0))
        return plain(where((a > 1) & (b > 1), np.divide(a - 1, (a - 1) + (b - 1)), end))

    def hdi(self, mass: Any = 0.95) -> list[tuple[Floats, Floats]]:
        a, b, mass = self.alpha, self.beta, probabilities("mass", mass)
        if some((a >= 1) | (b >= 1) | (mass == 0) | (mass == 1)):
            return super().hdi(mass)

        def depth(u: Real) -> Real:  # minus the log density, at the logit u
            return (1 - a) * special.log_expit(u) + (1 - b) * special.log_expit(-u)

        # A U shape: the region is the two tails. They are cut in logits, as x may round to 0 or 1.
        line, zeros = LogitBeta(a, b), np.zeros(broadcast("mass", np.shape(mass), self.batch_shape))
        left, right = map(special.expit, cut_tails(line, mass, balance_tails(line, mass, depth)))
        return [(plain(zeros), plain(left)), (plain(right), plain(zeros + 1))]

    def entropy(self) -> Floats:
        a, b, psi = self.alpha, self.beta, special.digamma
        return plain(LogitBeta(a, b).entropy() + psi(a) + psi(b) - 2 * psi(a + b))

    def _scipy_form(self) -> tuple[Any, ...]:
        return "beta", self.alpha, self.beta


def _lone_quantile(upper: bool, a: float, b: float, p: float) -> float:
    """NaN unless scipy's is confirmed, and keeps its digits when taken from 1."""
    if not upper:
        return checked_quantile(a, b, p)
    x = 1 - checked_quantile(b, a, p)
    return x if x > 1e-5 else np.nan


@frozen
class BetaPrime(Positive):
    """The distribution of scale X / (1 - X), for X ~ Beta(alpha, beta): the compound gamma.

    It is a Gamma(alpha, theta) variable whose rate theta is Gamma(beta, scale).

    Parameters
    ----------
    alpha, beta, scale : float or array
        All positive. The mean is scale alpha / (beta - 1).

    Examples
    --------
    >>> BetaPrime(2, 5, scale=6).mean()
    3.0
    """

    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)
    scale: Real = parameter(positive, default=1.0)

    def _logarithm(self) -> Continuous:
        return Scaled(LogitBeta(self.alpha, self.beta), 1.0, log(self.scale))

    def _split(self, x: Real) -> tuple[Real, ...]:
        def exactly(a: Real, b: Real, scale: Real, x: Real) -> Real:
            return product_difference(a, scale, b, x) / (x + scale)

        a, b, scale, x = self.alpha, self.beta, self.scale, clip(x, 0.0, inf)
        share, rest, *logs = split_odds(x / scale, log(x) - log(scale))
        sharp = (a > SHARP) & (b > SHARP) & (x < 1e280) & (scale < 1e280)
        return share, rest, patch(a * rest - b * share, sharp, exactly, a, b, scale, x), *logs

    @quiet
    def log_density(self, x: Real) -> Real:
        return self._with_ends(log_beta_kernel(self.alpha, self.beta, *self._split(x)) - log(x), x)

    def _log_density_at_zero(self) -> Real:
        return where(self.alpha == 1, log_ratio(self.beta, self.scale), (1 - self.alpha) * inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        share, rest, *extras = self._split(x)
        return log_beta_tail(self.alpha, self.beta, share, rest, upper, *extras)

    def mean(self) -> Floats:
        return plain(divide(self.scale * self.alpha, clip(self.beta - 1, 0.0, inf)))

    @quiet
    def var(self) -> Floats:
        a, b = self.alpha, self.beta
        spread = np.divide(a + (b - 1), a * (b - 2))
        return plain(where(b > 2, np.square(self.mean()) * spread, self._per_member(inf)))

    def mode(self) -> Floats:
        return plain(self.scale * clip(self.alpha - 1, 0.0, inf) / (self.beta + 1))

    def _log_mgf(self, t: Real) -> Real:
        return self._per_member(inf) if np.all(t > 0) else super()._log_mgf(t)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "betaprime", self.alpha, self.beta, 0, self.scale


def split_odds(odds: Real, log_odds: Real) -> tuple[Real, Real, Real, Real]:
    """x, 1 - x and their logs, each to full precision, from x / (1 - x) and its log."""
    large = odds > 1
    small_odds = where(large, 1 / clip(odds, 1.0, inf), odds)
    major, log_major = 1 / (1 + small_odds), -log1p(small_odds)
    minor, log_minor = small_odds * major, log_major - abs(log_odds)
    x, y = where(large, major, minor), where(large, minor, major)
    return x, y, where(large, log_major, log_minor), where(large, log_minor, log_major)


@frozen
class LogitBeta(Line):
    """log(X / (1 - X)), for X ~ Beta(alpha, beta): exact where X rounds to 0 or 1."""

    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)

    unimodal = True

    @quiet
    def log_density(self, x: Real) -> Real:
        x, y, *logs = split_odds(exp(x), x)
        return log_beta_kernel(self.alpha, self.beta, x, y, None, *logs)

    def log_kernel(self, x: Real) -> Real:
        n, d = self.alpha + self.beta, x - self.centre()
        p, q = self.alpha / n, self.beta / n
        return -n * np.log1p(q * np.expm1(-p * d) + p * np.expm1(q * d))

    def log_tail(self, x: Real, upper: bool) -> Real:
        x, y, *logs = split_odds(exp(x), x)
        return log_beta_tail(self.alpha, self.beta, x, y, upper, None, *logs)

    @quiet
    def tail_quantile(self, p: Real, upper: bool) -> Real:
        def search(a: Real, b: Real, p: Real) -> Real:
            return LogitBeta(a, b)._search_quantile(p, False, first_guess(a, b, p))

        a, b, sign = (self.beta, self.alpha, -1) if upper else (self.alpha, self.beta, 1)
        if type(a) is type(b) is type(p) is float and (x := checked_quantile(a, b, p)) < 0.9999:
            return sign * log(x / (1 - x))
        u = in_blocks(logit_quantile, a, b, p)
        return sign * patch(u, u != u, search, a, b, p)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return log_gamma_draws(self.alpha, shape, rng) - log_gamma_draws(self.beta, shape, rng)

    def centre(self) -> Real:
        return log_ratio(self.alpha, self.beta)

    mode = centre

    def _tilted_mode(self, t: Real) -> Real:
        return log(clip(self.alpha - t, 0.0, inf)) - log(clip(self.beta + t, 0.0, inf))

    # It is the difference of the logs of two independent gamma variables.

    def mean(self) -> Floats:
        return plain(special.digamma(self.alpha) - special.digamma(self.beta))

    def var(self) -> Floats:
        return LogGamma(self.alpha, 1.0).var() + LogGamma(self.beta, 1.0).var()

    def _log_mgf(self, t: Real) -> Real:
        return LogGamma(self.alpha, 1.0)._log_mgf(t) + LogGamma(self.beta, 1.0)._log_mgf(-t)

    def entropy(self) -> Floats:
        shapes = self.alpha, self.beta, self.alpha + self.beta
        first, second, total = (LogGamma(shape, 1.0).entropy() for shape in shapes)
        return first + second - total

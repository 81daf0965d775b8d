"""The log odds of a beta variable."""

from math import inf

import numpy as np
from scipy import special

from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.beta_quantile import checked_quantile, first_guess, logit_quantile
from conjugate.numerics.elementwise import clip, exp, in_blocks, log, log1p, patch, quiet, where
from conjugate.numerics.incomplete import log_beta_tail
from conjugate.numerics.special import log_beta_kernel, log_ratio
from conjugate.probability.continuous.base import Line
from conjugate.probability.continuous.gamma import LogGamma, log_gamma_draws
from conjugate.probability.parameters import frozen, parameter, positive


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
            return LogitBeta(a, b).search_quantile(p, False, first_guess(a, b, p))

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

    def log_mgf(self, t: Real) -> Real:
        return LogGamma(self.alpha, 1.0).log_mgf(t) + LogGamma(self.beta, 1.0).log_mgf(-t)

    def entropy(self) -> Floats:
        shapes = self.alpha, self.beta, self.alpha + self.beta
        first, second, total = (LogGamma(shape, 1.0).entropy() for shape in shapes)
        return first + second - total

"""Counts of successes or failures when the chance of success has a Beta distribution."""

from math import inf
from typing import Any

import numpy as np
from scipy.special import expit

from conjugate.domains import count
from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.elementwise import log, log_complement, quiet, some, where
from conjugate.numerics.special import log_gamma, log_ratio, log_rising_by_count
from conjugate.probability.continuous.gamma import log_gamma_draws
from conjugate.probability.discrete.beta_binomial_tails import log_race, log_split
from conjugate.probability.discrete.counts import (
    SMALL,
    Counts,
    binomial_draws,
    log_choose,
    poisson_draws,
)
from conjugate.probability.parameters import frozen, parameter, positive


def _log_sequence(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    """log[B(a + hits, b + misses) / B(a, b)], the chance of one sequence, for small counts."""
    both = log_rising_by_count(a, hits) + log_rising_by_count(b, misses)
    return both - log_rising_by_count(a + b, hits + misses)


@frozen
class BetaBinomial(Counts):
    """Binomial(trials, p) with p ~ Beta(alpha, beta).

    P(k) = C(trials, k) B(alpha + k, beta + trials - k) / B(alpha, beta).

    Parameters
    ----------
    trials
        A whole number, at least 0.
    alpha, beta
        The positive shapes of p's distribution.

    Examples
    --------
    >>> round(BetaBinomial(100, alpha=9, beta=31).sf(29), 10)
    0.1806179057
    """

    trials: Real = parameter(count)
    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)

    @property
    def unimodal(self) -> bool:
        return not some((self.alpha < 1) & (self.beta < 1))

    def _highest(self) -> Real:
        return self.trials

    def _log_mass(self, k: Real) -> Real:
        n, a, b = self.trials, self.alpha, self.beta
        if type(n) is float and n == 1:
            return log(where(k == 1, a, b) / (a + b))
        if some(n >= SMALL):
            return log_split(k, n - k, a, b)
        return log_choose(n, k) + _log_sequence(k, n - k, a, b)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        misses = np.maximum(self.trials - k, 1.0)
        log_sf, log_cdf = log_race(k + 1, misses, self.alpha, self.beta)
        return log_sf if upper else log_cdf

    def mean(self) -> Floats:
        return self.trials * (self.alpha / (self.alpha + self.beta))

    def var(self) -> Floats:
        total = self.alpha + self.beta
        return self.mean() * (self.beta / total) * ((total + self.trials) / (total + 1))

    @quiet
    def mode(self) -> Floats:
        n, a, b = self.trials, self.alpha, self.beta
        inner = np.minimum(np.floor((n + 1) * np.divide(a - 1, a + b - 2)), n)
        return plain(np.where((a > 1) & (b > 1), inner, np.where(a > b, n, 0.0)))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        log_odds = log_gamma_draws(self.alpha, shape, rng) - log_gamma_draws(self.beta, shape, rng)
        return binomial_draws(self.trials, expit(log_odds), shape, rng)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "betabinom", np.asarray(self.trials, dtype=np.int64), self.alpha, self.beta


@frozen
class BetaNegativeBinomial(Counts):
    """Failures before the last of r successes, each with chance p ~ Beta(alpha, beta).

    P(k) = C(k + r - 1, k) B(alpha + r, beta + k) / B(alpha, beta).

    Parameters
    ----------
    successes
        r, which is positive and need not be whole.
    alpha, beta
        The positive shapes of p's distribution. Moments of order alpha and above are infinite.

    Examples
    --------
    >>> waiting = BetaNegativeBinomial(1, alpha=1, beta=1)
    >>> round(waiting.pmf(0), 6), waiting.mean()
    (0.5, inf)
    """

    successes: Real = parameter(positive)
    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)

    def _log_mass(self, k: Real) -> Real:
        r, a, b = self.successes, self.alpha, self.beta
        if some(k + r >= SMALL):
            return log_split(r, k, a, b) + log_ratio(r, r + k)  # the last trial is a success
        return log_rising_by_count(r, k) - log_gamma(k + 1) + _log_sequence(r, k, a, b)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        near = np.minimum(k + 1, 1e100)  # beyond, the upper tail is a power of k to the last digit
        log_cdf, log_sf = log_race(self.successes, near, self.alpha, self.beta)
        log_sf = log_sf - self.alpha * np.log((k + 1) / near)
        return log_sf if upper else np.where(k < 1e100, log_cdf, log_complement(log_sf))

    @quiet
    def mean(self) -> Floats:
        return plain(self.successes * self.beta / np.maximum(self.alpha - 1, 0))

    @quiet
    def var(self) -> Floats:
        r, a, b = self.successes, self.alpha, self.beta
        spread = np.divide((a - 1 + r) * (a - 1 + b), (a - 1) * (a - 2))
        return plain(where(a > 2, self.mean() * spread, inf))

    def mode(self) -> Floats:
        r, a, b = self.successes, self.alpha, self.beta
        return plain(np.floor(np.maximum(r - 1, 0) * np.maximum(b - 1, 0) / (a + 1)))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        r, a, b = (log_gamma_draws(getattr(self, name), shape, rng) for name in self.parameters)
        return poisson_draws(np.exp(r + b - a), shape, rng)

    def _scipy_form(self) -> tuple[Any, ...] | None:
        if np.any(self.successes % 1):  # scipy takes whole successes only
            return None
        return "betanbinom", np.asarray(self.successes, dtype=np.int64), self.alpha, self.beta

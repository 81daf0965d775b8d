"""Counts of successes or failures when the chance of success has a Beta distribution."""

import math
from math import inf, lgamma
from typing import Any

import numpy as np
from scipy.special import expit

from conjugate.domains import count
from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.branches import patch, some, where
from conjugate.numerics.elementwise import log, log_complement, quiet
from conjugate.numerics.quadrature import log_integral
from conjugate.numerics.special import (
    log_beta_kernel,
    log_gamma,
    log_ratio,
    log_rising_by_count,
    product_difference,
)
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.continuous.gamma import log_gamma_draws
from conjugate.probability.discrete.counts import (
    SMALL,
    Counts,
    binomial_draws,
    log_binomial,
    log_choose,
    log_shares,
    poisson_draws,
)
from conjugate.probability.parameters import frozen, parameter, positive

MAX_TERMS = 500
"""A longer sum costs more than the integral that equals it."""


def _log_sequence(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    """log[B(a + hits, b + misses) / B(a, b)], the chance of one sequence, for small counts."""
    if type(hits) is type(misses) is type(a) is type(b) is float and a + b < 1e4:
        after = lgamma(a + hits) + lgamma(b + misses) - lgamma(a + b + hits + misses)
        return after - (lgamma(a) + lgamma(b) - lgamma(a + b))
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
            return _log_split(k, n - k, a, b)
        return log_choose(n, k) + _log_sequence(k, n - k, a, b)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        misses = np.maximum(self.trials - k, 1.0)
        log_sf, log_cdf = _log_first_to_finish(k + 1, misses, self.alpha, self.beta)
        return log_sf if upper else log_cdf

    def mean(self) -> Floats:
        return plain(self.trials * (self.alpha / (self.alpha + self.beta)))

    def var(self) -> Floats:
        total = self.alpha + self.beta
        return plain(self.mean() * (self.beta / total) * ((total + self.trials) / (total + 1)))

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
            return _log_split(r, k, a, b) + log_ratio(r, r + k)  # the last trial is a success
        return log_rising_by_count(r, k) - log_gamma(k + 1) + _log_sequence(r, k, a, b)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        near = np.minimum(k + 1, 1e100)  # beyond, the upper tail is a power of k to the last digit
        log_cdf, log_sf = _log_first_to_finish(self.successes, near, self.alpha, self.beta)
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


def _log_split(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    """log P(so many hits and misses, in any order).

    It is likelihood x prior / posterior at the posterior mean, where each is well conditioned.
    """
    total = a + b + hits + misses
    p, q = (a + hits) / total, (b + misses) / total
    shrink = where(total > 1e150, 2.0**-500, 1.0)  # exact, and keeps the products finite
    excess = product_difference(hits * shrink, b, misses * shrink, a) / (total * shrink)
    logs = log_shares(p, q)
    prior = log_beta_kernel(a, b, p, q, -excess, *logs)
    posterior = log_beta_kernel(a + hits, b + misses, p, q, 0.0, *logs)
    return log_binomial(hits, misses, p, q, excess) + prior - posterior


def _log_first_to_finish(hits: Real, misses: Real, a: Real, b: Real) -> tuple[Real, Real]:
    """log P(`hits` hits come before `misses` misses), and log P(they do not).

    The cheaper side is computed, and the other is its complement unless that would lose digits.
    """
    cost, mirrored_cost = _terms(hits), _terms(misses)
    mirror = np.where(cost == mirrored_cost, hits / misses > a / b, mirrored_cost < cost)
    pairs = (hits, misses), (misses, hits), (a, b), (b, a)
    h, m, a, b = (plain(np.where(mirror, other, own)) for own, other in pairs)
    first = _log_misses_win(h, m, a, b)
    nearly_sure = np.asarray(first > math.log(0.99))
    second = patch(log_complement(first), nearly_sure, _log_misses_win, m, h, b, a)
    first = np.where(nearly_sure, log_complement(second), first)
    return np.where(mirror, first, second), np.where(mirror, second, first)


def _terms(count: Real) -> Real:
    return np.where((count <= MAX_TERMS) & (count % 1 == 0), count, np.inf)


def _log_misses_win(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    short = _terms(hits) < np.inf
    summed = patch(0.0, short, _sum, hits, misses, a, b)
    return np.minimum(patch(summed, ~short, _integral, hits, misses, a, b), 0.0)


def _sum(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    """The sum over j < hits of P(j hits before the last miss), each term from the one before."""
    j = np.arange(np.max(hits) - 1)[:, None]
    ratios = (misses + j) / (a + b + misses + j) * ((a + j) / (j + 1))
    terms = np.cumsum(np.where(j < hits - 1, np.log(ratios), -np.inf), axis=0)
    top = terms.max(axis=0, initial=0.0)
    total = top + np.log(np.exp(-top) + np.exp(terms - top).sum(axis=0))
    return np.squeeze(_log_split(0.0, misses, a, b) + total)


def _integral(hits: Real, misses: Real, a: Real, b: Real) -> Real:
    """P(Beta(a, b) < Beta(hits, misses)): the narrower density against the other's tail."""
    swap = _logit_spread(a, b) < _logit_spread(hits, misses)
    pairs = (hits, b), (misses, a), (a, misses), (b, hits)
    h, m, a, b = (plain(np.where(swap, other, own)) for own, other in pairs)
    narrow, wide = Beta(h, m).unbounded()[0], Beta(a, b).unbounded()[0]
    # The integrand is log-concave, so its one peak is found from any edges.
    edges = np.log(h) - np.log(m) + np.multiply.outer([-9, -3, 0, 3, 9], _logit_spread(h, m))
    return log_integral(lambda u: narrow.log_density(u) + wide.log_tail(u, False), edges)


def _logit_spread(a: Real, b: Real) -> Real:
    return np.sqrt(1 / a + 1 / b) + 1 / a + 1 / b

"""Trials whose chance of a hit is Beta(a, b): how they split, and which count is reached first."""

import math

import numpy as np

from conjugate.numerics.arrays import Real, plain
from conjugate.numerics.elementwise import log_complement, patch, where
from conjugate.numerics.quadrature import log_integral
from conjugate.numerics.special import log_beta_kernel, product_difference
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.discrete.counts import log_binomial, log_shares

MAX_TERMS = 500
"""A longer sum costs more than the integral that equals it."""


def log_split(hits: Real, misses: Real, a: Real, b: Real) -> Real:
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


def log_race(hits: Real, misses: Real, a: Real, b: Real) -> tuple[Real, Real]:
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
    return np.squeeze(log_split(0.0, misses, a, b) + total)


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

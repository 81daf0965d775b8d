"""Counts of failures, or of trials, while waiting for successes."""

from math import inf
from typing import Any

import numpy as np

from conjugate.domains import non_negative
from conjugate.numerics.arrays import Floats, Real, Shape, plain
from conjugate.numerics.branches import patch, where
from conjugate.numerics.elementwise import log, log1p, quiet
from conjugate.numerics.incomplete import log_beta_tail
from conjugate.numerics.special import log_gamma, log_ratio, log_rising_by_count, product_difference
from conjugate.probability.discrete.counts import SMALL, Counts, log_binomial, poisson_draws
from conjugate.probability.parameters import frozen, parameter, positive


@frozen
class NegativeBinomial(Counts):
    """Failures before the last of r successes: P(k) = C(k + r - 1, k) p^r (1 - p)^k.

    Parameters
    ----------
    successes
        r, which is positive and need not be whole.
    odds
        (1 - p) / p, the odds on failure. Unlike p, they keep their digits at both extremes.

    Examples
    --------
    >>> NegativeBinomial(successes=2, odds=10).var()
    220.0
    """

    successes: Real = parameter(positive)
    odds: Real = parameter(non_negative)

    def _log_mass(self, k: Real) -> Real:
        r, odds = self.successes, self.odds
        powers = where(k > 0, k * log(odds), 0.0) - (k + r) * log1p(odds)
        textbook = log_rising_by_count(r, where(k < SMALL, k, 0.0)) - log_gamma(k + 1) + powers
        return patch(textbook, k >= SMALL, _saddle_point, k, r, odds)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        odds = self.odds
        return log_beta_tail(self.successes, k + 1, 1 / (1 + odds), odds / (1 + odds), upper)

    @quiet
    def mean(self) -> Floats:
        return plain(self.successes * self.odds)

    @quiet
    def var(self) -> Floats:
        return plain(self.successes * self.odds * (1 + self.odds))

    def mode(self) -> Floats:
        return plain(np.floor(np.maximum(self.successes - 1, 0) * self.odds))

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return poisson_draws(rng.standard_gamma(self.successes, shape) * self.odds, shape, rng)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "nbinom", self.successes, 1 / (1 + self.odds)


def _saddle_point(k: Real, r: Real, odds: Real) -> Real:
    """Of the orders of r successes and k failures, a share r / (r + k) end in a success."""
    p, q = 1 / (1 + odds), odds / (1 + odds)
    excess = patch(product_difference(r, odds, k, 1.0) * p, r * odds == inf, np.multiply, r, q)
    return log_binomial(r, k, p, q, excess) + log_ratio(r, r + k)

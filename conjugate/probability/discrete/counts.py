"""What distributions of counts share, and the binomial and the Poisson."""

from abc import abstractmethod
from math import inf, lgamma
from typing import Any

import numpy as np
from scipy.special import gammaln, ndtri

from conjugate.domains import count, non_negative, probability
from conjugate.numerics.arrays import HUGE, Floats, Real, Shape, plain
from conjugate.numerics.branches import branch, patch, some, where
from conjugate.numerics.elementwise import log, log1p, quiet
from conjugate.numerics.incomplete import log_beta_tail, log_gamma_tail
from conjugate.numerics.special import (
    log_beta_kernel,
    log_gamma,
    log_gamma_kernel,
    product_difference,
)
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.parameters import frozen, parameter

SMALL = 1e4
"""For counts below this, the textbook formulas are good to 1e-10. Above, Loader's form is."""


def log_binomial(hits: Real, misses: Real, p: Real, q: Real, excess: Real) -> Real:
    """log[C(hits + misses, hits) p^hits q^misses], given q = 1 - p and hits q - misses p."""
    return branch((hits > 0) & (misses > 0), _mixed, _unanimous, hits, misses, p, q, excess)


def _mixed(hits: Real, misses: Real, p: Real, q: Real, excess: Real) -> Real:
    kernel = log_beta_kernel(hits, misses, p, q, excess, *log_shares(p, q))
    return kernel + log(1 / hits + 1 / misses)


def _unanimous(hits: Real, misses: Real, p: Real, q: Real, excess: Real) -> Real:
    n = hits + misses
    return where(n > 0, n * where(hits > 0, *log_shares(p, q)), 0.0)


def log_shares(p: Real, q: Real) -> tuple[Real, Real]:
    """log p and log q, where p + q = 1 and the larger may have rounded to 1."""
    return where(q < 0.5, log1p(-q), log(p)), where(p < 0.5, log1p(-p), log(q))


def poisson_draws(mean: Real, shape: Shape, rng: np.random.Generator) -> Real:
    """Poisson draws as floats. Past 1e13 NumPy's sampler loses digits, and the count is Normal."""
    draws = np.asarray(rng.poisson(np.minimum(mean, 1e13), shape), dtype=float)
    if np.any(mean > 1e13):
        mean = np.minimum(mean, HUGE)
        return np.where(mean > 1e13, np.rint(rng.normal(mean, np.sqrt(mean), shape)), draws)
    return draws


def binomial_draws(trials: Real, p: Real, shape: Shape, rng: np.random.Generator) -> Real:
    """Binomial draws as floats. Past NumPy's integers, the rarer outcome is a rescaled Poisson."""
    draws = rng.binomial(np.minimum(trials, 1e18).astype(np.int64), p, shape)
    if some(trials > 1e18):
        rare = np.minimum(p, 1 - p)
        mean = trials * rare
        count = np.rint(mean + (poisson_draws(mean, shape, rng) - mean) * np.sqrt(1 - rare))
        draws = np.where(trials > 1e18, np.where(p > 0.5, trials - count, count), draws)
    return np.asarray(draws, dtype=float)


class Counts(Discrete):
    """A distribution over 0, 1, 2, ..., whose formulas need hold only inside the support."""

    @property
    def unimodal(self) -> bool:
        return True

    @abstractmethod
    def _log_mass(self, k: Real) -> Real:
        """log P(X = k), for a whole k from 0 to `_highest`."""

    @abstractmethod
    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        """`log_tail` for a whole k >= 0. It is ignored, but must not fail, at `_highest`."""

    def _highest(self) -> Real:
        """The largest count for which the formulas hold."""
        return inf

    def support(self) -> tuple[Floats, Floats]:
        return self._per_member(0.0), self._per_member(self._highest())

    def logpmf(self, x: Any) -> Floats:
        if type(x) in (int, float) and 0 <= x < 1e308:  # the common question needs no more checks
            return plain(self.log_density(float(x)))
        return super().logpmf(x)

    def log_density(self, x: Real) -> Real:
        if type(x) is float and not self.batch_shape:
            return self._log_mass(x) if 0 <= x <= self._highest() and x % 1 == 0 else -inf
        if np.size(x) > 256 and not self.batch_shape and x.min() >= 0:
            top = x.max()  # many small counts are looked up in a table
            if top < x.size // 4 and np.all((k := x.astype(np.intp)) == x):
                return self._masked_log_mass(np.arange(top + 1)).take(k)
        return self._masked_log_mass(x)

    @quiet
    def _masked_log_mass(self, x: Real) -> Real:
        possible = (x >= 0) & (x <= self._highest()) & (np.floor(x) == x) & (x < inf)
        if possible.all():
            return self._log_mass(x)
        return np.where(possible, self._log_mass(np.where(possible, x, 0.0)), -inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        below, above = x < 0, x >= self._highest()
        inner = self._log_inner_tail(plain(where(below | above, 0.0, np.floor(x))), upper)
        return where(below | above, where(below == upper, 0.0, -inf), inner)

    @quiet
    def _guess(self, p: Real, upper: bool) -> Real:
        guess = self.mean() + (-1 if upper else 1) * ndtri(p) * self.std()
        return np.where(np.isfinite(guess), guess, self.centre())

    def centre(self) -> Real:
        return self.mode()


@frozen
class Binomial(Counts):
    """Successes in independent trials: P(k) = C(trials, k) p^k (1 - p)^(trials - k).

    Parameters
    ----------
    trials
        A whole number, at least 0.
    p
        The chance of success, from 0 to 1.

    Examples
    --------
    >>> round(Binomial(4, 0.5).pmf(2), 6)
    0.375
    """

    trials: Real = parameter(count)
    p: Real = parameter(probability)

    def _highest(self) -> Real:
        return self.trials

    def _log_mass(self, k: Real) -> Real:
        n, p = self.trials, self.p
        if some((n >= SMALL) | (p == 0) | (p == 1)):
            return log_binomial(k, n - k, p, 1 - p, product_difference(k, 1.0, n, p))
        return log_choose(n, k) + k * log(p) + (n - k) * log1p(-p)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        misses = plain(np.maximum(self.trials - k, 1.0))
        excess = product_difference(k + 1, 1.0, k + 1 + misses, self.p)
        return log_beta_tail(k + 1, misses, self.p, 1 - self.p, not upper, excess)

    def mean(self) -> Floats:
        return plain(self.trials * self.p)

    def var(self) -> Floats:
        return plain(self.trials * self.p * (1 - self.p))

    def mode(self) -> Floats:
        return plain(np.minimum(np.floor((self.trials + 1) * self.p), self.trials))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return binomial_draws(self.trials, self.p, shape, rng)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "binom", np.asarray(self.trials, dtype=np.int64), self.p


def log_choose(n: Real, k: Real) -> Real:
    """log C(n, k), for small n."""
    of = lgamma if type(n) is type(k) is float else gammaln
    return of(n + 1) - of(k + 1) - of(n - k + 1)


@frozen
class Poisson(Counts):
    """Events at a steady rate: P(k) = mean_count^k exp(-mean_count) / k!.

    Parameters
    ----------
    mean_count
        The expected number of events, at least 0.

    Examples
    --------
    >>> Poisson(3.5).interval(0.9)
    (1.0, 7.0)
    """

    mean_count: Real = parameter(non_negative)

    def _log_mass(self, k: Real) -> Real:
        mean = self.mean_count
        textbook = where(k > 0, k * log(mean), 0.0) - mean - log_gamma(k + 1)
        return patch(textbook, k >= SMALL, lambda k, m: log_gamma_kernel(k, m) - log(k), k, mean)

    def _log_inner_tail(self, k: Real, upper: bool) -> Real:
        return log_gamma_tail(k + 1, self.mean_count, not upper)

    def mean(self) -> Floats:
        return self._per_member(self.mean_count)

    def var(self) -> Floats:
        return self.mean()

    def mode(self) -> Floats:
        return plain(np.floor(self.mean_count))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return poisson_draws(self.mean_count, shape, rng)

    def _scipy_form(self) -> tuple[Any, ...]:
        return "poisson", self.mean_count

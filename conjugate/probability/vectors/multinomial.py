"""Counts of each category in a fixed number of trials."""

from abc import abstractmethod
from typing import Any

import numpy as np

from conjugate import domains
from conjugate.domains import count
from conjugate.errors import TooLargeError
from conjugate.numerics.arrays import Array, Floats, Real, Shape, plain
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.sums import sum_of_others
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.discrete.beta_binomial import BetaBinomial
from conjugate.probability.discrete.counts import Binomial, Poisson
from conjugate.probability.discrete.negative_binomial import NegativeBinomial
from conjugate.probability.distribution import HasMass
from conjugate.probability.parameters import derived, frozen, parameter, per_category, shares
from conjugate.probability.vectors.base import Vector, per_matrix, per_vector
from conjugate.probability.vectors.dirichlet import Dirichlet, covariance_of_one_choice


class _CountsWithTotal(Vector, HasMass):
    """Independent counts, given that they add up to `trials`.

    So P(x) is the product of their masses over the mass of their total. With the total's mean
    set to `trials`, no logarithm among those is large, and nothing cancels.
    """

    discrete = True

    trials: Real
    _shares: Array

    @abstractmethod
    def _independent(self, which: Any) -> Discrete:
        """The independent counts at this index of the last axis."""

    @abstractmethod
    def _total(self) -> Discrete:
        """Their total."""

    @abstractmethod
    def _inflation(self) -> Real:
        """The variance as a multiple of one trial's."""

    @quiet
    def log_density(self, x: Real) -> Real:
        of_parts = np.sum(self._independent(slice(None)).log_density(x), -1)
        found = np.minimum(of_parts - self._total().log_density(self.trials), 0.0)
        return np.where(x.sum(-1) == self.trials, found, -np.inf)

    def _draw_given(self, p: Array, shape: Shape, rng: np.random.Generator) -> Array:
        if np.any(self.trials >= 2**63):
            raise TooLargeError("draws of a multinomial count take at most 9e18 trials")
        return rng.multinomial(np.asarray(self.trials, np.int64), p, shape).astype(float)

    def centre(self) -> Real:
        return self.mode()

    def mean(self) -> Array:
        return per_vector(self.trials) * self._shares

    def var(self) -> Array:
        of_one_trial = self._shares * sum_of_others(self._shares)
        return self._filled(per_vector(self._inflation()) * of_one_trial)

    def cov(self) -> Array:
        return per_matrix(self._inflation()) * covariance_of_one_choice(self._shares)

    def entropy(self) -> Floats:
        """-E log P(X), in nats."""
        of_parts = sum(
            self._element(i)._average(self._independent(i).log_density)
            for i in range(self.event_shape[0])
        )
        return plain(self._total().log_density(self.trials) - of_parts)


@frozen
class Multinomial(_CountsWithTotal):
    """P(x) = trials! times the product of p_i ^ x_i / x_i!, where the x_i add up to trials.

    Parameters
    ----------
    trials
        A whole number, at least 0.
    p
        The probability of each category. They add up to 1.
    labels
        The names of the categories, for `marginal`.

    Examples
    --------
    >>> round(Multinomial(3, [0.5, 0.25, 0.25]).pmf([1, 1, 1]), 6)
    0.1875
    """

    trials: Real = parameter(count)
    p: Real = parameter(shares, axes=1)
    labels: Any = parameter(domains.labels, default=None)
    _shares: Array = derived(lambda self: self.p)
    event_shape: Shape = derived(lambda self: self._shares.shape[-1:])

    def _independent(self, which: Any) -> Poisson:
        return Poisson(self.mean()[..., which])

    def _total(self) -> Poisson:
        return Poisson(self.trials)

    def _inflation(self) -> Real:
        return self.trials

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._draw_given(self.p, shape, rng)

    def _element(self, index: int) -> Binomial:
        return Binomial(self.trials, np.minimum(self.p[..., index], 1.0))

    def mode(self) -> Array:
        return _apportion(self.trials, self.p)

    def _counterpart(self, stats: Any) -> Any:
        return stats.multinomial(int(self.trials), self.p)


@frozen
class DirichletMultinomial(_CountsWithTotal):
    """Multinomial(trials, p) with p ~ Dirichlet(alpha).

    Parameters
    ----------
    trials
        A whole number, at least 0.
    alpha
        A positive number for each category.
    labels
        The names of the categories, for `marginal`.

    Examples
    --------
    >>> round(DirichletMultinomial(3, [1, 1, 1]).pmf([0, 1, 2]), 6)
    0.1
    """

    trials: Real = parameter(count)
    alpha: Real = parameter(per_category, axes=1)
    labels: Any = parameter(domains.labels, default=None)
    _dirichlet: Dirichlet = derived(lambda self: Dirichlet(self.alpha))
    _shares: Array = derived(lambda self: self._dirichlet.mean())
    event_shape: Shape = derived(lambda self: self._shares.shape[-1:])

    def _independent(self, which: Any) -> NegativeBinomial:
        odds = self.trials / self._dirichlet._total
        return NegativeBinomial(
            self.alpha[..., which], per_vector(odds) if isinstance(which, slice) else odds
        )

    def _total(self) -> NegativeBinomial:
        return NegativeBinomial(self._dirichlet._total, self.trials / self._dirichlet._total)

    def _inflation(self) -> Real:
        strength = self._dirichlet._total
        return self.trials * ((strength + self.trials) / (strength + 1))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._draw_given(self._dirichlet.draw(shape, rng), shape, rng)

    def _element(self, index: int) -> BetaBinomial:
        return BetaBinomial(
            self.trials, self.alpha[..., index], self._dirichlet._others[..., index]
        )

    def mode(self) -> Array:
        # One more in category i multiplies P by 1 + (alpha_i - 1) / (x_i + 1).
        return _apportion(self.trials, self._dirichlet.mode())

    def _counterpart(self, stats: Any) -> Any:
        return stats.dirichlet_multinomial(self.alpha, int(self.trials))


def _apportion(trials: Real, p: Array) -> Array:
    """The counts with the largest product of p_i ^ x_i / x_i!, as D'Hondt's method deals seats."""
    counts: Array = np.floor(per_vector(trials) * p)
    for _ in range(p.shape[-1]):
        short = per_vector(trials - counts.sum(-1) > 0)
        if not short.any():
            break
        counts += short & (np.arange(p.shape[-1]) == (p / (counts + 1)).argmax(-1, keepdims=True))
    return counts

"""The Dirichlet distribution of shares that add up to 1."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy

from conjugate import domains
from conjugate.numerics.arrays import TINY, Array, Floats, Real, Shape, plain, require_room
from conjugate.numerics.branches import patch
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.special import log_gamma_kernel, product_difference
from conjugate.numerics.sums import sum_of_others
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.continuous.gamma import Gamma, log_gamma_draws
from conjugate.probability.distribution import HasDensity
from conjugate.probability.parameters import (
    SLACK,
    derived,
    frozen,
    parameter,
    per_category,
    positive,
    read,
)
from conjugate.probability.vectors.base import Vector, per_matrix, per_vector


@frozen
class Dirichlet(Vector, HasDensity):
    """p(x) is proportional to the product of x_i ^ (alpha_i - 1), where the x_i add up to 1.

    Parameters
    ----------
    alpha
        A positive number for each of two or more categories.
    labels
        Their names, for `marginal`.

    Examples
    --------
    >>> Dirichlet([2, 3, 5], labels=["a", "b", "c"]).marginal("b")
    Beta(alpha=3.0, beta=7.0)
    """

    alpha: Real = parameter(per_category, axes=1)
    labels: Any = parameter(domains.labels, default=None)
    event_shape: Shape = derived(lambda self: self.alpha.shape[-1:])

    @cached_property
    @quiet
    def _total(self) -> Real:
        return read("the total of alpha", positive, self.alpha.sum(-1))

    @cached_property
    def _others(self) -> Array:
        return sum_of_others(self.alpha)

    @quiet
    def log_density(self, x: Real) -> Real:
        # Independent Gamma(alpha_i) variables, given that their total is at its mean.
        alpha, total = self.alpha, per_vector(self._total)
        excess = product_difference(alpha, 1.0, total, x)
        terms = log_gamma_kernel(alpha, total * x, excess) - np.log(x)
        terms = patch(terms, total * x < TINY, _log_term_at_the_edge, alpha, total, x)
        found = terms.sum(-1) - log_gamma_kernel(self._total, self._total)
        inside = (x >= 0).all(-1) & (abs(x.sum(-1) - 1) <= SLACK) & ~np.isnan(found)
        return np.where(inside, found, -np.inf)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        log_gammas = log_gamma_draws(self.alpha, shape + self.event_shape, rng)
        return np.maximum(softmax(log_gammas, axis=-1), TINY)

    def _element(self, index: int) -> Beta:
        return Beta(self.alpha[..., index], self._others[..., index])

    def centre(self) -> Real:
        return np.maximum(self.mean(), TINY)

    def mean(self) -> Array:
        return self._filled(self.alpha / per_vector(self._total))

    def var(self) -> Array:
        total = per_vector(self._total)
        return self._filled(self.mean() * (self._others / total) / (total + 1))

    def cov(self) -> Array:
        return covariance_of_one_choice(self.mean()) / per_matrix(self._total + 1)

    def mode(self) -> Array:
        """Where the density is highest. A share whose alpha is at most 1 is 0 there.

        If no alpha is above 1 it is the corner of the largest, or the middle if all are 1.
        """
        excess = np.maximum(self.alpha - 1, 0.0) + (self.alpha == 1).all(-1, keepdims=True)
        corner = np.arange(self.event_shape[0]) == self.alpha.argmax(-1, keepdims=True)
        weights = np.where(excess.any(-1, keepdims=True), excess, corner)
        return self._filled(weights / weights.sum(-1, keepdims=True))

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        # The Gammas are the shares times their total, which is independent of them.
        of_gammas = np.sum(Gamma(self.alpha, 1.0).entropy(), -1) - Gamma(self._total, 1.0).entropy()
        return plain(of_gammas - (self.event_shape[0] - 1) * digamma(self._total))

    def _counterpart(self, stats: Any) -> Any:
        return stats.dirichlet(self.alpha)


def _log_term_at_the_edge(alpha: Real, total: Real, x: Real) -> Real:
    return xlogy(alpha - 1, x) + alpha * np.log(total) - gammaln(alpha)


def covariance_of_one_choice(p: Array) -> Array:
    """diag(p) - pp', the covariance of the one-hot vector of a category."""
    require_room("the covariance matrix", p.size, p.shape[-1])
    own = np.eye(p.shape[-1], dtype=bool)
    return p[..., None] * np.where(own, sum_of_others(p)[..., None], -p[..., None, :])

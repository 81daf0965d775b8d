"""The Dirichlet distribution of shares that add up to 1, and one category chosen by them."""

from typing import Any

import numpy as np
from scipy.special import digamma, entr, gammaln, softmax, xlogy

from conjugate import domains
from conjugate.data.columns import Source, as_array
from conjugate.errors import InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Seed, Shape, plain, require_room
from conjugate.numerics.elementwise import TINY, log, patch, quiet
from conjugate.numerics.special import log_gamma_kernel, product_difference
from conjugate.probability.checks import checked, non_negative, points, positive
from conjugate.probability.continuous.beta import Beta
from conjugate.probability.continuous.gamma import Gamma, log_gamma_draws
from conjugate.probability.univariate import Discrete
from conjugate.probability.vectors.base import HasDensity, Vector, per_matrix, per_vector, vectors

_SLACK = 1e-6
"""How far from 1 the total of some shares may be. It lets float32 through."""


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

    parameters = ("alpha",)

    def __init__(self, alpha: Any, labels: Any = None) -> None:
        self.alpha = categories("alpha", positive("alpha", alpha))
        self.event_shape, self.labels = self.alpha.shape[-1:], names_for(self.alpha, labels)
        self.set_batch_shape(alpha=self.alpha.shape[:-1])
        with np.errstate(over="ignore"):
            self._total = positive("the total of alpha", self.alpha.sum(-1))

    @quiet
    def log_density(self, x: Real) -> Real:
        # Independent Gamma(alpha_i) variables, given that their total is at its mean.
        alpha, total = self.alpha, per_vector(self._total)
        excess = product_difference(alpha, 1.0, total, x)
        terms = log_gamma_kernel(alpha, total * x, excess) - np.log(x)
        terms = patch(terms, total * x < TINY, _log_term_at_the_edge, alpha, total, x)
        found = terms.sum(-1) - log_gamma_kernel(self._total, self._total)
        inside = (x >= 0).all(-1) & (abs(x.sum(-1) - 1) <= _SLACK) & ~np.isnan(found)
        return np.where(inside, found, -np.inf)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        log_gammas = log_gamma_draws(self.alpha, shape + self.event_shape, rng)
        return np.maximum(softmax(log_gammas, axis=-1), TINY)

    def element(self, index: int) -> Beta:
        return Beta(self.alpha[..., index], others(self.alpha)[..., index])

    def centre(self) -> Real:
        return np.maximum(self.mean(), TINY)

    def mean(self) -> Real:
        return self.alpha / per_vector(self._total)

    def var(self) -> Real:
        total = per_vector(self._total)
        return self.mean() * (others(self.alpha) / total) / (total + 1)

    def cov(self) -> Real:
        return covariance_of_one_choice(self.mean()) / per_matrix(self._total + 1)

    def mode(self) -> Real:
        """Where the density is highest. A share whose alpha is at most 1 is 0 there.

        If no alpha is above 1 it is the corner of the largest, or the middle if all are 1.
        """
        excess = np.maximum(self.alpha - 1, 0.0) + (self.alpha == 1).all(-1, keepdims=True)
        corner = np.arange(self.event_shape[0]) == self.alpha.argmax(-1, keepdims=True)
        weights = np.where(excess.any(-1, keepdims=True), excess, corner)
        return weights / weights.sum(-1, keepdims=True)

    def entropy(self) -> Real:
        """-E log p(X), in nats."""
        # The Gammas are the shares times their total, which is independent of them.
        of_gammas = Gamma(self.alpha, 1.0).entropy().sum(-1) - Gamma(self._total, 1.0).entropy()
        return plain(of_gammas - (self.event_shape[0] - 1) * digamma(self._total))

    def counterpart(self, stats: Any) -> Any:
        return stats.dirichlet(self.alpha)


def _log_term_at_the_edge(alpha: Real, total: Real, x: Real) -> Real:
    return xlogy(alpha - 1, x) + alpha * np.log(total) - gammaln(alpha)


class Categorical(Discrete):
    """One of several categories: P(category i) = p_i.

    With labels, `pmf`, `logpmf`, the tails, `mode` and `rvs` speak of labels, taken in their
    order. The moments and quantiles are always those of the index.

    Parameters
    ----------
    p
        The probabilities, which add up to 1.
    labels
        The names of the categories. Without them, a category is its index from 0.

    Examples
    --------
    >>> Categorical([0.25, 0.75], labels=["no", "yes"]).pmf(["yes", "no"])
    array([0.75, 0.25])
    """

    parameters = ("p", "labels")

    def __init__(self, p: Any, labels: Any = None) -> None:
        self.p = shares("p", p)
        self.labels, self._indices = names_for(self.p, labels), np.arange(float(self.p.shape[-1]))

    @property
    def batch_shape(self) -> Shape:
        return self.p.shape[:-1]

    def checked_value(self, x: Any) -> Any:
        if self.labels is not None:
            source, known = Source("x"), {"labels": self.labels}
            x = domains.category.encode(as_array(x, source), source, known)
            x = checked("x", x, np.isfinite, "one of the labels", source.error)
        return super().checked_value(points(x))

    @quiet
    def log_density(self, x: Real) -> Real:
        # Near 1 a probability has lost digits that the others still hold.
        log_p = np.where(self.p > 0.5, np.log1p(-others(self.p)), np.log(self.p))
        index = np.clip(x, 0, self._indices[-1]).astype(np.intp)
        return np.where(index == x, _look_up(log_p, index), -np.inf)

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        nothing = np.zeros((*self.batch_shape, 1))
        below = np.concatenate([nothing, self.p.cumsum(-1)], axis=-1)
        above = np.concatenate([nothing, self.p[..., ::-1].cumsum(-1)], axis=-1)[..., ::-1]
        tail, rest = (above, below) if upper else (below, above)
        passed = np.clip(np.floor(x) + 1, 0, len(self._indices)).astype(np.intp)
        return _look_up(np.where(tail > 0.5, np.log1p(-rest), log(tail)), passed)

    def support(self) -> tuple[Real, Real]:
        return self.per_member(0.0), self.per_member(self._indices[-1])

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        ends = self.p.cumsum(-1)
        point = rng.random(shape) * ends[..., -1]
        if ends.ndim == 1:
            return np.searchsorted(ends, point, side="right").astype(float)
        return (ends <= point[..., None]).sum(-1, dtype=float)

    def rvs(self, size: int | Shape | None = None, random_state: Seed = None) -> Any:
        """Random labels, or whole-number indices if there are no labels."""
        return self._named(super().rvs(size, random_state))

    def centre(self) -> Real:
        return self.per_member(self.p.argmax(-1))

    def mode(self) -> Any:
        """The most probable category."""
        return self._named(self.centre())

    def mean(self) -> Real:
        return plain(self.p @ self._indices)

    def var(self) -> Real:
        return plain(np.vecdot(self.p, (self._indices - per_vector(self.mean())) ** 2))

    def entropy(self) -> Real:
        return plain(entr(self.p).sum(-1))

    def to_scipy(self) -> Any:
        if self.batch_shape or self.labels:
            return super().to_scipy()
        from scipy import stats

        return stats.rv_discrete(values=(self._indices.astype(int), self.p))()

    def _named(self, indices: Real) -> Any:
        whole = np.asarray(indices).astype(np.intp)
        if self.labels is None:
            return whole if whole.ndim else int(whole)
        return np.fromiter(self.labels, object)[whole]


def _look_up(table: Array, index: Array) -> Real:
    """``table[..., index]``, with the index broadcast against the batch of tables."""
    if table.ndim == 1:
        return table[index]
    return table[(*np.indices(table.shape[:-1], sparse=True), index)]


def others(values: Array) -> Array:
    """For each element, the sum of the others. Taking it from the total could cancel."""
    before, after = np.zeros(values.shape), np.zeros(values.shape)
    before[..., 1:] = values[..., :-1].cumsum(-1)
    after[..., -2::-1] = values[..., :0:-1].cumsum(-1)
    return before + after


def covariance_of_one_choice(p: Array) -> Array:
    """diag(p) - pp', the covariance of the one-hot vector of a category."""
    require_room("the covariance matrix", p.size, p.shape[-1])
    own = np.eye(p.shape[-1], dtype=bool)
    return p[..., None] * np.where(own, others(p)[..., None], -p[..., None, :])


def categories(name: str, value: Real) -> Array:
    """A checked parameter with an element for each of two or more categories."""
    vector = vectors(name, value)
    if vector.shape[-1] < 2:
        raise InvalidPriorError(f"{name} has one element, but there must be two or more categories")
    return vector


def shares(name: str, value: Any) -> Array:
    """A parameter made of probabilities that add up to 1."""
    p = categories(name, non_negative(name, value))
    total = checked(f"the total of {name}", p.sum(-1), lambda t: abs(t - 1) <= _SLACK, "1")
    return p if np.all(abs(total - 1) < 1e-15) else p / per_vector(total)


def names_for(vector: Array, labels: Any) -> tuple[Any, ...] | None:
    """The checked labels of this vector's elements."""
    names = domains.labels.read(labels, Source("labels", InvalidPriorError), {})
    if names is not None and len(names) != vector.shape[-1]:
        raise InvalidPriorError(
            f"labels has {len(names)} names, but there are {vector.shape[-1]} categories"
        )
    return names

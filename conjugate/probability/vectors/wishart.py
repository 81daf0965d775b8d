"""The inverse Wishart distribution of a covariance matrix.

Everything here rests on Bartlett's decomposition. Write scale = R'R and X = U'U with R and U upper
triangular. Then the elements of T = R U^-1 are independent: standard Normal above the diagonal,
and on it T_jj^2 / 2 ~ Gamma((df - d + 1 + j) / 2, 1), for j from 0.
"""

import math
from typing import Any

import numpy as np
from scipy.special import digamma

from conjugate import domains
from conjugate.errors import InvalidPriorError, UnsupportedError
from conjugate.numerics import triangular
from conjugate.numerics.arrays import Array, Floats, Real, Shape
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.special import log_gamma_kernel, log_rising
from conjugate.probability.continuous.gamma import Gamma, InverseGamma
from conjugate.probability.distribution import HasDensity
from conjugate.probability.parameters import derived, frozen, parameter, positive
from conjugate.probability.vectors.base import Multivariate, per_matrix, per_vector, position
from conjugate.probability.vectors.covariance import Covariance

_LOG_PI = math.log(math.pi)


@frozen
class InverseWishart(Multivariate, HasDensity):
    """p(X) is proportional to |X|^-((df + d + 1) / 2) exp(-trace(scale X^-1) / 2).

    Parameters
    ----------
    df
        The degrees of freedom, above d - 1.
    scale
        A symmetric positive-definite d by d matrix, or a `Covariance`.
    labels
        The names of the rows, for `marginal`.

    Examples
    --------
    >>> InverseWishart(7, [[4, 2], [2, 5]]).mean()
    array([[1.  , 0.5 ],
           [0.5 , 1.25]])
    """

    df: Real = parameter(positive)
    scale: Any = parameter(Covariance.of)
    labels: Any = parameter(domains.labels, default=None)
    _d: int = derived(lambda self: self.scale.dimension)
    event_shape: Shape = derived(lambda self: (self._d, self._d))
    _factor: Array = derived(lambda self: self.scale.upper())
    _lost: Array = derived(lambda self: np.arange(self._d - 1.0, -1, -1))
    _shapes: Array = derived(lambda self: (per_vector(self.df) - self._lost) / 2)

    def __attrs_post_init__(self) -> None:
        known = {domains.DIMENSION: self._d}
        domains.degrees_of_freedom.read(self.df, domains.Source("df", InvalidPriorError), known)
        super().__attrs_post_init__()

    @quiet
    def log_density(self, x: Real) -> Real:
        return self._log_density_of_factor(factor_or_nan(x))

    @quiet
    def _log_density_of_factor(self, factor: Array) -> Real:
        """The log density at X = U'U, given U. It is -inf where U has a NaN."""
        d, log_det = self._d, triangular.log_det(factor)
        bartlett = triangular.solve(factor[..., None, :, :], self._factor, transposed=True)
        log_pivots = np.log(triangular.diagonal(self._factor)) - np.log(triangular.diagonal(factor))
        gammas = triangular.diagonal(bartlett) ** 2 / 2
        log_gammas = 2 * log_pivots - math.log(2)
        on_diagonal = (
            log_gamma_kernel(self._shapes, gammas, None, log_gammas) + self._lost / 2 * log_gammas
        )
        above = np.square(np.triu(bartlett, 1)).sum((-2, -1)) / 2
        found = on_diagonal.sum(-1) - above - d * (d - 1) / 4 * _LOG_PI - (d + 1) * log_det
        return np.where(np.isnan(found), -np.inf, found)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return positive_gram(self._draw_factor(shape, rng))

    def _draw_factor(self, shape: Shape, rng: np.random.Generator) -> Array:
        """The upper triangular factors of draws."""
        bartlett = np.triu(rng.standard_normal(shape + self.event_shape), 1)
        # With df near d - 1 a draw can pass the largest float. It is held short of that.
        least = 1e-280 * np.maximum(self.scale.sd().max(-1, keepdims=True), 1.0) ** 2
        gammas = np.maximum(rng.standard_gamma(self._shapes, (*shape, self._d)), least)
        bartlett[..., range(self._d), range(self._d)] = np.sqrt(2 * gammas)
        return triangular.solve(bartlett[..., None, :, :], self._factor.mT).mT

    def centre(self) -> Real:
        return self._filled(positive_gram(self._factor) / per_matrix(self.df))

    def marginal(self, which: Any, column: Any = None, /) -> InverseGamma:
        """The distribution of a variance, the element ``[which, which]``."""
        row = position(which, self._d, self.labels)
        if column is not None and position(column, self._d, self.labels) != row:
            raise UnsupportedError(
                f"element [{which}, {column}] is off the diagonal, where an inverse Wishart has "
                "no marginal in closed form: use rvs"
            )
        return InverseGamma(self._shapes[..., 0], self.scale.sd()[..., row] ** 2 / 2)

    @quiet
    def mean(self) -> Array:
        spare = per_matrix(self.df - self._d - 1)
        return self._filled(np.where(spare > 0, self.scale.matrix() / spare, self._no_moment()))

    @quiet
    def var(self) -> Array:
        """The variance of each element: inf or nan where it does not exist."""
        spare, mean = per_matrix(self.df - self._d - 1), self.mean()
        variances = triangular.diagonal(mean)
        products = variances[..., None] * variances[..., None, :]
        found = ((spare + 2) * mean**2 + spare * products) / ((spare + 1) * (spare - 2))
        return np.where(spare > 2, found, np.where(spare > 0, np.inf, self._no_moment()))

    def std(self) -> Array:
        """The standard deviation of each element."""
        return np.sqrt(self.var())

    def mode(self) -> Array:
        """Where the density is highest."""
        return self._filled(self.scale.matrix() / per_matrix(self.df + self._d + 1))

    def _mean_half_log_det(self) -> Real:
        """E log |X| / 2."""
        return self.scale.half_log_det() - (digamma(self._shapes) + math.log(2)).sum(-1) / 2

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        d, shapes = self._d, self._shapes
        on_diagonal = Gamma(shapes, 1.0).entropy() - (self._lost / 2 + 1) * digamma(shapes)
        above = d * (d - 1) / 4 * (1 + _LOG_PI)
        return self._per_member(on_diagonal.sum(-1) + above + (d + 1) * self._mean_half_log_det())

    def log_evidence(self, after: Array, count: Real, deviations: Array) -> Real:
        """The log density of `count` vectors from Normal(0, X), averaged over this X.

        Their scatter matrix is D'D for the rows D of `deviations`, and `after` is the factor of
        scale + D'D. No two large terms are subtracted, and no matrix is formed.
        """
        gammas = log_rising(self._shapes, per_vector(count) / 2).sum(-1)
        growth = triangular.log_det_growth(self._factor, after, deviations)
        return (
            gammas - self.df * growth - count * (triangular.log_det(after) + self._d / 2 * _LOG_PI)
        )

    def _counterpart(self, stats: Any) -> Any:
        return stats.invwishart(self.df, self.scale.matrix())

    def _no_moment(self) -> Array:
        """A variance is positive, so its moments diverge upward. A covariance has either sign."""
        return np.where(np.eye(self._d, dtype=bool), np.inf, np.nan)


def factor_or_nan(matrix: Array) -> Array:
    """The factor of each matrix, or NaN if it is not symmetric and positive definite."""
    factor = triangular.cholesky(matrix / 2 + matrix.mT / 2)
    sd = np.sqrt(triangular.diagonal(matrix))
    symmetric = np.abs(matrix - matrix.mT) <= 2e-9 * sd[..., None] * sd[..., None, :]
    return np.where(symmetric.all((-2, -1), keepdims=True), factor, np.nan)


def positive_gram(factor: Array) -> Real:
    """U'U, its diagonal raised by a few roundings so that it stays positive definite as floats."""
    d = factor.shape[-1]
    return triangular.gram(factor) * (1 + 4 * d * np.finfo(float).eps * np.eye(d))

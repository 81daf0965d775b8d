"""The multivariate Normal and Student t, computed from a triangular factor."""

from typing import Any

import numpy as np

from conjugate import domains
from conjugate.domains import real
from conjugate.numerics.arrays import Array, Floats, Real, Shape
from conjugate.numerics.elementwise import quiet
from conjugate.numerics.special import HALF_LOG_2PI, digamma_remainder, log_rising
from conjugate.probability.continuous.gamma import log_gamma_draws
from conjugate.probability.continuous.normal import Normal, StudentT
from conjugate.probability.distribution import HasDensity
from conjugate.probability.parameters import derived, frozen, parameter, positive
from conjugate.probability.vectors.base import Vector, per_matrix, per_vector, shape_of_vector
from conjugate.probability.vectors.covariance import Covariance


class _Elliptical(Vector, HasDensity):
    """A density that depends on x only through its distance from `loc`, measured by a matrix."""

    loc: Array
    _matrix: Covariance

    def _distance(self, x: Real) -> Real:
        distance = self._matrix.distance(x - self.loc)
        return np.where(np.isnan(distance), np.inf, distance)  # an infinite x gives inf - inf

    def _log_normal_peak(self) -> Real:
        return -self._matrix.half_log_det() - self._matrix.dimension * HALF_LOG_2PI

    def _noise(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self._matrix.correlate(rng.standard_normal(shape + self.event_shape))

    def centre(self) -> Array:
        return self._filled(self.loc)

    def mode(self) -> Array:
        """Where the density is highest."""
        return self.centre()


@frozen
class MultivariateNormal(_Elliptical):
    """p(x) is proportional to exp(-(x - loc)' covariance^-1 (x - loc) / 2).

    Parameters
    ----------
    loc
        The mean vector.
    covariance
        A symmetric positive-definite matrix, or a `Covariance`.
    labels
        The names of the elements, for `marginal`.

    Examples
    --------
    >>> MultivariateNormal([0, 5], [[1e6, 0], [0, 1e-6]]).logpdf([0, 5])
    -1.837877066409...
    """

    loc: Real = parameter(domains.vector(real))
    covariance: Any = parameter(Covariance.of)
    labels: Any = parameter(domains.labels, default=None)
    _matrix: Covariance = derived(lambda self: self.covariance)
    event_shape: Shape = derived(lambda self: shape_of_vector("loc", self.loc, self._matrix))

    @quiet
    def log_density(self, x: Real) -> Real:
        return self._log_normal_peak() - self._distance(x) ** 2 / 2

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return self.loc + self._noise(shape, rng)

    def _element(self, index: int) -> Normal:
        return Normal(self.loc[..., index], self.covariance.sd()[..., index])

    def mean(self) -> Array:
        return self.centre()

    @quiet
    def var(self) -> Array:
        return self._filled(self.covariance.sd() ** 2)

    @quiet
    def cov(self) -> Array:
        return self._filled(self.covariance.matrix(), rank=2)

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        return self._per_member(self.covariance.dimension / 2 - self._log_normal_peak())

    def _counterpart(self, stats: Any) -> Any:
        # Given the matrix itself, scipy takes diag(1e6, 1e-6) for singular.
        upper = self.covariance.upper()
        return stats.multivariate_normal(self.loc, stats.Covariance.from_cholesky(upper.T))


@frozen
class MultivariateT(_Elliptical):
    """p(x) is proportional to (1 + (x - loc)' scale^-1 (x - loc) / df) ^ -((df + d) / 2).

    Parameters
    ----------
    df
        The degrees of freedom.
    loc
        The centre, a vector of length d.
    scale
        A symmetric positive-definite matrix, or a `Covariance`. The covariance is
        ``scale * df / (df - 2)``.
    labels
        The names of the elements, for `marginal`.

    Examples
    --------
    >>> MultivariateT(4, [0, 5], [[9, 1], [1, 2]]).marginal(0)
    StudentT(df=4.0, loc=0.0, scale=3.0)
    """

    df: Real = parameter(positive)
    loc: Real = parameter(domains.vector(real))
    scale: Any = parameter(Covariance.of)
    labels: Any = parameter(domains.labels, default=None)
    _matrix: Covariance = derived(lambda self: self.scale)
    event_shape: Shape = derived(lambda self: shape_of_vector("loc", self.loc, self._matrix))

    def _log_peak(self) -> Real:
        half_df, half_d = self.df / 2, self.scale.dimension / 2
        return self._log_normal_peak() + log_rising(half_df, half_d) - half_d * np.log(half_df)

    @quiet
    def log_density(self, x: Real) -> Real:
        distance = self._distance(x)
        ratio = distance**2 / self.df
        fall = np.where(ratio < 1e300, np.log1p(ratio), 2 * np.log(distance) - np.log(self.df))
        return self._log_peak() - (self.df + self.scale.dimension) / 2 * fall

    @quiet
    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        log_stretch = (np.log(self.df / 2) - log_gamma_draws(self.df / 2, shape, rng)) / 2
        # With a tiny df a draw can pass the largest float. It is held short of that.
        room = 680 - np.log(np.maximum(self.scale.sd().max(-1), 1.0))
        stretch = np.exp(np.minimum(log_stretch, room))
        return self.loc + per_vector(stretch) * self._noise(shape, rng)

    def _element(self, index: int) -> StudentT:
        return StudentT(self.df, self.loc[..., index], self.scale.sd()[..., index])

    def _standard(self) -> StudentT:
        return StudentT(self.df, 0.0, 1.0)

    def mean(self) -> Array:
        return self.centre() + per_vector(self._standard().mean())

    @quiet
    def var(self) -> Array:
        variances = per_vector(self._standard().var()) * self.scale.sd() ** 2
        return self._filled(variances)

    @quiet
    def cov(self) -> Array:
        matrix = per_matrix(self._standard().var()) * self.scale.matrix()
        exists = per_matrix(self.df > 2) | np.eye(self.scale.dimension, dtype=bool)
        return self._filled(np.where(exists, matrix, np.nan), rank=2)

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        a, h = self.df / 2, self.scale.dimension / 2
        digammas = np.log1p(h / a) + digamma_remainder(a) - digamma_remainder(a + h)
        return self._per_member((a + h) * digammas - self._log_peak())

    def _counterpart(self, stats: Any) -> Any:
        return stats.multivariate_t(self.loc, self.scale.matrix(), self.df)

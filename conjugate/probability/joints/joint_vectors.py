"""A Normal vector together with the variance or the covariance matrix that scales it."""

from typing import Any

import numpy as np

from conjugate import domains
from conjugate.domains import real
from conjugate.numerics.arrays import HUGE, TINY, Floats, Real, Shape
from conjugate.numerics.elementwise import clip, log, log1p, quiet, sqrt
from conjugate.numerics.special import HALF_LOG_2PI, log_rising
from conjugate.probability.continuous.gamma import InverseGamma
from conjugate.probability.joints.joint import Joint, entropy_of_variance
from conjugate.probability.parameters import derived, frozen, parameter, positive, require_labels
from conjugate.probability.vectors.base import per_matrix, per_vector, shape_of_vector
from conjugate.probability.vectors.covariance import Covariance
from conjugate.probability.vectors.normal import MultivariateNormal, MultivariateT
from conjugate.probability.vectors.wishart import InverseWishart, factor_or_nan, positive_gram


@frozen
class CoefficientsAndVariance(Joint):
    """coefficients ~ Normal(loc, variance * scale), variance ~ InvGamma(alpha, beta).

    Parameters
    ----------
    loc
        The centre of the coefficients.
    scale
        Their covariance when the variance is 1: a matrix, or a `Covariance`.
    alpha, beta
        The shape and the scale of the variance.
    labels
        The names of the coefficients.

    Examples
    --------
    >>> CoefficientsAndVariance([1, 2], [[1, 0], [0, 4]], 3, 12).marginal("coefficients", 1)
    StudentT(df=6.0, loc=2.0, scale=4.0)
    """

    names = ("coefficients", "variance")
    loc: Real = parameter(domains.vector(real))
    scale: Any = parameter(Covariance.of)
    alpha: Real = parameter(positive)
    beta: Real = parameter(positive)
    labels: Any = parameter(domains.labels, default=None)

    def __attrs_post_init__(self) -> None:
        require_labels(self.labels, *shape_of_vector("loc", self.loc, self.scale))
        super().__attrs_post_init__()

    def part(self, name: str) -> Any:
        if name == "variance":
            return InverseGamma(self.alpha, self._per_member(self.beta))
        typical_sd = sqrt(self.beta) / sqrt(self.alpha)
        return MultivariateT(
            2 * self.alpha, self.loc, self.scale.stretched(typical_sd), self.labels
        )

    @quiet
    def log_density(self, x: Real) -> Real:
        sd = sqrt(clip(x["variance"], TINY, HUGE))  # beyond, the variance's own density is 0
        standard = (x["coefficients"] - self.loc) / per_vector(sd)
        of_coefficients = self._standard().log_density(standard) - self.scale.dimension * log(sd)
        return self.part("variance").log_density(x["variance"]) + of_coefficients

    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        variance = self.part("variance").draw(shape, rng)
        noise = per_vector(sqrt(variance)) * self._standard().draw(shape, rng)
        return {"coefficients": self.loc + noise, "variance": variance}

    def mode(self) -> dict[str, Any]:
        """Where the joint density is highest, which is not where each marginal is."""
        variance = self._per_member(self.beta / (self.alpha + 1 + self.scale.dimension / 2))
        return {"coefficients": self.part("coefficients").mode(), "variance": variance}

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        of_variance = entropy_of_variance(self.alpha, self.beta, self.scale.dimension)
        return self._per_member(self._standard().entropy() + of_variance)

    def log_evidence_of_residuals(self, count: Real, squares: Real) -> Real:
        """The log density of `count` Normal(0, variance) values with this sum of squares.

        The variance is averaged over. No two large terms are subtracted.
        """
        half, growth = squares / 2, log1p(squares / 2 / self.beta)
        spread = count * (HALF_LOG_2PI + log(self.beta + half) / 2)
        return log_rising(self.alpha, count / 2) - self.alpha * growth - spread

    def _standard(self) -> MultivariateNormal:
        return MultivariateNormal(np.zeros(self.scale.dimension), self.scale)


@frozen
class MeanAndCovariance(Joint):
    """mean ~ Normal(loc, covariance / kappa), covariance ~ InverseWishart(df, scale).

    Parameters
    ----------
    loc, kappa
        The centre of the mean, a vector of length d, and how many observations that is worth.
    df, scale
        Those of the `InverseWishart`.
    labels
        The names of the elements of the mean.

    Examples
    --------
    >>> MeanAndCovariance([1, 2], 3, 7, [[4, 0], [0, 16]]).marginal("covariance", 1)
    InverseGamma(shape=3.0, scale=8.0)
    """

    names = ("mean", "covariance")
    loc: Real = parameter(domains.vector(real))
    kappa: Real = parameter(positive)
    df: Real = parameter(positive)
    scale: Any = parameter(Covariance.of)
    labels: Any = parameter(domains.labels, default=None)
    _covariance: InverseWishart = derived(lambda self: InverseWishart(self.df, self.scale))

    def __attrs_post_init__(self) -> None:
        require_labels(self.labels, *shape_of_vector("loc", self.loc, self.scale))
        super().__attrs_post_init__()

    def part(self, name: str) -> Any:
        if name == "covariance":
            return InverseWishart(self._per_member(self.df), self.scale, self.labels)
        df = self.df - (self.scale.dimension - 1)
        return MultivariateT(
            df, self.loc, self.scale.stretched(1 / sqrt(self.kappa * df)), self.labels
        )

    def _mean_given(self, factor: Real) -> MultivariateNormal:
        return MultivariateNormal(self.loc, Covariance(factor).stretched(1 / sqrt(self.kappa)))

    @quiet
    def log_density(self, x: Real) -> Real:
        factor = factor_or_nan(x["covariance"])
        of_mean = self._mean_given(factor).log_density(x["mean"])
        of_covariance = self._covariance._log_density_of_factor(factor)
        return np.where(of_covariance > -np.inf, of_covariance + of_mean, -np.inf)

    def draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Any]:
        factor = self._covariance._draw_factor(shape, rng)
        mean = self._mean_given(factor).draw(shape, rng)
        return {"mean": mean, "covariance": positive_gram(factor)}

    def mode(self) -> dict[str, Any]:
        """Where the joint density is highest, which is not where each marginal is."""
        d = self.scale.dimension
        covariance = self.scale.matrix() / per_matrix(self._per_member(self.df) + d + 2)
        return {"mean": np.full((*self.batch_shape, d), self.loc), "covariance": covariance}

    def entropy(self) -> Floats:
        """-E log p(X), in nats."""
        of_each_axis = 0.5 + HALF_LOG_2PI - log(self.kappa) / 2
        of_mean = self.scale.dimension * of_each_axis + self._covariance._mean_half_log_det()
        return self._per_member(self._covariance.entropy() + of_mean)

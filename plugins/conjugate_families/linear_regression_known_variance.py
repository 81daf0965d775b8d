"""Linear regression with noise of a known size."""

from typing import Any, Self

import numpy as np

from conjugate import Covariate, Numbers, Real, constant
from conjugate.domains import positive, read_dimension, real, vector
from conjugate.probability import Covariance, Normal
from conjugate.statistics import LeastSquares, Sum, refit
from conjugate_families.normal_vector_prior import NormalVectorPrior


class LinearRegressionKnownVariance(NormalVectorPrior):
    """x ~ Normal(design . theta, noise_sd^2), theta ~ Normal(mean, covariance).

    The rows X of the design add X'X / noise_sd^2 to the precision, the inverse of the covariance.
    No intercept is added: give the design a column of ones.

    Parameters
    ----------
    mean, covariance
        Those of the coefficients. The belief holds ``factor``, the triangle R with
        R'R = covariance^-1.
    noise_sd
        The standard deviation of an observation about the line.
    labels
        The names of the columns of the design. The first data frame also gives them.

    Examples
    --------
    >>> prior = LinearRegressionKnownVariance.reference(2, noise_sd=1)
    >>> prior.update([1, 3, 5], design=[[1, 0], [1, 1], [1, 2]]).mean
    array([1., 2.])
    """

    noise_sd: Numbers = constant(positive)
    observation = real
    covariates = {"design": Covariate(vector(real))}
    derivation = """
        let: sigma = noise_sd
        model: x ~ Normal(design.T @ theta, sigma^2)
        row: exp(-(x - design.T @ theta)^2 / (2 * sigma^2)) / sqrt(2 * pi * sigma^2)
        data: G = sum(outer(design)) = rows.gram; h = sum(x * design) = rows.cross
        likelihood: exp(-(theta.T @ G @ theta - 2 * theta.T @ h) / (2 * sigma^2))
        update: Lambda' = Lambda + G / sigma^2; m' = inv(Lambda') @ (Lambda @ m + h / sigma^2)
        worth: rows that fit the coefficients {m}, and whose own G is {sigma^2 * Lambda}.
        average: m by Lambda; inv(G) @ h by G / sigma^2
    """

    def statistics(self, x: Real, design: Real) -> dict[str, LeastSquares | Sum]:
        return {"rows": LeastSquares(design, x), "count": Sum(1.0)}

    def absorb(self, rows: Real, count: Real) -> Self:
        fit = refit(self.factor, self.mean, rows / self.noise_sd)
        return self.replace(mean=fit.mean, factor=fit.factor)

    def likelihood(self, theta: Real, design: Real) -> Normal:
        return Normal(np.vecdot(design, theta), self.noise_sd)

    def closed_form_predictive(self, design: Real) -> Normal:
        sd_of_line = Covariance(self.factor, inverted=True).sd_along(design)
        return Normal(np.vecdot(design, self.mean), np.hypot(self.noise_sd, sd_of_line))

    def closed_form_log_evidence(self, posterior: Self, rows: Real, count: Real) -> Real:
        # The general formula needs design . theta, which cancels where a column is far from 0.
        fit = refit(self.factor, self.mean, rows / self.noise_sd)
        log_peak = Normal(0.0, self.noise_sd).log_density(0.0)
        return count * log_peak - fit.squares / 2 - fit.log_narrowing(self.factor)

    @classmethod
    def reference(cls, n_features: int, *, noise_sd: float, labels: Any = None) -> Self:
        """The flat prior: improper until the design has full rank."""
        p = read_dimension("n_features", n_features)
        flat = {"mean": np.zeros(p), "factor": np.zeros((p, p))}
        return cls.improper(**flat, noise_sd=noise_sd, labels=labels)

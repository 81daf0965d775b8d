"""Linear regression with noise of unknown variance."""

from typing import Any, Self

import numpy as np

from conjugate import ConjugatePair, Covariate, Numbers, Real, constant, domains, hyperparameter
from conjugate.domains import positive, positive_definite, read_dimension, real, vector
from conjugate.probability import CoefficientsAndVariance, Covariance, Normal, StudentT
from conjugate.statistics import LeastSquares, Sum, refit


def _spread_of_mean(belief: "LinearRegression") -> Real:
    return Covariance(belief.factor, True).stretched(np.sqrt(belief.beta / belief.alpha)).sd()


class LinearRegression(ConjugatePair):
    """x ~ Normal(design . b, v), b ~ Normal(mean, v precision^-1), v ~ InverseGamma(alpha, beta).

    After n rows X, precision grows by X'X and alpha by n / 2. The new mean is the b that minimises
    |x - X b|^2 + (b - mean)' precision (b - mean), and beta grows by half of that minimum.
    The unknowns are "coefficients" and "variance". No intercept is added: give the design a
    column of ones.

    Parameters
    ----------
    mean, precision
        The centre of the coefficients, and the X'X that it is worth. The precision is held as
        ``factor``, the triangle R with R'R = precision.
    alpha, beta
        Half of the observations, and half of their sum of squares, that the belief about the
        variance is worth.
    labels
        The names of the columns of the design. The first data frame also gives them.

    Examples
    --------
    >>> design = [[1, 0], [1, 1], [1, 2], [1, 3]]
    >>> posterior = LinearRegression.reference(2).update([1, 3, 4, 8], design=design)
    >>> posterior.parameter.marginal("coefficients", 1).interval(0.9)
    (0.96..., 3.43...)
    """

    mean: Numbers = hyperparameter(vector(real), spread=_spread_of_mean)
    factor: Numbers = hyperparameter(positive_definite, alias="precision")
    alpha: Numbers = hyperparameter(positive)
    beta: Numbers = hyperparameter(positive)
    labels: Any = constant(domains.labels, default=None)
    observation = real
    covariates = {"design": Covariate(vector(real))}
    derivation = """
        let: m = mean; Lambda = precision; d = dimension
        model: x ~ Normal(design.T @ b, v)
        belief: b ~ Normal(m, v * inv(Lambda)); v ~ InverseGamma(alpha, beta)
        prior: sqrt(det(Lambda) / (2 * pi)^d) * beta^alpha / gamma(alpha) * v^(-alpha - 1 - d / 2)
            * exp(-(2 * beta + (b - m).T @ Lambda @ (b - m)) / (2 * v))
        row: exp(-(x - design.T @ b)^2 / (2 * v)) / sqrt(2 * pi * v)
        data: n = sum(1) = count; G = sum(outer(design)) = rows.gram;
            h = sum(x * design) = rows.cross; q = sum(x^2) = rows.squares
        likelihood: v^(-n / 2) * exp(-(q - 2 * b.T @ h + b.T @ G @ b) / (2 * v))
        update: Lambda' = Lambda + G; m' = inv(Lambda') @ (Lambda @ m + h); alpha' = alpha + n / 2;
            beta' = beta + (q + m.T @ Lambda @ m - m'.T @ Lambda' @ m') / 2
        worth: rows that fit the coefficients {m}, and whose own G is {Lambda}. About {v} it is
            worth {2 * alpha} squared residuals that add up to {2 * beta}.
        average: m by Lambda; inv(G) @ h by G
    """

    @property
    def precision(self) -> Real:
        """The precision matrix of the coefficients, in units of 1 / variance."""
        return Covariance(self.factor).matrix()

    def statistics(self, x: Real, design: Real) -> dict[str, LeastSquares | Sum]:
        return {"rows": LeastSquares(design, x), "count": Sum(1.0)}

    def absorb(self, rows: Real, count: Real) -> Self:
        fit = refit(self.factor, self.mean, rows, unscaled=self.beta == 0)
        return self.replace(
            mean=fit.mean,
            factor=fit.factor,
            alpha=self.alpha + count / 2,
            beta=self.beta + fit.squares / 2,
        )

    @property
    def parameter(self) -> CoefficientsAndVariance:
        scale = Covariance(self.factor, inverted=True)
        return CoefficientsAndVariance(self.mean, scale, self.alpha, self.beta)

    def likelihood(self, theta: Real, design: Real) -> Normal:
        return Normal(np.vecdot(design, theta["coefficients"]), np.sqrt(theta["variance"]))

    def closed_form_predictive(self, design: Real) -> StudentT:
        sd_of_line = Covariance(self.factor, inverted=True).sd_along(design)
        scale = np.sqrt(self.beta / self.alpha) * np.hypot(1, sd_of_line)
        return StudentT(2 * self.alpha, np.vecdot(design, self.mean), scale)

    def closed_form_log_evidence(self, posterior: Self, rows: Real, count: Real) -> Real:
        # The general formula needs design . b, which cancels where a column is far from 0.
        fit = refit(self.factor, self.mean, rows)
        of_residuals = self.parameter.log_evidence_of_residuals(count, fit.squares)
        return of_residuals - fit.log_narrowing(self.factor)

    @classmethod
    def reference(cls, n_features: int, *, labels: Any = None) -> Self:
        """The prior 1 / v: improper until the design has full rank and some residual is left."""
        p = read_dimension("n_features", n_features)
        flat = {"mean": np.zeros(p), "factor": np.zeros((p, p))}
        return cls.improper(**flat, alpha=-p / 2, beta=0.0, labels=labels)

"""Normal vectors of unknown mean and covariance."""

from typing import Any, Self

import numpy as np

from conjugate import ConjugatePair, Numbers, Real, constant, domains, hyperparameter
from conjugate.domains import (
    degrees_of_freedom,
    positive,
    positive_definite,
    read_dimension,
    real,
    vector,
)
from conjugate.probability import (
    Covariance,
    InverseWishart,
    MeanAndCovariance,
    MultivariateNormal,
    MultivariateT,
)
from conjugate.statistics import VectorMoments, add_scatter


def _spread_of_mean(belief: "NormalInverseWishart") -> Real:
    return Covariance(belief.factor).stretched(1 / np.sqrt(belief.kappa * belief.df)).sd()


class NormalInverseWishart(ConjugatePair):
    """x ~ Normal(mu, Sigma), mu ~ Normal(mean, Sigma / kappa), Sigma ~ InverseWishart(df, scale).

    After n vectors with mean m and scatter matrix S, kappa and df grow by n, and scale grows by
    S + (m - mean)(m - mean)' kappa n / (kappa + n). The unknowns are "mean" and "covariance".

    Parameters
    ----------
    mean, kappa
        The centre of mu, a vector of length d, and how many observations that is worth.
    df, scale
        How many observations the belief about Sigma is worth, above d - 1, and their scatter
        matrix. It is held as ``factor``, the triangle R with R'R = scale.
    labels
        The names of the elements of a vector. The first data frame also gives them.

    Examples
    --------
    >>> prior = NormalInverseWishart(mean=[0, 0], kappa=1, df=4, scale=np.eye(2))
    >>> prior.update([[1, 2], [2, 1], [5, 1]]).mean
    array([2., 1.])
    """

    mean: Numbers = hyperparameter(vector(real), spread=_spread_of_mean)
    kappa: Numbers = hyperparameter(positive)
    df: Numbers = hyperparameter(degrees_of_freedom)
    factor: Numbers = hyperparameter(positive_definite, alias="scale")
    labels: Any = constant(domains.labels, default=None)
    observation = vector(real)
    derivation = """
        let: m = mean; nu = df; Psi = scale; d = dimension
        model: x ~ Normal(mu, Sigma)
        belief: mu ~ Normal(m, Sigma / kappa); Sigma ~ InverseWishart(nu, Psi)
        prior: (kappa / (2 * pi))^(d / 2) * det(Psi / 2)^(nu / 2) / multigamma(nu / 2, d)
            * det(Sigma)^(-(nu + d + 2) / 2)
            * exp(-trace((Psi + kappa * outer(mu - m)) @ inv(Sigma)) / 2)
        row: exp(-(x - mu).T @ inv(Sigma) @ (x - mu) / 2) / sqrt((2 * pi)^d * det(Sigma))
        data: n = sum(1) = moments.count; xbar = sum(x) / n = moments.mean;
            S = sum(outer(x - xbar)) = moments.scatter
        likelihood: det(Sigma)^(-n / 2) * exp(-trace((S + n * outer(mu - xbar)) @ inv(Sigma)) / 2)
        update: kappa' = kappa + n; m' = (kappa * m + n * xbar) / kappa'; nu' = nu + n;
            Psi' = Psi + S + kappa * n / kappa' * outer(xbar - m)
        worth: {kappa} observations about {mu}, and {nu} about {Sigma}.
        average: m by kappa; xbar by n
    """

    @property
    def scale(self) -> Real:
        """The scale matrix of the inverse Wishart."""
        return Covariance(self.factor).matrix()

    def statistics(self, x: Real) -> dict[str, VectorMoments]:
        return {"moments": VectorMoments(x)}

    def absorb(self, moments: VectorMoments) -> Self:
        return self.replace(
            mean=moments.mean_with(self.mean, self.kappa),
            kappa=self.kappa + moments.count,
            df=self.df + moments.count,
            factor=add_scatter(self.factor, moments.deviations(self.mean, self.kappa)),
        )

    @property
    def parameter(self) -> MeanAndCovariance:
        return MeanAndCovariance(self.mean, self.kappa, self.df, Covariance(self.factor))

    def likelihood(self, theta: Real) -> MultivariateNormal:
        return MultivariateNormal(theta["mean"], theta["covariance"], self.labels)

    def closed_form_predictive(self) -> MultivariateT:
        df = self.df - (self.mean.shape[-1] - 1)
        stretch = np.sqrt((1 + 1 / self.kappa) / df)
        return MultivariateT(df, self.mean, Covariance(self.factor).stretched(stretch), self.labels)

    def closed_form_log_evidence(self, posterior: Self, moments: VectorMoments) -> Real:
        # The general formula needs Sigma as a matrix, which cannot hold a very thin direction.
        of_scatter = InverseWishart(self.df, Covariance(self.factor)).log_evidence(
            posterior.factor, moments.count, moments.deviations(self.mean, self.kappa)
        )
        return of_scatter - self.mean.shape[-1] / 2 * np.log1p(moments.count / self.kappa)

    @classmethod
    def reference(cls, dimension: int, *, labels: Any = None) -> Self:
        """Jeffreys' prior |Sigma|^-((d + 1) / 2): improper until d + 1 vectors span the space."""
        d = read_dimension("dimension", dimension)
        flat = {"mean": np.zeros(d), "factor": np.zeros((d, d))}
        return cls.improper(**flat, kappa=0.0, df=-1.0, labels=labels)

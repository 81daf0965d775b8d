"""Normal vectors of known mean and unknown covariance."""

from typing import Any, Self

import numpy as np

from conjugate import (
    ConjugatePair,
    InvalidPriorError,
    Numbers,
    Real,
    constant,
    domains,
    hyperparameter,
)
from conjugate.domains import Source, degrees_of_freedom, positive_definite, real, vector
from conjugate.probability import Covariance, InverseWishart, MultivariateNormal, MultivariateT
from conjugate.statistics import VectorMoments, add_scatter


class MultivariateNormalKnownMean(ConjugatePair):
    """x ~ Normal(known_mean, Sigma), Sigma ~ InverseWishart(df, scale).

    Each vector adds 1 to df, and (x - known_mean)(x - known_mean)' to scale.

    Parameters
    ----------
    df, scale
        How many observations the belief is worth, above d - 1, and their scatter matrix.
        It is held as ``factor``, the triangle R with R'R = scale.
    known_mean
        The mean of the observations, a vector of length d.
    labels
        The names of the elements of a vector. The first data frame also gives them.

    Examples
    --------
    >>> prior = MultivariateNormalKnownMean(df=3, scale=np.eye(2), known_mean=[0, 0])
    >>> prior.update([[1, 2], [3, 0]]).scale
    array([[11.,  2.],
           [ 2.,  5.]])
    """

    df: Numbers = hyperparameter(degrees_of_freedom)
    factor: Numbers = hyperparameter(positive_definite, alias="scale")
    known_mean: Numbers = constant(vector(real))
    labels: Any = constant(domains.labels, default=None)
    observation = vector(real)
    derivation = """
        let: nu = df; Psi = scale; mu = known_mean; d = dimension
        model: x ~ Normal(mu, Sigma)
        belief: Sigma ~ InverseWishart(nu, Psi)
        prior: det(Psi / 2)^(nu / 2) / multigamma(nu / 2, d) * det(Sigma)^(-(nu + d + 1) / 2)
            * exp(-trace(Psi @ inv(Sigma)) / 2)
        row: exp(-(x - mu).T @ inv(Sigma) @ (x - mu) / 2) / sqrt((2 * pi)^d * det(Sigma))
        data: n = sum(1) = moments.count;
            S = sum(outer(x - mu)) = moments.scatter + moments.count * outer(moments.mean - mu)
        likelihood: det(Sigma)^(-n / 2) * exp(-trace(S @ inv(Sigma)) / 2)
        update: nu' = nu + n; Psi' = Psi + S
        worth: {nu} observations whose scatter matrix is {Psi}.
        average: Psi / (nu - d - 1) by nu - d - 1; S / n by n
    """

    @property
    def scale(self) -> Real:
        """The scale matrix of the inverse Wishart."""
        return Covariance(self.factor).matrix()

    def statistics(self, x: Real) -> dict[str, VectorMoments]:
        return {"moments": VectorMoments(x)}

    def absorb(self, moments: VectorMoments) -> Self:
        factor = add_scatter(self.factor, moments.deviations(self.known_mean))
        return self.replace(df=self.df + moments.count, factor=factor)

    @property
    def parameter(self) -> InverseWishart:
        return InverseWishart(self.df, Covariance(self.factor))

    def likelihood(self, theta: Real) -> MultivariateNormal:
        return MultivariateNormal(self.known_mean, theta, self.labels)

    def closed_form_predictive(self) -> MultivariateT:
        df = self.df - (len(self.known_mean) - 1)
        scale = Covariance(self.factor).stretched(df**-0.5)
        return MultivariateT(df, self.known_mean, scale, self.labels)

    def closed_form_log_evidence(self, posterior: Self, moments: VectorMoments) -> Real:
        # The general formula needs Sigma as a matrix, which cannot hold a very thin direction.
        deviations = moments.deviations(self.known_mean)
        return self.parameter.log_evidence(posterior.factor, moments.count, deviations)

    @classmethod
    def reference(cls, known_mean: Any, *, labels: Any = None) -> Self:
        """Jeffreys' prior |Sigma|^-((d + 1) / 2): improper until d vectors span the space."""
        d = vector(real).read(known_mean, Source("known_mean", InvalidPriorError), {}).shape[-1]
        return cls.improper(df=0.0, factor=np.zeros((d, d)), known_mean=known_mean, labels=labels)

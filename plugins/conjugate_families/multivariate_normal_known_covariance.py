"""Normal vectors of unknown mean and known covariance."""

from typing import Any, Self

import numpy as np

from conjugate import Numbers, Real, constant
from conjugate.domains import covariance_matrix, real, vector
from conjugate.probability import Covariance, MultivariateNormal
from conjugate.statistics import Fit, VectorMoments, combine_estimates
from conjugate_families.normal_vector_prior import NormalVectorPrior


class MultivariateNormalKnownCovariance(NormalVectorPrior):
    """x ~ Normal(theta, noise_covariance), theta ~ Normal(mean, covariance).

    Precisions, the inverses of covariances, add up: each vector brings that of the noise. The
    posterior mean averages the prior's and the data's, each weighted by its precision.

    Parameters
    ----------
    mean, covariance
        Those of the belief. It holds ``factor``, the triangle R with R'R = covariance^-1.
    noise_covariance
        The covariance matrix of an observation.
    labels
        The names of the elements of a vector. The first data frame also gives them.

    Examples
    --------
    >>> prior = MultivariateNormalKnownCovariance(
    ...     mean=[0, 0], covariance=np.eye(2), noise_covariance=[[1, 0], [0, 3]]
    ... )
    >>> prior.update([4, 4]).mean
    array([2., 1.])
    """

    noise_covariance: Numbers = constant(covariance_matrix)
    observation = vector(real)
    derivation = """
        let: Sigma = noise_covariance
        model: x ~ Normal(theta, Sigma)
        row: exp(-(x - theta).T @ inv(Sigma) @ (x - theta) / 2) / sqrt((2 * pi)^d * det(Sigma))
        data: n = sum(1) = moments.count; xbar = sum(x) / n = moments.mean
        likelihood: exp(-n * (theta - xbar).T @ inv(Sigma) @ (theta - xbar) / 2)
        update: Lambda' = Lambda + n * inv(Sigma);
            m' = inv(Lambda') @ (Lambda @ m + n * inv(Sigma) @ xbar)
        worth: {trace(Lambda @ Sigma) / d} observations, on average over the directions.
        average: m by Lambda; xbar by n * inv(Sigma)
    """

    def statistics(self, x: Real) -> dict[str, VectorMoments]:
        return {"moments": VectorMoments(x)}

    def absorb(self, moments: VectorMoments) -> Self:
        fit = self._fit(moments)
        return self.replace(mean=fit.mean, factor=fit.factor)

    def _fit(self, moments: VectorMoments) -> Fit:
        of_all = np.multiply.outer(np.sqrt(moments.count), self._noise.inverse().upper())
        return combine_estimates(self.factor, self.mean, of_all, moments.mean, moments.residue)

    @property
    def _noise(self) -> Covariance:
        return Covariance.of("noise_covariance", self.noise_covariance)

    def likelihood(self, theta: Real) -> MultivariateNormal:
        return MultivariateNormal(theta, self.noise_covariance, self.labels)

    def closed_form_predictive(self) -> MultivariateNormal:
        covariance = Covariance(self.factor, inverted=True) + self._noise
        return MultivariateNormal(self.mean, covariance, self.labels)

    def closed_form_log_evidence(self, posterior: Self, moments: VectorMoments) -> Real:
        """From the squares alone, since a posterior mean near 1e14 is rounded at 1e-2."""
        fit, noise, zero = self._fit(moments), self._noise, np.zeros(self.mean.shape[-1])
        scatter = (noise.distance(moments.deviations(moments.mean, 0.0)) ** 2).sum(-1)
        log_peaks = moments.count * MultivariateNormal(zero, noise).log_density(zero)
        return log_peaks - (scatter + fit.squares) / 2 - fit.log_narrowing(self.factor)

    @classmethod
    def reference(cls, noise_covariance: Any, *, labels: Any = None) -> Self:
        """The flat prior: improper until there has been an observation."""
        d = Covariance.of("noise_covariance", noise_covariance).dimension
        flat = {"mean": np.zeros(d), "factor": np.zeros((d, d))}
        return cls.improper(**flat, noise_covariance=noise_covariance, labels=labels)

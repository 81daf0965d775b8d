"""What the families with a Normal belief about a vector have in common."""

from typing import Any

from conjugate import ConjugatePair, Numbers, Real, constant, domains, hyperparameter
from conjugate.domains import inverse_positive_definite, real, vector
from conjugate.probability import Covariance, MultivariateNormal


def _spread_of_mean(belief: "NormalVectorPrior") -> Real:
    return Covariance(belief.factor, inverted=True).sd()


class NormalVectorPrior(ConjugatePair):
    """theta ~ Normal(mean, covariance), held by the factor of the precision, which can be 0."""

    mean: Numbers = hyperparameter(vector(real), spread=_spread_of_mean)
    factor: Numbers = hyperparameter(inverse_positive_definite, alias="covariance")
    labels: Any = constant(domains.labels, default=None)
    derivation = """
        let: m = mean; Lambda = precision; d = dimension
        belief: theta ~ Normal(m, inv(Lambda))
        prior: sqrt(det(Lambda) / (2 * pi)^d) * exp(-(theta - m).T @ Lambda @ (theta - m) / 2)
    """

    @property
    def covariance(self) -> Real:
        """The covariance matrix of the belief. It is infinite while the belief is improper."""
        return Covariance(self.factor, inverted=True).matrix()

    @property
    def precision(self) -> Real:
        """The inverse of the covariance matrix."""
        return Covariance(self.factor).matrix()

    @property
    def parameter(self) -> MultivariateNormal:
        return MultivariateNormal(self.mean, Covariance(self.factor, inverted=True))

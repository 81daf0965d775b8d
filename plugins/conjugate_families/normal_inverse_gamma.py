"""Measurements whose mean and variance are both unknown."""

from collections.abc import Mapping

from conjugate import Numbers, Real, Summary, hyperparameter
from conjugate.domains import positive, real
from conjugate.probability import Normal, StudentT, sqrt
from conjugate.statistics import Moments
from conjugate_families.normal_sample import MeanAndVariancePrior, published_moments


class NormalInverseGamma(MeanAndVariancePrior):
    """x ~ Normal(m, v), m ~ Normal(mean, v / kappa), v ~ InverseGamma(alpha, beta).

    The unknowns m and v are named "mean" and "variance". The marginal of the mean is a Student t
    with 2 alpha degrees of freedom, and so is the predictive.

    Parameters
    ----------
    mean, kappa
        The centre of the belief about the mean, and how many observations that is worth.
    alpha, beta
        Half the observations, and half their sum of squared deviations, that the belief about
        the variance is worth.

    Examples
    --------
    >>> posterior = NormalInverseGamma(mean=0, kappa=1, alpha=1, beta=1).update([3, 4, 5])
    >>> posterior
    NormalInverseGamma(mean=3, kappa=4, alpha=2.5, beta=8)
    >>> posterior.parameter.marginal("mean").interval(0.95)
    (0.7008..., 5.2991...)
    """

    mean: Numbers = hyperparameter(real)
    kappa: Numbers = hyperparameter(positive)
    alpha: Numbers = hyperparameter(positive)
    beta: Numbers = hyperparameter(positive)
    observation = real
    unknowns = ("mean", "variance")
    derivation = """
        let: m = mean
        model: x ~ Normal(mu, v)
        row: exp(-(x - mu)^2 / (2 * v)) / sqrt(2 * pi * v)
        data: n = sum(1) = sample.count; M = sum(x) / n = sample.mean;
            S = sum((x - M)^2) = sample.squares
    """

    def statistics(self, x: Real) -> dict[str, Moments]:
        return {"sample": Moments(x)}

    def likelihood(self, theta: Mapping[str, Real]) -> Normal:
        return Normal(theta["mean"], sqrt(theta["variance"]))

    def closed_form_predictive(self) -> StudentT:
        return self.next_value()

    def summary_from(self, *, count: float, mean: float, sd: float) -> Summary:
        """A sample's size, mean and standard deviation (divisor count - 1)."""
        sample = published_moments(count, mean, sd)
        return self.summary_of(sample.count, sample=sample)

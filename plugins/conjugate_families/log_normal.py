"""Positive amounts whose logarithms are Normal."""

from collections.abc import Mapping
from typing import Self

from conjugate import Numbers, Real, Summary, hyperparameter
from conjugate.domains import positive, real
from conjugate.probability import Exp, Normal, log, sqrt
from conjugate.statistics import Moments
from conjugate_families.normal_sample import MeanAndVariancePrior, published_moments


class LogNormal(MeanAndVariancePrior):
    """log x ~ Normal(m, v), m ~ Normal(log_mean, v / kappa), v ~ InverseGamma(alpha, beta).

    The unknowns m and v, named "log_mean" and "log_variance", are the mean and the variance of
    log x. The predictive has a median and quantiles, but its mean is infinite.

    Parameters
    ----------
    log_mean, kappa
        The centre of the belief about the mean of log x, and how many observations that is worth.
    alpha, beta
        Half the observations, and half the sum of squared deviations of their logarithms, that
        the belief about the variance is worth.

    Examples
    --------
    >>> posterior = LogNormal.reference().update([10, 20, 40])
    >>> round(posterior.predictive().median(), 9), posterior.predictive().mean()
    (20.0, inf)
    """

    log_mean: Numbers = hyperparameter(real)
    kappa: Numbers = hyperparameter(positive)
    alpha: Numbers = hyperparameter(positive)
    beta: Numbers = hyperparameter(positive)
    observation = positive
    unknowns = ("log_mean", "log_variance")
    derivation = """
        let: m = log_mean
        model: log(x) ~ Normal(mu, v)
        row: exp(-(log(x) - mu)^2 / (2 * v)) / (x * sqrt(2 * pi * v))
        data: n = sum(1) = sample.count; M = sum(log(x)) / n = sample.mean;
            S = sum((log(x) - M)^2) = sample.squares
    """

    def statistics(self, x: Real) -> dict[str, Moments]:
        return {"sample": Moments(log(x))}

    def likelihood(self, theta: Mapping[str, Real]) -> Exp:
        return Exp(Normal(theta["log_mean"], sqrt(theta["log_variance"])))

    def closed_form_predictive(self) -> Exp:
        """The log-t distribution."""
        return Exp(self.next_value())

    def closed_form_log_evidence(self, posterior: Self, sample: Moments) -> Real:
        log_jacobian = -sample.count * sample.mean  # d log x / dx = 1 / x, for each row
        return super().closed_form_log_evidence(posterior, sample) + log_jacobian

    def summary_from(self, *, count: float, log_mean: float, log_sd: float) -> Summary:
        """A sample's size, and the mean and the sd (divisor count - 1) of its logarithms."""
        sample = published_moments(count, log_mean, log_sd, prefix="log_")
        return self.summary_of(sample.count, sample=sample)

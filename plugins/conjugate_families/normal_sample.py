"""What the families of Normal data have in common."""

import math
from typing import ClassVar, Self

from conjugate import ConjugatePair, Real
from conjugate.domains import non_negative, positive_count, read_number, real
from conjugate.probability import InverseGamma, MeanAndVariance, StudentT, log, sqrt
from conjugate.statistics import Moments


def published_moments(count: float, mean: float, sd: float, prefix: str = "") -> Moments:
    """The moments of a sample known by its size, mean and sd (divisor count - 1), all checked."""
    count = read_number("count", count, positive_count)
    mean = read_number(f"{prefix}mean", mean, real)
    sd = read_number(f"{prefix}sd", sd, non_negative)
    return Moments(mean, count, squares=(count - 1) * sd * sd)


class MeanAndVariancePrior(ConjugatePair):
    """A Normal-inverse-gamma belief about the mean and the variance of x, or of a transform of x.

    A subclass declares kappa, alpha, beta and a hyperparameter named like the unknown mean.
    """

    unknowns: ClassVar[tuple[str, str]]
    kappa: Real
    alpha: Real
    beta: Real
    derivation = """
        belief: mu ~ Normal(m, v / kappa); v ~ InverseGamma(alpha, beta)
        prior: sqrt(kappa / (2 * pi)) * beta^alpha / gamma(alpha) * v^(-alpha - 3 / 2)
            * exp(-(2 * beta + kappa * (mu - m)^2) / (2 * v))
        likelihood: v^(-n / 2) * exp(-(S + n * (mu - M)^2) / (2 * v))
        update: kappa' = kappa + n; m' = (kappa * m + n * M) / kappa'; alpha' = alpha + n / 2;
            beta' = beta + S / 2 + kappa * n * (M - m)^2 / (2 * kappa')
        worth: {kappa} observations about {mu}. About {v} it is worth {2 * alpha} squared
            deviations that add up to {2 * beta}.
        average: m by kappa; M by n
    """

    @property
    def location(self) -> Real:
        """The centre of the belief about the mean."""
        return getattr(self, self.unknowns[0])

    def absorb(self, sample: Moments) -> Self:
        # The prior counts as kappa observations at its own mean.
        both = Moments(self.location, count=self.kappa).merge(sample)
        return self.replace(
            **{self.unknowns[0]: both.mean},
            kappa=both.count,
            alpha=self.alpha + sample.count / 2,
            beta=self.beta + both.squares / 2,
        )

    @property
    def parameter(self) -> MeanAndVariance:
        return MeanAndVariance(self.location, self.kappa, self.alpha, self.beta, self.unknowns)

    def next_value(self) -> StudentT:
        """The predictive distribution, on the scale where the data are Normal."""
        variance_per_beta = (1 + 1 / self.kappa) / self.alpha
        return StudentT(2 * self.alpha, self.location, sqrt(self.beta * variance_per_beta))

    def closed_form_log_evidence(self, posterior: Self, sample: Moments) -> Real:
        """Likelihood times prior over posterior, at a posterior mean that is never rounded.

        Near 1e9 floats are 1e-7 apart, which a sharp posterior would notice.
        """
        before, after = (InverseGamma(it.alpha, it.beta) for it in (self, posterior))
        variance = after.centre()
        squares = Moments(self.location, count=self.kappa).merge(sample).squares
        misfit = sample.count * (log(variance) + math.log(math.tau)) + squares / variance
        narrowing = log(posterior.kappa) - log(self.kappa)
        log_ratio = before.log_density(variance) - after.log_density(variance)
        return log_ratio - (misfit + narrowing) / 2

    @classmethod
    def reference(cls) -> Self:
        """The prior 1 / variance: improper until it has seen two different values."""
        return cls.improper(**{cls.unknowns[0]: 0.0}, kappa=0.0, alpha=-0.5, beta=0.0)

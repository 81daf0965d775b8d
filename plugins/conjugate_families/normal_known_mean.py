"""The size of the noise about a known value."""

from typing import Any, Self

from conjugate import ConjugatePair, Numbers, Real, Summary, constant, hyperparameter
from conjugate.domains import positive, real
from conjugate.probability import InverseGamma, Normal, StudentT, sqrt
from conjugate.statistics import Sum
from conjugate_families.normal_sample import published_moments


class NormalKnownMean(ConjugatePair):
    """x ~ Normal(known_mean, theta), theta ~ InverseGamma(shape, scale).

    theta is the variance. The precision, 1 / theta, is Gamma(shape, rate=scale).

    Parameters
    ----------
    shape, scale
        Half the observations, and half their sum of squared errors, that the belief is worth.
    known_mean
        The mean of the observations.

    Examples
    --------
    >>> NormalKnownMean(shape=1, scale=1, known_mean=10).update([9, 13])
    NormalKnownMean(shape=2, scale=6, known_mean=10)
    """

    shape: Numbers = hyperparameter(positive)
    scale: Numbers = hyperparameter(positive)
    known_mean: Numbers = constant(real)
    observation = real
    unknown_name = "variance"
    derivation = """
        let: a = shape; b = scale; mu = known_mean
        model: x ~ Normal(mu, theta)
        belief: theta ~ InverseGamma(a, b)
        prior: b^a / gamma(a) * theta^(-a - 1) * exp(-b / theta)
        row: exp(-(x - mu)^2 / (2 * theta)) / sqrt(2 * pi * theta)
        data: n = sum(1); S = sum((x - mu)^2) = squares
        likelihood: theta^(-n / 2) * exp(-S / (2 * theta))
        update: a' = a + n / 2; b' = b + S / 2
        worth: {2 * a} observations whose squared errors add up to {2 * b}. Its mean, if
            finite, weighs two fewer.
        average: b / (a - 1) by 2 * (a - 1); S / n by n
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        return {"n": Sum(1.0), "squares": Sum((x - self.known_mean) ** 2)}

    def absorb(self, n: Real, squares: Real) -> Self:
        return self.replace(shape=self.shape + n / 2, scale=self.scale + squares / 2)

    @property
    def parameter(self) -> InverseGamma:
        return InverseGamma(self.shape, self.scale)

    def likelihood(self, theta: Real) -> Normal:
        return Normal(self.known_mean, sqrt(theta))

    def closed_form_predictive(self) -> StudentT:
        return StudentT(2 * self.shape, self.known_mean, sqrt(self.scale / self.shape))

    def summary_from(self, *, count: float, mean: float, sd: float) -> Summary:
        """A sample's size, mean and standard deviation (divisor count - 1)."""
        sample = published_moments(count, mean, sd)
        bias = sample.mean - self.known_mean
        squares = sample.squares + sample.count * bias * bias
        return self.summary_of(sample.count, n=Sum(sample.count), squares=Sum(squares))

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """Jeffreys' prior 1 / theta: improper until it has seen a value other than the mean."""
        return cls.improper(shape=0.0, scale=0.0, **constants)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real, known_mean: float) -> dict[str, Real]:
        """The shape is 1 + strength / 2, so that ``mean`` weighs as much as that many squares."""
        return {"shape": 1 + strength / 2, "scale": mean * strength / 2}

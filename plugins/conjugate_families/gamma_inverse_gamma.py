"""Positive amounts with a heavy tail of known shape and an unknown scale."""

from typing import Any

from conjugate import Numbers, Real, constant
from conjugate.domains import positive
from conjugate.probability import BetaPrime, InverseGamma
from conjugate.statistics import Sum
from conjugate_families.gamma_prior import GammaPrior


class GammaInverseGamma(GammaPrior):
    """x ~ InverseGamma(known_shape, theta), theta ~ Gamma(shape, rate).

    theta is the scale of x, and so the rate of 1 / x.

    Parameters
    ----------
    shape, rate
        The belief is worth shape / known_shape observations, whose reciprocals add up to rate.
    known_shape
        The shape of the observations' distribution.

    Examples
    --------
    >>> GammaInverseGamma(shape=1, rate=1, known_shape=3).update([2, 4])
    GammaInverseGamma(shape=7, rate=1.75, known_shape=3)
    """

    known_shape: Numbers = constant(positive)
    observation = positive
    unknown_name = "scale"
    derivation = """
        let: k = known_shape
        model: x ~ InverseGamma(k, theta)
        row: theta^k / gamma(k) * x^(-k - 1) * exp(-theta / x)
        data: s = sum(k) = events; t = sum(1 / x) = exposure
        predictive: x^(-k - 1) * b^a / (B(k, a) * (b + 1 / x)^(a + k))
        worth: {a / k} observations whose reciprocals add up to {b}.
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        return {"events": Sum(self.known_shape), "exposure": Sum(1 / x)}

    def likelihood(self, theta: Real) -> InverseGamma:
        return InverseGamma(self.known_shape, theta)

    def closed_form_predictive(self) -> BetaPrime:
        return BetaPrime(self.shape, self.known_shape, scale=1 / self.rate)

    @classmethod
    def events_per_observation(cls, **constants: Any) -> Real:
        return constants["known_shape"]

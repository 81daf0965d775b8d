"""Positive amounts with a known shape and an unknown rate."""

from typing import Any

from conjugate import Numbers, Real, constant
from conjugate.domains import positive
from conjugate.probability import BetaPrime, Gamma
from conjugate.statistics import Sum
from conjugate_families.gamma_prior import GammaPrior


class GammaGamma(GammaPrior):
    """x ~ Gamma(known_shape, theta), theta ~ Gamma(shape, rate).

    theta is a rate, so the mean of x is known_shape / theta.

    Parameters
    ----------
    shape, rate
        The belief is worth shape / known_shape observations, whose total is rate.
    known_shape
        The shape of the observations' distribution.

    Examples
    --------
    >>> GammaGamma(shape=1, rate=1, known_shape=3).update([2, 5])
    GammaGamma(shape=7, rate=8, known_shape=3)
    """

    known_shape: Numbers = constant(positive)
    observation = positive
    derivation = """
        let: k = known_shape
        model: x ~ Gamma(k, theta)
        row: theta^k / gamma(k) * x^(k - 1) * exp(-theta * x)
        data: s = sum(k) = events; t = sum(x) = exposure
        predictive: x^(k - 1) * b^a / (B(k, a) * (b + x)^(a + k))
        worth: {a / k} observations that add up to {b}.
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        return {"events": Sum(self.known_shape), "exposure": Sum(x)}

    def likelihood(self, theta: Real) -> Gamma:
        return Gamma(self.known_shape, theta)

    def closed_form_predictive(self) -> BetaPrime:
        return BetaPrime(self.known_shape, self.shape, scale=self.rate)

    @classmethod
    def events_per_observation(cls, **constants: Any) -> Real:
        return constants["known_shape"]

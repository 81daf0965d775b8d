"""Counts of events over some exposure."""

from typing import Self

from conjugate import ConjugatePair, Covariate, Numbers, Real, Summary, hyperparameter
from conjugate.domains import count, non_negative, positive, read_number
from conjugate.probability import Gamma, NegativeBinomial, Poisson
from conjugate.statistics import Sum


class GammaPoisson(ConjugatePair):
    """x ~ Poisson(theta * exposure), theta ~ Gamma(shape, rate).

    Parameters
    ----------
    shape, rate
        The events, and the exposure over which they fell, that the belief is worth.

    Examples
    --------
    >>> GammaPoisson(shape=3, rate=5).update(30, exposure=20)
    GammaPoisson(shape=33, rate=25)
    """

    shape: Numbers = hyperparameter(positive)
    rate: Numbers = hyperparameter(positive)
    observation = count.per("exposure")
    covariates = {"exposure": Covariate(non_negative, default=1)}
    unknown_name = "rate"
    derivation = """
        let: a = shape; b = rate
        model: x ~ Poisson(theta * exposure)
        belief: theta ~ Gamma(a, b)
        prior: b^a / gamma(a) * theta^(a - 1) * exp(-b * theta)
        row: (theta * exposure)^x * exp(-theta * exposure) / factorial(x)
        data: s = sum(x) = events; t = sum(exposure) = exposure
        likelihood: theta^s * exp(-t * theta)
        update: a' = a + s; b' = b + t
        predictive: choose(x + a - 1, x) * b^a * exposure^x / (b + exposure)^(a + x)
        worth: {a} events in an exposure of {b}.
        average: a / b by b; s / t by t
    """

    def statistics(self, x: Real, exposure: Real) -> dict[str, Sum]:
        return {"events": Sum(x), "exposure": Sum(exposure)}

    def absorb(self, events: Real, exposure: Real) -> Self:
        return self.replace(shape=self.shape + events, rate=self.rate + exposure)

    @property
    def parameter(self) -> Gamma:
        return Gamma(shape=self.shape, rate=self.rate)

    def likelihood(self, theta: Real, exposure: Real = 1) -> Poisson:
        return Poisson(theta * exposure)

    def closed_form_predictive(self, exposure: Real) -> NegativeBinomial:
        return NegativeBinomial(self.shape, odds=exposure / self.rate)

    def summary_from(self, *, events: float, exposure: float) -> Summary:
        """A published count of events, and the total exposure over which they fell."""
        events = read_number("events", events, count)
        exposure = read_number("exposure", exposure, positive if events else non_negative)
        return self.summarize(events, exposure=exposure)

    @classmethod
    def reference(cls) -> Self:
        """Jeffreys' prior, Gamma(1/2, 0): improper until there has been some exposure."""
        return cls.improper(shape=0.5, rate=0.0)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real) -> dict[str, Real]:
        return {"shape": mean * strength, "rate": strength}

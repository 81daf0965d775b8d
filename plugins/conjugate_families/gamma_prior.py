"""What the families with a Gamma belief about a rate have in common."""

from typing import Any, Self

from conjugate import ConjugatePair, Covariate, Numbers, Real, hyperparameter
from conjugate.domains import boolean, positive
from conjugate.probability import Gamma


class GammaPrior(ConjugatePair):
    """A Gamma belief about theta, where data have likelihood theta^events exp(-theta exposure).

    That is so whenever some transform T(x) is Gamma(k, theta): an observation is then worth k
    events in an exposure of T(x). The transform's Jacobian has no theta in it, so it leaves the
    posterior alone, and reaches the evidence through ``likelihood``.
    """

    shape: Numbers = hyperparameter(positive)
    rate: Numbers = hyperparameter(positive)
    unknown_name = "rate"
    derivation = """
        let: a = shape; b = rate
        belief: theta ~ Gamma(a, b)
        prior: b^a / gamma(a) * theta^(a - 1) * exp(-b * theta)
        likelihood: theta^s * exp(-t * theta)
        update: a' = a + s; b' = b + t
        average: a / b by b; s / t by t
    """

    def absorb(self, events: Real, exposure: Real) -> Self:
        return self.replace(shape=self.shape + events, rate=self.rate + exposure)

    @property
    def parameter(self) -> Gamma:
        return Gamma(shape=self.shape, rate=self.rate)

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """Jeffreys' prior 1 / theta, or Gamma(0, 0): improper until there has been an event."""
        return cls.improper(shape=0.0, rate=0.0, **constants)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real, **constants: Any) -> dict[str, Real]:
        """The strength counts observations, each of them complete."""
        shape = strength * cls.events_per_observation(**constants)
        return {"shape": shape, "rate": shape / mean}

    @classmethod
    def events_per_observation(cls, **constants: Any) -> Real:
        """k, the shape of the transformed observation."""
        return 1.0


class GammaHazard(GammaPrior):
    """A `GammaPrior` for lifetimes, of which a censored one adds its exposure but no event."""

    covariates = {"censored": Covariate(boolean, default=False, censors="right")}
    derivation = """
        note: A censored row says only that the lifetime exceeds x, so its term is P(X > x).
    """

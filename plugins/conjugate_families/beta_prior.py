"""What the families that wait for a success have in common."""

from typing import Self

import numpy as np

from conjugate import ConjugatePair, Numbers, Real, hyperparameter
from conjugate.domains import positive
from conjugate.probability import Beta


class BetaPrior(ConjugatePair):
    """A Beta belief about theta, where data have likelihood theta^successes (1 - theta)^failures.

    The rule that ended the trials makes no difference to the posterior, so a subclass only has to
    count its successes and failures.
    """

    alpha: Numbers = hyperparameter(positive)
    beta: Numbers = hyperparameter(positive)
    unknown_name = "probability of success"
    derivation = """
        belief: theta ~ Beta(alpha, beta)
        prior: theta^(alpha - 1) * (1 - theta)^(beta - 1) / B(alpha, beta)
        likelihood: theta^s * (1 - theta)^f
        update: alpha' = alpha + s; beta' = beta + f
        worth: {alpha + beta} trials: {alpha} successes and {beta} failures.
        average: alpha / (alpha + beta) by alpha + beta; s / (s + f) by s + f
    """

    def absorb(self, successes: Real, failures: Real) -> Self:
        return self.replace(alpha=self.alpha + successes, beta=self.beta + failures)

    @property
    def parameter(self) -> Beta:
        return Beta(self.alpha, self.beta)

    @classmethod
    def reference(cls) -> Self:
        """Beta(1/2, 1/2), which is Jeffreys' prior for a single trial."""
        return cls(alpha=0.5, beta=0.5)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real) -> dict[str, Real]:
        """The strength counts single trials."""
        return {"alpha": mean * strength, "beta": (1 - mean) * strength}


def odds_of_failure(theta: Real) -> Real:
    """(1 - theta) / theta, which is infinite where success is impossible."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.divide(1 - theta, theta)

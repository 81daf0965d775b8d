"""Values spread evenly up to an unknown bound."""

from typing import Self

import numpy as np

from conjugate import ConjugatePair, Numbers, Real, Summary, hyperparameter
from conjugate.domains import non_negative, positive, positive_count, read_number
from conjugate.probability import Pareto, Uniform, UniformPareto
from conjugate.statistics import Maximum, Pool, Sum


class ParetoUniform(ConjugatePair):
    """x ~ Uniform(0, theta), theta ~ Pareto(shape, scale).

    A maximum cannot fade, so a stream forgets by ``window`` and refuses ``discount``.

    Parameters
    ----------
    shape, scale
        The number of observations that the belief is worth, and the largest of them.

    Examples
    --------
    >>> ParetoUniform(shape=1, scale=10).update([4, 25, 17])
    ParetoUniform(shape=4, scale=25)
    """

    shape: Numbers = hyperparameter(positive)
    scale: Numbers = hyperparameter(positive)
    observation = non_negative
    unknown_name = "upper bound"
    derivation = """
        let: a = shape; b = scale
        model: x ~ Uniform(0, theta)
        belief: theta ~ Pareto(a, b)
        prior: a * b^a * theta^(-a - 1) * (theta >= b)
        row: (x <= theta) / theta
        data: n = sum(1); M = largest(x) = largest
        likelihood: theta^(-n) * (theta >= M)
        update: a' = a + n; b' = max(b, M)
        predictive: a / (a + 1) * b^a / max(b, x)^(a + 1)
        worth: {a} observations, the largest of them {b}. The bound must exceed every
            value seen, so its posterior mean is no weighted average.
    """

    def statistics(self, x: Real) -> dict[str, Pool]:
        return {"n": Sum(1.0), "largest": Maximum(x)}

    def absorb(self, n: Real, largest: Real) -> Self:
        return self.replace(shape=self.shape + n, scale=np.maximum(self.scale, largest))

    @property
    def parameter(self) -> Pareto:
        return Pareto(self.shape, self.scale)

    def likelihood(self, theta: Real) -> Uniform:
        return Uniform(0.0, theta)

    def closed_form_predictive(self) -> UniformPareto:
        """Flat up to scale, and a power law beyond it."""
        return UniformPareto(self.shape, self.scale)

    def summary_from(self, *, count: float, maximum: float) -> Summary:
        """A sample's size and its largest value."""
        count = read_number("count", count, positive_count)
        maximum = read_number("maximum", maximum, non_negative)
        return self.summary_of(count, n=Sum(count), largest=Maximum(maximum))

    @classmethod
    def reference(cls) -> Self:
        """The prior 1 / theta: improper until it has seen a value above 0."""
        return cls.improper(shape=0.0, scale=0.0)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real) -> dict[str, Real]:
        """The shape is 1 + strength, since the mean is infinite up to a shape of 1."""
        return {"shape": 1 + strength, "scale": mean * strength / (1 + strength)}

"""Families unlike any that ship: one has a discrete unknown, and one has a minimum."""

import numpy as np
from scipy import special, stats

import conjugate as cj
from conjugate.domains import positive, real
from conjugate.probability import Normal
from conjugate.statistics import Maximum, Sum


class Signal(cj.ConjugatePair):
    """x ~ Normal(theta, 1), theta is 0 or 1."""

    logit: float = cj.hyperparameter(real)
    observation = real
    derivation = """
        model: x ~ Normal(theta, 1)
        belief: theta ~ Bernoulli(1 / (1 + exp(-logit)))
        prior: exp(logit * theta) / (1 + exp(logit))
        row: exp(-(x - theta)^2 / 2) / sqrt(2 * pi)
        data: S = sum(x - 1 / 2) = score
        likelihood: exp(S * theta)
        update: logit' = logit + S
    """

    def statistics(self, x):
        return {"score": Sum(x - 0.5)}

    def absorb(self, score):
        return self.replace(logit=self.logit + score)

    @property
    def parameter(self):
        return stats.bernoulli(special.expit(self.logit))

    def likelihood(self, theta):
        return Normal(theta, 1)


class Latency(cj.ConjugatePair):
    """x = theta + Exponential(rate); theta is exponential below a bound."""

    slope: float = cj.hyperparameter(positive)
    bound: float = cj.hyperparameter(real)
    rate: float = cj.constant(positive, default=1)
    observation = real
    derivation = """
        model: x ~ ShiftedExponential(theta, rate)
        belief: theta ~ ReversedExponential(slope, bound)
        prior: slope * exp(slope * (theta - bound)) * (theta <= bound)
        row: rate * exp(-rate * (x - theta)) * (theta <= x)
        data: n = sum(1); m = smallest(x) = -least
        likelihood: exp(n * rate * theta) * (theta <= m)
        update: slope' = slope + n * rate; bound' = min(bound, m)
        predictive: rate * slope / (rate + slope)
            * exp(min(slope * (x - bound), rate * (bound - x)))
    """

    def statistics(self, x):
        return {"n": Sum(1.0), "least": Maximum(-x)}

    def absorb(self, n, least):
        return self.replace(slope=self.slope + n * self.rate, bound=np.minimum(self.bound, -least))

    @property
    def parameter(self):
        return stats.weibull_max(1, self.bound, 1 / self.slope)

    def likelihood(self, theta):
        return stats.expon(theta, 1 / self.rate)

"""Correct families as a newcomer would write them: textbook formulas and frozen scipy laws."""

import numpy as np
from scipy import stats

import conjugate as cj
from conjugate import domains
from conjugate.probability import MeanAndVariance
from conjugate.statistics import Maximum, Moments, Sum


class Laplace(cj.ConjugatePair):
    """scipy takes the log of this density, which underflows."""

    shape: float = cj.hyperparameter(domains.positive)
    scale: float = cj.hyperparameter(domains.positive)
    centre: float = cj.constant(domains.real)
    observation = domains.real

    def statistics(self, x):
        return {"n": Sum(1.0), "distance": Sum(abs(x - self.centre))}

    def absorb(self, n, distance):
        return self.replace(shape=self.shape + n, scale=self.scale + distance)

    @property
    def parameter(self):
        return stats.invgamma(self.shape, scale=self.scale)

    def likelihood(self, theta):
        return stats.laplace(self.centre, theta)


class SummedNormal(cj.ConjugatePair):
    mean: float = cj.hyperparameter(domains.real)
    precision: float = cj.hyperparameter(domains.positive)
    observation = domains.real

    def statistics(self, x):
        return {"n": Sum(1.0), "total": Sum(x)}

    def absorb(self, n, total):
        precision = self.precision + n
        return self.replace(
            mean=(self.precision * self.mean + total) / precision, precision=precision
        )

    @property
    def parameter(self):
        return stats.norm(self.mean, self.precision**-0.5)

    def likelihood(self, theta):
        return stats.norm(theta, 1)

    def closed_form_predictive(self):
        return stats.norm(self.mean, np.sqrt(1 + 1 / self.precision))


class JointWithoutClosedForms(cj.ConjugatePair):
    mean: float = cj.hyperparameter(domains.real)
    kappa: float = cj.hyperparameter(domains.positive)
    alpha: float = cj.hyperparameter(domains.positive)
    beta: float = cj.hyperparameter(domains.positive)
    observation = domains.real

    def statistics(self, x):
        return {"sample": Moments(x)}

    def absorb(self, sample):
        both = Moments(self.mean, count=self.kappa).merge(sample)
        alpha, beta = self.alpha + sample.count / 2, self.beta + both.squares / 2
        return self.replace(mean=both.mean, kappa=both.count, alpha=alpha, beta=beta)

    @property
    def parameter(self):
        return MeanAndVariance(self.mean, self.kappa, self.alpha, self.beta)

    def likelihood(self, theta):
        return stats.norm(theta["mean"], np.sqrt(theta["variance"]))


class SymmetricUniform(cj.ConjugatePair):
    """The support moves with the unknown."""

    shape: float = cj.hyperparameter(domains.positive)
    scale: float = cj.hyperparameter(domains.positive)
    observation = domains.real

    def statistics(self, x):
        return {"n": Sum(1.0), "furthest": Maximum(abs(x))}

    def absorb(self, n, furthest):
        return self.replace(shape=self.shape + n, scale=np.maximum(self.scale, furthest))

    @property
    def parameter(self):
        return stats.pareto(self.shape, scale=self.scale)

    def likelihood(self, theta):
        return stats.uniform(-theta, 2 * theta)


class PowerLaw(cj.ConjugatePair):
    """Its draws can round to either end of the unit interval."""

    shape: float = cj.hyperparameter(domains.positive)
    rate: float = cj.hyperparameter(domains.positive)
    observation = domains.open_unit

    def statistics(self, x):
        return {"n": Sum(1.0), "surprise": Sum(-np.log(x))}

    def absorb(self, n, surprise):
        return self.replace(shape=self.shape + n, rate=self.rate + surprise)

    @property
    def parameter(self):
        return stats.gamma(self.shape, scale=1 / self.rate)

    def likelihood(self, theta):
        return stats.beta(theta, 1)


class ScipyCounts(cj.ConjugatePair):
    shape: float = cj.hyperparameter(domains.positive)
    rate: float = cj.hyperparameter(domains.positive)
    observation = domains.count

    def statistics(self, x):
        return {"n": Sum(1.0), "events": Sum(x)}

    def absorb(self, n, events):
        return self.replace(shape=self.shape + events, rate=self.rate + n)

    @property
    def parameter(self):
        return stats.gamma(self.shape, scale=1 / self.rate)

    def likelihood(self, theta):
        return stats.poisson(theta)

    def closed_form_predictive(self):
        return stats.nbinom(self.shape, self.rate / (self.rate + 1))


STRANGERS = [
    Laplace,
    SummedNormal,
    JointWithoutClosedForms,
    SymmetricUniform,
    PowerLaw,
    ScipyCounts,
]

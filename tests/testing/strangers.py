"""Correct families as a newcomer would write them: textbook formulas and frozen scipy laws."""

import numpy as np
from scipy import stats

import conjugate as cj
from conjugate import domains
from conjugate.probability import (
    Categorical,
    Continuous,
    Dirichlet,
    Gamma,
    Joint,
    Lomax,
    MeanAndVariance,
    Multivariate,
    Normal,
    Scaled,
    StudentT,
    Uniform,
)
from conjugate.statistics import Maximum, Moments, Pool, Sum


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


class NormalGamma(Joint):
    names, parameters = ("mean", "precision"), ("loc", "kappa", "shape", "rate")

    def __init__(self, loc, kappa, shape, rate):
        self.loc, self.kappa, self.shape, self.rate = loc, kappa, shape, rate

    @property
    def batch_shape(self):
        return np.broadcast(self.loc, self.kappa, self.shape, self.rate).shape

    def part(self, name):
        if name == "precision":
            return Gamma(self.shape, self.rate)
        return StudentT(2 * self.shape, self.loc, np.sqrt(self.rate / self.shape / self.kappa))

    def mean_given(self, precision):
        return Normal(self.loc, (self.kappa * precision) ** -0.5)

    def log_density(self, x):
        of_mean = self.mean_given(x["precision"]).log_density(x["mean"])
        return Gamma(self.shape, self.rate).log_density(x["precision"]) + of_mean

    def draw(self, shape, rng):
        precision = Gamma(self.shape, self.rate).draw(shape, rng)
        return {"mean": self.mean_given(precision).draw(shape, rng), "precision": precision}


class PrecisionForm(JointWithoutClosedForms):
    """A joint distribution of its own."""

    joint = NormalGamma

    @property
    def parameter(self):
        return self.joint(self.mean, self.kappa, self.alpha, self.beta)

    def likelihood(self, theta):
        return Normal(theta["mean"], theta["precision"] ** -0.5)

    def closed_form_predictive(self):
        scale = np.sqrt(self.beta / self.alpha * (1 + 1 / self.kappa))
        return StudentT(2 * self.alpha, self.mean, scale)


class BilateralPareto(NormalGamma):
    names, parameters = ("low", "high"), ("left", "right", "shape")

    def __init__(self, left, right, shape):
        self.left, self.right, self.shape = left, right, shape

    @property
    def batch_shape(self):
        return np.broadcast(self.left, self.right, self.shape).shape

    def part(self, name):
        overshoot = Lomax(self.shape, self.right - self.left)
        return (
            Scaled(overshoot, 1, self.right) if name == "high" else Scaled(overshoot, -1, self.left)
        )

    def log_density(self, x):
        a, width = self.shape, x["high"] - x["low"]
        inside = np.log(a * (a + 1) / width**2) + a * np.log((self.right - self.left) / width)
        return np.where((x["low"] <= self.left) & (x["high"] >= self.right), inside, -np.inf)

    def draw(self, shape, rng):
        high = self.part("high").draw(shape, rng)
        return {
            "low": self.left - Lomax(self.shape + 1, high - self.left).draw(shape, rng),
            "high": high,
        }


class BothEnds(cj.ConjugatePair):
    """Whether it is proper depends on two fields."""

    left: float = cj.hyperparameter(domains.real)
    right: float = cj.hyperparameter(domains.real)
    shape: float = cj.hyperparameter(domains.positive)
    observation = domains.real

    def proper_where(self):
        return self.left < self.right

    def statistics(self, x):
        return {"n": Sum(1.0), "least": Maximum(-x), "most": Maximum(x)}

    def absorb(self, n, least, most):
        left, right = np.minimum(self.left, -least), np.maximum(self.right, most)
        return self.replace(left=left, right=right, shape=self.shape + n)

    @property
    def parameter(self):
        return BilateralPareto(self.left, self.right, self.shape)

    def likelihood(self, theta):
        return Uniform(theta["low"], theta["high"])

    @classmethod
    def reference(cls):
        return cls.improper(left=np.inf, right=-np.inf, shape=0.0)


class DirichletRows(Multivariate):
    parameters = ("alpha",)

    def __init__(self, alpha):
        self.alpha, self.event_shape = alpha, alpha.shape[-2:]

    @property
    def batch_shape(self):
        return self.alpha.shape[:-2]

    def marginal(self, row):
        return Dirichlet(self.alpha[..., row, :])

    def log_density(self, x):
        return Dirichlet(self.alpha).log_density(x).sum(-1)

    def draw(self, shape, rng):
        return Dirichlet(self.alpha).draw((*shape, self.alpha.shape[-1]), rng)

    def mean(self):
        return Dirichlet(self.alpha).mean()

    def centre(self):
        return Dirichlet(self.alpha).centre()


class MarkovChain(cj.ConjugatePair):
    """A matrix of hyperparameters, and a category as a covariate."""

    alpha: np.ndarray = cj.hyperparameter(domains.vector(domains.vector(domains.positive)))
    labels: tuple = cj.constant(domains.labels, default=None)
    observation = domains.category
    covariates = {"previous": cj.Covariate(domains.category)}

    def marks(self, state):
        return np.asarray(state)[..., None] == np.arange(self.alpha.shape[-1])

    def statistics(self, x, previous):
        return {"moves": Sum(1.0 * self.marks(previous)[..., None] * self.marks(x)[..., None, :])}

    def absorb(self, moves):
        return self.replace(alpha=self.alpha + moves)

    @property
    def parameter(self):
        return DirichletRows(self.alpha)

    def likelihood(self, theta, previous):
        return Categorical((theta * self.marks(previous)[..., None]).sum(-2), self.labels)

    def closed_form_predictive(self, previous):
        return self.likelihood(self.parameter.mean(), previous)


class LogSum(Pool):
    """The log of a total, which neither overflows nor underflows."""

    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value

    def merge(self, other):
        return LogSum(np.logaddexp(self.value, other.value))

    def scaled(self, weight):
        return LogSum(self.value + np.log(weight))

    def pooled(self, over):
        top = np.maximum(over.max(self.value), -1e300)
        return LogSum(top + np.log(over.sum(np.exp(self.value - over.spread(top)))))


class LogGamma(Continuous):
    """loc + log G, or loc - log G, for G ~ Gamma(shape, 1)."""

    parameters = ("shape", "loc", "sign")

    def __init__(self, shape, loc, sign):
        self.shape, self.loc, self.sign = shape, loc, sign

    @property
    def standard(self):
        return Gamma(self.shape, 1.0).unbounded()[0]

    def log_density(self, x):
        return self.standard.log_density(self.sign * (x - self.loc))

    def log_tail(self, x, upper):
        return self.standard.log_tail(self.sign * (x - self.loc), upper == (self.sign > 0))

    def support(self):
        return -np.inf, np.inf

    def centre(self):
        return self.loc + self.sign * np.log(self.shape)

    def draw(self, shape, rng):
        return self.loc + self.sign * self.standard.draw(shape, rng)


class GumbelLocation(cj.ConjugatePair):
    """A statistic that pools in a way of its own."""

    shape: float = cj.hyperparameter(domains.positive)
    loc: float = cj.hyperparameter(domains.real)
    observation = domains.real

    def statistics(self, x):
        return {"n": Sum(1.0), "log_total": LogSum(-x)}

    def absorb(self, n, log_total):
        return self.replace(shape=self.shape + n, loc=-np.logaddexp(-self.loc, log_total))

    @property
    def parameter(self):
        return LogGamma(self.shape, self.loc, 1)

    def likelihood(self, theta):
        return LogGamma(1.0, theta, -1)


class Waits(cj.ExponentialFamily):
    observation = unknown = domains.positive

    def sufficient(self, x):
        return x

    def natural(self, theta):
        return -theta

    def log_partition(self, theta):
        return -np.log(theta)

    def log_base(self, x):
        return 0.0


STRANGERS = [
    Waits,
    PrecisionForm,
    BothEnds,
    MarkovChain,
    GumbelLocation,
    Laplace,
    SummedNormal,
    JointWithoutClosedForms,
    SymmetricUniform,
    PowerLaw,
    ScipyCounts,
]

"""One ordinary belief of every kind, with a function that makes covariates for n rows."""

import numpy as np

import conjugate as cj
import conjugate_families as f
from tests.plugins import sample_family

MATRIX = np.array([[2.0, 0.3, 0.0], [0.3, 1.0, -0.2], [0.0, -0.2, 0.5]])
VECTOR = np.array([1.0, -2.0, 0.5])
SHAPES, RATE = {"alpha": 4, "beta": 7}, {"shape": 5, "rate": 3}
NORMAL = {"kappa": 2, "alpha": 4, "beta": 3}


def none(n):
    return {}


def trials(n):
    return {"trials": 20}


def design(n):
    return {"design": np.random.default_rng(0).normal(size=(n, 3))}


_WITH_COVARIATES = [
    (f.BetaBinomial(**SHAPES), trials),
    (f.BetaNegativeBinomial(**SHAPES), lambda n: {"successes": 3}),
    (f.DirichletMultinomial(alpha=[1, 2, 3]), trials),
    (f.LinearRegression(mean=VECTOR, precision=MATRIX, alpha=4, beta=3), design),
    (f.LinearRegressionKnownVariance(mean=VECTOR, covariance=MATRIX, noise_sd=2), design),
]
_PLAIN = [
    f.BetaBernoulli(**SHAPES),
    f.BetaGeometric(**SHAPES),
    f.GammaPoisson(**RATE),
    f.GammaExponential(**RATE),
    f.GammaGamma(**RATE, known_shape=2.5),
    f.GammaInverseGamma(**RATE, known_shape=2.5),
    f.GammaWeibull(**RATE, known_shape=1.5),
    f.GammaPareto(**RATE, minimum=2),
    f.NormalKnownMean(shape=5, scale=3, known_mean=1),
    f.NormalKnownVariance(mean=1, sd=2, noise_sd=3),
    f.NormalInverseGamma(mean=1, **NORMAL),
    f.LogNormal(log_mean=1, **NORMAL),
    f.DirichletCategorical(alpha=[1, 2, 3], labels=["red", "green", "blue"]),
    f.MultivariateNormalKnownCovariance(
        mean=VECTOR, covariance=MATRIX, noise_covariance=2 * MATRIX
    ),
    f.MultivariateNormalKnownMean(df=7, scale=MATRIX, known_mean=VECTOR),
    f.NormalInverseWishart(mean=VECTOR, kappa=2, df=7, scale=MATRIX),
    f.ParetoUniform(shape=4, scale=2),
    f.VonMises(direction=1, concentration=2, noise_concentration=3),
    f.GammaShape(total=6, strength=5, known_rate=2),
    f.GammaShapeRate(total=[9, 27], strength=10),
    f.BetaShapes(total=[-34, -14], strength=30),
    f.VonMisesConcentration(total=6, strength=8, known_direction=1),
    sample_family(**RATE),
    cj.Mixture(
        components=[f.BetaBernoulli(**SHAPES), f.BetaBernoulli(alpha=1, beta=1)],
        probabilities=[0.7, 0.3],
    ),
    cj.Hurdle(occurrence=f.BetaBernoulli(**SHAPES), amount=f.GammaExponential(**RATE)),
]
EXAMPLES = {
    type(belief).__name__: (belief, covariates)
    for belief, covariates in [(belief, none) for belief in _PLAIN] + _WITH_COVARIATES
}

"""The shipped families. Each is a plugin, written against the public names of ``conjugate``."""

from conjugate_families.beta_bernoulli import BetaBernoulli
from conjugate_families.beta_binomial import BetaBinomial
from conjugate_families.beta_geometric import BetaGeometric
from conjugate_families.beta_negative_binomial import BetaNegativeBinomial
from conjugate_families.beta_shapes import BetaShapes
from conjugate_families.dirichlet_categorical import DirichletCategorical
from conjugate_families.dirichlet_multinomial import DirichletMultinomial
from conjugate_families.gamma_exponential import GammaExponential
from conjugate_families.gamma_gamma import GammaGamma
from conjugate_families.gamma_inverse_gamma import GammaInverseGamma
from conjugate_families.gamma_pareto import GammaPareto
from conjugate_families.gamma_poisson import GammaPoisson
from conjugate_families.gamma_shape import GammaShape
from conjugate_families.gamma_shape_rate import GammaShapeRate
from conjugate_families.gamma_weibull import GammaWeibull
from conjugate_families.linear_regression import LinearRegression
from conjugate_families.linear_regression_known_variance import LinearRegressionKnownVariance
from conjugate_families.log_normal import LogNormal
from conjugate_families.multivariate_normal_known_covariance import (
    MultivariateNormalKnownCovariance,
)
from conjugate_families.multivariate_normal_known_mean import MultivariateNormalKnownMean
from conjugate_families.normal_inverse_gamma import NormalInverseGamma
from conjugate_families.normal_inverse_wishart import NormalInverseWishart
from conjugate_families.normal_known_mean import NormalKnownMean
from conjugate_families.normal_known_variance import NormalKnownVariance
from conjugate_families.pareto_uniform import ParetoUniform
from conjugate_families.von_mises import VonMises
from conjugate_families.von_mises_concentration import VonMisesConcentration

__all__ = [
    "BetaBernoulli",
    "BetaBinomial",
    "BetaGeometric",
    "BetaNegativeBinomial",
    "BetaShapes",
    "DirichletCategorical",
    "DirichletMultinomial",
    "GammaExponential",
    "GammaGamma",
    "GammaInverseGamma",
    "GammaPareto",
    "GammaPoisson",
    "GammaShape",
    "GammaShapeRate",
    "GammaWeibull",
    "LinearRegression",
    "LinearRegressionKnownVariance",
    "LogNormal",
    "MultivariateNormalKnownCovariance",
    "MultivariateNormalKnownMean",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "NormalKnownMean",
    "NormalKnownVariance",
    "ParetoUniform",
    "VonMises",
    "VonMisesConcentration",
]

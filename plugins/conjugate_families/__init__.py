"""The shipped families. Each is a plugin, written against the public names of ``conjugate``."""

from conjugate_families.beta_bernoulli import BetaBernoulli
from conjugate_families.beta_binomial import BetaBinomial
from conjugate_families.beta_geometric import BetaGeometric
from conjugate_families.beta_negative_binomial import BetaNegativeBinomial
from conjugate_families.gamma_exponential import GammaExponential
from conjugate_families.gamma_gamma import GammaGamma
from conjugate_families.gamma_inverse_gamma import GammaInverseGamma
from conjugate_families.gamma_pareto import GammaPareto
from conjugate_families.gamma_poisson import GammaPoisson
from conjugate_families.gamma_weibull import GammaWeibull
from conjugate_families.log_normal import LogNormal
from conjugate_families.normal_inverse_gamma import NormalInverseGamma
from conjugate_families.normal_known_mean import NormalKnownMean
from conjugate_families.normal_known_variance import NormalKnownVariance
from conjugate_families.pareto_uniform import ParetoUniform
from conjugate_families.von_mises import VonMises

__all__ = [
    "BetaBernoulli",
    "BetaBinomial",
    "BetaGeometric",
    "BetaNegativeBinomial",
    "GammaExponential",
    "GammaGamma",
    "GammaInverseGamma",
    "GammaPareto",
    "GammaPoisson",
    "GammaWeibull",
    "LogNormal",
    "NormalInverseGamma",
    "NormalKnownMean",
    "NormalKnownVariance",
    "ParetoUniform",
    "VonMises",
]

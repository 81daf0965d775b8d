"""Distribution objects, stable special functions and quadrature."""

from conjugate.numerics.elementwise import exp, log, log1p, sqrt, where
from conjugate.probability.adapter import adapt
from conjugate.probability.base import Distribution
from conjugate.probability.beta import Beta, BetaPrime
from conjugate.probability.beta_counts import BetaBinomial, BetaNegativeBinomial
from conjugate.probability.bounds import Pareto, Uniform, UniformPareto
from conjugate.probability.circular import VonMises, VonMisesPredictive
from conjugate.probability.compounding import Compound, compound
from conjugate.probability.counts import Binomial, Poisson
from conjugate.probability.covariance import Covariance
from conjugate.probability.elliptical import MultivariateNormal, MultivariateT
from conjugate.probability.gamma import Gamma, InverseGamma
from conjugate.probability.joint import Independent, Joint, MeanAndVariance
from conjugate.probability.joint_vectors import CoefficientsAndVariance, MeanAndCovariance
from conjugate.probability.mixtures import MixtureOf
from conjugate.probability.multinomial import DirichletMultinomial, Multinomial
from conjugate.probability.multivariate import Multivariate
from conjugate.probability.normal import Normal, StudentT
from conjugate.probability.shares import Categorical, Dirichlet
from conjugate.probability.survival import Exponential, Lomax, Weibull
from conjugate.probability.transforms import Exp, Power, Reciprocal, Scaled
from conjugate.probability.univariate import Continuous, Discrete, Univariate
from conjugate.probability.waiting import NegativeBinomial, Shifted
from conjugate.probability.wishart import InverseWishart
from conjugate.probability.zero_inflated import ZeroInflated

__all__ = [
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "Categorical",
    "CoefficientsAndVariance",
    "Compound",
    "Continuous",
    "Covariance",
    "Dirichlet",
    "DirichletMultinomial",
    "Discrete",
    "Distribution",
    "Exp",
    "Exponential",
    "Gamma",
    "Independent",
    "InverseGamma",
    "InverseWishart",
    "Joint",
    "Lomax",
    "MeanAndCovariance",
    "MeanAndVariance",
    "MixtureOf",
    "Multinomial",
    "Multivariate",
    "MultivariateNormal",
    "MultivariateT",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Power",
    "Reciprocal",
    "Scaled",
    "Shifted",
    "StudentT",
    "Uniform",
    "UniformPareto",
    "Univariate",
    "VonMises",
    "VonMisesPredictive",
    "Weibull",
    "ZeroInflated",
    "adapt",
    "compound",
    "exp",
    "log",
    "log1p",
    "sqrt",
    "where",
]

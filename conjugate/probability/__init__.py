"""Distributions, and elementary functions that serve floats and arrays alike."""

from conjugate.numerics.branches import where
from conjugate.numerics.elementwise import exp, log, log1p, sqrt
from conjugate.probability.continuous.base import Continuous
from conjugate.probability.continuous.beta import Beta, BetaPrime
from conjugate.probability.continuous.gamma import Gamma, InverseGamma
from conjugate.probability.continuous.normal import Normal, StudentT
from conjugate.probability.continuous.pareto import Pareto, UniformPareto
from conjugate.probability.continuous.survival import Exponential, Lomax, Weibull
from conjugate.probability.continuous.uniform import Uniform
from conjugate.probability.continuous.von_mises import VonMises, VonMisesPredictive
from conjugate.probability.discrete.base import Discrete
from conjugate.probability.discrete.beta_binomial import BetaBinomial, BetaNegativeBinomial
from conjugate.probability.discrete.categorical import Categorical
from conjugate.probability.discrete.counts import Binomial, Poisson
from conjugate.probability.discrete.negative_binomial import NegativeBinomial
from conjugate.probability.distribution import Distribution
from conjugate.probability.from_scipy import adapt
from conjugate.probability.joints.conditional import Conditional
from conjugate.probability.joints.joint import Independent, Joint, MeanAndVariance
from conjugate.probability.joints.joint_vectors import CoefficientsAndVariance, MeanAndCovariance
from conjugate.probability.kernels.from_kernel import FromKernel
from conjugate.probability.mixtures.compound import compound
from conjugate.probability.mixtures.compound_kinds import Compound
from conjugate.probability.mixtures.finite import MixtureOf
from conjugate.probability.mixtures.zero_inflated import ZeroInflated
from conjugate.probability.transforms import Exp, Power, Reciprocal, Scaled, Shifted
from conjugate.probability.univariate import Univariate
from conjugate.probability.vectors.base import Multivariate
from conjugate.probability.vectors.covariance import Covariance
from conjugate.probability.vectors.dirichlet import Dirichlet
from conjugate.probability.vectors.multinomial import DirichletMultinomial, Multinomial
from conjugate.probability.vectors.normal import MultivariateNormal, MultivariateT
from conjugate.probability.vectors.wishart import InverseWishart

__all__ = [
    "Beta",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "Categorical",
    "CoefficientsAndVariance",
    "Compound",
    "Conditional",
    "Continuous",
    "Covariance",
    "Dirichlet",
    "DirichletMultinomial",
    "Discrete",
    "Distribution",
    "Exp",
    "Exponential",
    "FromKernel",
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

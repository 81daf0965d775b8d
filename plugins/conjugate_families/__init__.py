"""The shipped families. Each is a plugin, written against the public names of ``conjugate``."""

from conjugate_families.beta_bernoulli import BetaBernoulli
from conjugate_families.gamma_poisson import GammaPoisson

__all__ = ["BetaBernoulli", "GammaPoisson"]

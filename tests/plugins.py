"""Families that the library does not ship, with no closed forms, for testing the framework."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
from scipy import special, stats

from conjugate import ConjugatePair, ExponentialFamily, hyperparameter
from conjugate.domains import Interval, count, positive
from conjugate.statistics import Sum

SAMPLE_PLUGIN = Path(__file__).resolve().parents[1] / "docs" / "examples" / "sample_plugin"


def _import_sample():
    """Load the sample plugin's module from its folder, leaving it out of the registry."""
    spec = spec_from_file_location("gamma_maxwell", SAMPLE_PLUGIN / "gamma_maxwell.py")
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


GammaMaxwell = sample_family = _import_sample().GammaMaxwell


class BetaTriple(ConjugatePair):
    """x ~ Binomial(3, theta), theta ~ Beta(alpha, beta), all in frozen scipy distributions."""

    alpha: float = hyperparameter(positive)
    beta: float = hyperparameter(positive)
    observation = Interval(0, 3, whole=True)

    def statistics(self, x):
        return {"hits": Sum(x), "misses": Sum(3 - x)}

    def absorb(self, hits, misses):
        return self.replace(alpha=self.alpha + hits, beta=self.beta + misses)

    @property
    def parameter(self):
        return stats.beta(self.alpha, self.beta)

    def likelihood(self, theta):
        return stats.binom(3, theta)


class Poisson(ExponentialFamily):
    """`GammaPoisson` by quadrature: `total` is the shape less 1, and `strength` is the rate."""

    observation, unknown = count, positive

    def sufficient(self, x):
        return x

    def natural(self, theta):
        return np.log(theta)

    def log_partition(self, theta):
        return theta

    def log_base(self, x):
        return -special.gammaln(x + 1)

from scipy import stats

from conjugate import ConjugatePair, hyperparameter
from conjugate.domains import positive
from conjugate.probability import Gamma
from conjugate.statistics import Sum


class GammaMaxwell(ConjugatePair):
    """Speeds in a gas: x ~ Maxwell(scale=theta ** -0.5), theta = m / kT ~ Gamma(shape, rate)."""

    shape: float = hyperparameter(positive)
    rate: float = hyperparameter(positive)
    observation = positive

    def statistics(self, x):
        return {"particles": Sum(1.0), "energy": Sum(x * x / 2)}

    def absorb(self, particles, energy):
        return self.replace(shape=self.shape + 1.5 * particles, rate=self.rate + energy)

    @property
    def parameter(self):
        return Gamma(self.shape, self.rate)

    def likelihood(self, theta):
        return stats.maxwell(scale=theta**-0.5)

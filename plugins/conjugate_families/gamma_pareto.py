"""Sizes above a known minimum, with a power-law tail."""

from conjugate import Numbers, Real, constant
from conjugate.domains import positive
from conjugate.probability import Exp, Lomax, Pareto, log1p
from conjugate.statistics import Sum
from conjugate_families.gamma_prior import GammaPrior


class GammaPareto(GammaPrior):
    """P(X > x) = (minimum / x)^theta for x >= minimum, theta ~ Gamma(shape, rate).

    theta is the tail index: the smaller it is, the heavier the tail.

    Parameters
    ----------
    shape, rate
        The observations, and their total of log(x / minimum), that the belief is worth.
    minimum
        The least possible observation.

    Examples
    --------
    >>> GammaPareto(shape=2, rate=1, minimum=10).update([10, 20])
    GammaPareto(shape=4, rate=1.693147..., minimum=10)
    """

    minimum: Numbers = constant(positive)
    observation = positive.at_least("minimum")
    unknown_name = "tail index"
    derivation = """
        let: m = minimum
        model: x ~ Pareto(theta, m)
        row: theta / x * (m / x)^theta
        data: s = sum(1) = events; t = sum(log(x / m)) = exposure
        predictive: a * b^a / (x * (b + log(x / m))^(a + 1))
        worth: {a} observations whose values of {log(x / m)} add up to {b}.
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        log_ratio = log1p((x - self.minimum) / self.minimum)  # exact even just above the minimum
        return {"events": Sum(1.0), "exposure": Sum(log_ratio)}

    def likelihood(self, theta: Real) -> Pareto:
        return Pareto(theta, self.minimum)

    def closed_form_predictive(self) -> Exp:
        """The distribution in which log(x / minimum) is Lomax."""
        return Exp(Lomax(self.shape, self.rate), scale=self.minimum)

"""Lifetimes whose hazard rises or falls as a known power of age."""

from conjugate import Numbers, Real, constant
from conjugate.domains import positive
from conjugate.probability import Lomax, Power, Weibull
from conjugate.statistics import Sum
from conjugate_families.gamma_prior import GammaHazard


class GammaWeibull(GammaHazard):
    """P(X > x) = exp(-theta x^known_shape), theta ~ Gamma(shape, rate).

    The usual Weibull scale is theta^(-1 / known_shape). Where ``censored`` is true, the event had
    not happened by x. The predictive and simulated data are whole lifetimes, never censored ones.

    Parameters
    ----------
    shape, rate
        The events, and the total of x^known_shape, that the belief is worth.
    known_shape
        The Weibull shape. Things wear out if it is above 1, and wear in if it is below.

    Examples
    --------
    >>> GammaWeibull(shape=1, rate=1, known_shape=2).update([3, 4], censored=[False, True])
    GammaWeibull(shape=2, rate=26, known_shape=2)
    """

    known_shape: Numbers = constant(positive)
    observation = positive
    derivation = """
        let: k = known_shape
        model: x ~ Weibull(k, theta)
        row: (theta * k * x^(k - 1))^(1 - censored) * exp(-theta * x^k)
        data: s = sum(1 - censored) = events; t = sum(x^k) = exposure
        predictive: k * x^(k - 1) * a * b^a / (b + x^k)^(a + 1)
        worth: {a} events, in lifetimes whose values of {x^k} add up to {b}.
    """

    def statistics(self, x: Real, censored: Real) -> dict[str, Sum]:
        return {"events": Sum(1 - censored), "exposure": Sum(x**self.known_shape)}

    def likelihood(self, theta: Real, censored: Real = False) -> Weibull:
        return Weibull(self.known_shape, theta)

    def closed_form_predictive(self, censored: Real) -> Power:
        """The Burr distribution."""
        return Power(Lomax(self.shape, self.rate), 1 / self.known_shape)

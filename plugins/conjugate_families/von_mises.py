"""Angles scattered about an unknown direction."""

from typing import Any, Self

import numpy as np

from conjugate import ConjugatePair, Numbers, Real, constant, hyperparameter, probability
from conjugate.domains import angle, non_negative, positive
from conjugate.probability import VonMisesPredictive, where
from conjugate.statistics import Sum


class VonMises(ConjugatePair):
    """x ~ VonMises(theta, noise_concentration), theta ~ VonMises(direction, concentration).

    Angles are in radians, and whole turns make no difference. The belief and each observation
    are arrows, each as long as its concentration, and the posterior is their sum. Data leave
    the direction between -pi and pi.

    Parameters
    ----------
    direction, concentration
        The most likely value of theta, and roughly 1 / its variance. A concentration of 0 is the
        uniform distribution, whose direction means nothing.
    noise_concentration
        The concentration of one observation about theta.

    Examples
    --------
    >>> VonMises(direction=0, concentration=1, noise_concentration=2).update(0)
    VonMises(direction=0, concentration=3, noise_concentration=2)
    """

    direction: Numbers = hyperparameter(angle)
    concentration: Numbers = hyperparameter(non_negative)
    noise_concentration: Numbers = constant(positive)
    observation = angle
    unknown_name = "direction"
    derivation = """
        let: m = direction; kappa = concentration; k = noise_concentration
        model: x ~ VonMises(theta, k)
        belief: theta ~ VonMises(m, kappa)
        prior: exp(kappa * cos(theta - m)) / (2 * pi * I0(kappa))
        row: exp(k * cos(x - theta)) / (2 * pi * I0(k))
        data: C = sum(cos(x)) = cosines; S = sum(sin(x)) = sines
        likelihood: exp(k * C * cos(theta) + k * S * sin(theta))
        update: m' = atan2(kappa * sin(m) + k * S, kappa * cos(m) + k * C);
            kappa' = sqrt((kappa * sin(m) + k * S)^2 + (kappa * cos(m) + k * C)^2)
        worth: {kappa / k} observations, all at the angle {m}. Angles are not averaged: the prior
            and the rows add as arrows, each as long as its concentration.
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        return {"cosines": Sum(np.cos(x)), "sines": Sum(np.sin(x))}

    def absorb(self, cosines: Real, sines: Real) -> Self:
        east = self.concentration * np.cos(self.direction) + self.noise_concentration * cosines
        north = self.concentration * np.sin(self.direction) + self.noise_concentration * sines
        unmoved = (cosines == 0) & (sines == 0)  # no data, or angles that cancel
        return self.replace(
            direction=where(unmoved, self.direction, np.arctan2(north, east)),
            concentration=where(unmoved, self.concentration, np.hypot(east, north)),
        )

    @property
    def parameter(self) -> probability.VonMises:
        return probability.VonMises(self.direction, self.concentration)

    def likelihood(self, theta: Real) -> probability.VonMises:
        return probability.VonMises(theta, self.noise_concentration)

    def closed_form_predictive(self) -> VonMisesPredictive:
        return VonMisesPredictive(self.direction, self.concentration, self.noise_concentration)

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """The uniform distribution on the circle, which is proper."""
        return cls(direction=0.0, concentration=0.0, **constants)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real, noise_concentration: float) -> dict[str, Real]:
        """As sure as ``strength`` observations, all at ``mean``, would make a uniform prior."""
        return {"direction": mean, "concentration": strength * noise_concentration}

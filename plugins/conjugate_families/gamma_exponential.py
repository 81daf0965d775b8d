"""Waits for an event that is as likely at one moment as at any other."""

from conjugate import Real, Summary
from conjugate.domains import count, non_negative, read_number
from conjugate.probability import Exponential, Lomax
from conjugate.statistics import Sum
from conjugate_families.gamma_prior import GammaHazard


class GammaExponential(GammaHazard):
    """x ~ Exponential(theta), theta ~ Gamma(shape, rate).

    theta is a rate, so the mean wait is 1 / theta. Where ``censored`` is true, the event had not
    happened by x. The predictive and simulated data are whole waits, never censored ones.

    Parameters
    ----------
    shape, rate
        The events, and the total time spent waiting, that the belief is worth.

    Examples
    --------
    >>> GammaExponential(shape=1, rate=1).update([4, 6, 9], censored=[False, False, True])
    GammaExponential(shape=3, rate=20)
    """

    observation = non_negative
    derivation = """
        model: x ~ Exponential(theta)
        row: theta^(1 - censored) * exp(-theta * x)
        data: s = sum(1 - censored) = events; t = sum(x) = exposure
        predictive: a * b^a / (b + x)^(a + 1)
        worth: {a} events in a total wait of {b}.
    """

    def statistics(self, x: Real, censored: Real) -> dict[str, Sum]:
        return {"events": Sum(1 - censored), "exposure": Sum(x)}

    def likelihood(self, theta: Real, censored: Real = False) -> Exponential:
        return Exponential(theta)

    def closed_form_predictive(self, censored: Real) -> Lomax:
        return Lomax(self.shape, self.rate)

    def summary_from(self, *, events: float, exposure: float) -> Summary:
        """The number of events, and the total time at risk, censored waits included."""
        events = read_number("events", events, count)
        exposure = read_number("exposure", exposure, non_negative)
        return self.summary_of(max(events, 1.0), events=Sum(events), exposure=Sum(exposure))

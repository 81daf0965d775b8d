"""Failures on the way to a set number of successes."""

from conjugate import Covariate, Real, probability
from conjugate.domains import count, positive_count
from conjugate.probability import NegativeBinomial
from conjugate.statistics import Sum
from conjugate_families.beta_prior import BetaPrior, odds_of_failure


class BetaNegativeBinomial(BetaPrior):
    """x ~ NegativeBinomial(successes, theta), theta ~ Beta(alpha, beta).

    Trials, each a success with probability theta, go on until there have been ``successes``
    successes. x counts the failures.

    Parameters
    ----------
    alpha, beta
        The successes and the failures that the belief is worth.

    Examples
    --------
    >>> BetaNegativeBinomial(alpha=1, beta=1).update([7, 0], successes=3)
    BetaNegativeBinomial(alpha=7, beta=8)
    """

    observation = count
    covariates = {"successes": Covariate(positive_count)}
    derivation = """
        model: x ~ NegativeBinomial(successes, theta)
        note: x counts the failures on the way to a set number of successes.
        row: choose(x + successes - 1, x) * theta^successes * (1 - theta)^x
        data: s = sum(successes) = successes; f = sum(x) = failures
        predictive: choose(x + successes - 1, x) * B(alpha + successes, beta + x) / B(alpha, beta)
    """

    def statistics(self, x: Real, successes: Real) -> dict[str, Sum]:
        return {"successes": Sum(successes), "failures": Sum(x)}

    def likelihood(self, theta: Real, successes: Real) -> NegativeBinomial:
        return NegativeBinomial(successes, odds_of_failure(theta))

    def closed_form_predictive(self, successes: Real) -> probability.BetaNegativeBinomial:
        return probability.BetaNegativeBinomial(successes, self.alpha, self.beta)

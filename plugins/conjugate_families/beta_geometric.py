"""The number of trials that a first success takes."""

from conjugate import Real, Summary
from conjugate.domains import Interval, positive_count, read_number
from conjugate.probability import BetaNegativeBinomial, NegativeBinomial, Shifted
from conjugate.statistics import Sum
from conjugate_families.beta_prior import BetaPrior, odds_of_failure


class BetaGeometric(BetaPrior):
    """P(x) = (1 - theta)^(x - 1) theta for x = 1, 2, ..., theta ~ Beta(alpha, beta).

    x counts the trials up to and including the first success.

    Parameters
    ----------
    alpha, beta
        The successes and the failures that the belief is worth.

    Examples
    --------
    >>> BetaGeometric(alpha=1, beta=1).update([1, 4, 3])
    BetaGeometric(alpha=4, beta=6)
    """

    observation = positive_count
    derivation = """
        model: x ~ Geometric(theta)
        note: x counts the trials up to and including the first success.
        row: theta * (1 - theta)^(x - 1)
        data: s = sum(1) = successes; f = sum(x - 1) = failures
        predictive: B(alpha + 1, beta + x - 1) / B(alpha, beta)
    """

    def statistics(self, x: Real) -> dict[str, Sum]:
        return {"successes": Sum(1.0), "failures": Sum(x - 1)}

    def likelihood(self, theta: Real) -> Shifted:
        return Shifted(NegativeBinomial(1.0, odds_of_failure(theta)), by=1)

    def closed_form_predictive(self) -> Shifted:
        """The beta-geometric distribution."""
        return Shifted(BetaNegativeBinomial(1.0, self.alpha, self.beta), by=1)

    def summary_from(self, *, successes: float, trials: float) -> Summary:
        """Waits for ``successes`` first successes that took ``trials`` trials in all."""
        successes = read_number("successes", successes, positive_count)
        trials = read_number("trials", trials, Interval(low=successes, whole=True))
        return self.summary_of(
            successes, successes=Sum(successes), failures=Sum(trials - successes)
        )

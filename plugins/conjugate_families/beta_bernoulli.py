"""Successes and failures: the pencil factory's model."""

from typing import Self

from conjugate import ConjugatePair, Covariate, Numbers, Real, Summary, hyperparameter
from conjugate.domains import Interval, count, positive, read_number
from conjugate.probability import Beta, BetaBinomial, Binomial
from conjugate.statistics import Sum


class BetaBernoulli(ConjugatePair):
    """x ~ Binomial(trials, theta), theta ~ Beta(alpha, beta).

    With the default of one trial, x is 1 for a success and 0 for a failure.

    Parameters
    ----------
    alpha, beta
        The successes and the failures that the belief is worth.

    Examples
    --------
    >>> BetaBernoulli(alpha=5, beta=5).update([1] * 4 + [0] * 26)
    BetaBernoulli(alpha=9, beta=31)
    """

    alpha: Numbers = hyperparameter(positive)
    beta: Numbers = hyperparameter(positive)
    observation = count.at_most("trials")
    covariates = {"trials": Covariate(count, default=1)}
    unknown_name = "probability of success"
    derivation = """
        model: x ~ Binomial(trials, theta)
        belief: theta ~ Beta(alpha, beta)
        prior: theta^(alpha - 1) * (1 - theta)^(beta - 1) / B(alpha, beta)
        row: choose(trials, x) * theta^x * (1 - theta)^(trials - x)
        data: s = sum(x) = successes; f = sum(trials - x) = failures
        likelihood: theta^s * (1 - theta)^f
        update: alpha' = alpha + s; beta' = beta + f
        predictive: choose(trials, x) * B(alpha + x, beta + trials - x) / B(alpha, beta)
        worth: {alpha + beta} trials: {alpha} successes and {beta} failures.
        average: alpha / (alpha + beta) by alpha + beta; s / (s + f) by s + f
    """

    def statistics(self, x: Real, trials: Real) -> dict[str, Sum]:
        return {"successes": Sum(x), "failures": Sum(trials - x)}

    def absorb(self, successes: Real, failures: Real) -> Self:
        return self.replace(alpha=self.alpha + successes, beta=self.beta + failures)

    @property
    def parameter(self) -> Beta:
        return Beta(self.alpha, self.beta)

    def likelihood(self, theta: Real, trials: Real = 1) -> Binomial:
        return Binomial(trials, theta)

    def closed_form_predictive(self, trials: Real) -> BetaBinomial:
        return BetaBinomial(trials, self.alpha, self.beta)

    def summary_from(self, *, successes: float, trials: float) -> Summary:
        """A published count of successes, and the trials that it is out of."""
        trials = read_number("trials", trials, count)
        successes = read_number("successes", successes, Interval(0, trials, whole=True))
        return self.summarize(successes, trials=trials)

    @classmethod
    def reference(cls) -> Self:
        """Jeffreys' prior, Beta(1/2, 1/2)."""
        return cls(alpha=0.5, beta=0.5)

    @classmethod
    def with_mean(cls, mean: Real, strength: Real) -> dict[str, Real]:
        return {"alpha": mean * strength, "beta": (1 - mean) * strength}

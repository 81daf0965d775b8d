"""Rows of counts, one for each category."""

from conjugate import Covariate, Real, probability
from conjugate.domains import count, per_category
from conjugate.statistics import Sum
from conjugate_families.dirichlet_prior import DirichletPrior


class DirichletMultinomial(DirichletPrior):
    """x ~ Multinomial(trials, theta), theta ~ Dirichlet(alpha).

    An observed row's ``trials`` is its total. The predictive and a simulation must be told it.

    Parameters
    ----------
    alpha
        For each category, the count that the belief is worth.
    labels
        The names of the categories. A dict or a data frame of counts is then read by them.

    Examples
    --------
    >>> DirichletMultinomial(alpha=[1, 1, 1]).update([1, 2, 3])
    DirichletMultinomial(alpha=[2, 3, 4])
    """

    observation = per_category(count).adding_up_to("trials")
    covariates = {"trials": Covariate(count, default=lambda x: x.sum(-1))}
    derivation = """
        model: x ~ Multinomial(trials, theta)
        row: factorial(trials) / prod(factorial(x)) * prod(theta^x)
        data: c = sum(x) = counts
        predictive: factorial(trials) / prod(factorial(x)) * B(alpha + x) / B(alpha)
    """

    def statistics(self, x: Real, trials: Real) -> dict[str, Sum]:
        return {"counts": Sum(x)}

    def likelihood(self, theta: Real, trials: Real) -> probability.Multinomial:
        return probability.Multinomial(trials, theta, self.labels)

    def closed_form_predictive(self, trials: Real) -> probability.DirichletMultinomial:
        return probability.DirichletMultinomial(trials, self.alpha, self.labels)

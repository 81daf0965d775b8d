"""One of several categories at a time."""

from typing import Any

from conjugate import InvalidDataError, Real, Summary
from conjugate.domains import DIMENSION, Source, category, count, per_category
from conjugate.probability import Categorical
from conjugate.statistics import Sum, Tally
from conjugate_families.dirichlet_prior import DirichletPrior


class DirichletCategorical(DirichletPrior):
    """x ~ Categorical(theta), theta ~ Dirichlet(alpha).

    Parameters
    ----------
    alpha
        For each category, the number of its observations that the belief is worth.
    labels
        The names of the categories. Without them, x is an index from 0.

    Examples
    --------
    >>> prior = DirichletCategorical(alpha=[1, 1, 1], labels=["red", "green", "blue"])
    >>> prior.update(["red", "blue", "red"]).parameter.marginal("red")
    Beta(alpha=3.0, beta=3.0)
    """

    observation = category
    derivation = """
        model: x ~ Categorical(theta)
        row: theta[x]
        data: c = sum(onehot(x, dimension)) = counts
        predictive: alpha[x] / total(alpha)
    """

    def statistics(self, x: Real) -> dict[str, Tally]:
        return {"counts": Tally(x, size=self.alpha.shape[-1])}

    def likelihood(self, theta: Real) -> Categorical:
        return Categorical(theta, self.labels)

    def closed_form_predictive(self) -> Categorical:
        return self.likelihood(self.parameter.mean())

    def summary_from(self, *, counts: Any) -> Summary:
        """The summary of so many observations of each category: in order, or keyed by label."""
        known = self.known
        counts = per_category(count).read(counts, Source("counts"), known)
        if counts.shape[-1] != known[DIMENSION]:
            raise InvalidDataError(
                f"counts has length {counts.shape[-1]}, but there are {known[DIMENSION]} categories"
            )
        total = counts.sum(-1)
        return self.summary_of(total if total.ndim else float(total), counts=Sum(counts))

"""What the two Dirichlet families have in common."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from conjugate import (
    ConjugatePair,
    InvalidPriorError,
    Numbers,
    Real,
    constant,
    domains,
    hyperparameter,
)
from conjugate.domains import Source, per_category, positive, read_dimension
from conjugate.probability import Dirichlet


class DirichletPrior(ConjugatePair):
    """theta ~ Dirichlet(alpha), where each observation adds to the counts of the categories."""

    alpha: Numbers = hyperparameter(per_category(positive))
    labels: Any = constant(domains.labels, default=None)
    derivation = """
        belief: theta ~ Dirichlet(alpha)
        prior: prod(theta^(alpha - 1)) / B(alpha)
        likelihood: prod(theta^c)
        update: alpha' = alpha + c
        worth: {total(alpha)} observations, shared among the categories as {alpha}.
        average: alpha / total(alpha) by total(alpha); c / total(c) by total(c)
    """

    def absorb(self, counts: Real) -> Self:
        return self.replace(alpha=self.alpha + counts)

    @property
    def parameter(self) -> Dirichlet:
        return Dirichlet(self.alpha, self.labels)

    def validate(self) -> None:
        if self.alpha.shape[-1] < 2:
            raise InvalidPriorError("alpha has one element, but must have two or more categories")

    @classmethod
    def reference(cls, n_categories: Any = None, *, labels: Any = None) -> Self:
        """Jeffreys' prior, 1/2 for each category. Give their number, or their labels."""
        if isinstance(n_categories, Iterable) and labels is None:
            n_categories, labels = None, n_categories
        labels = domains.labels.read(labels, Source("labels", InvalidPriorError), {})
        size = len(labels) if labels and n_categories is None else n_categories
        return cls(alpha=np.full(read_dimension("n_categories", size, axes=1), 0.5), labels=labels)

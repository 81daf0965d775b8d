"""What the two Dirichlet families have in common."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from conjugate import ConjugatePair, InvalidPriorError, Real, constant, domains, hyperparameter
from conjugate.domains import Interval, Known, Source, positive, vector
from conjugate.probability import Dirichlet


class PerCategory(Interval):
    """A number for each category. A dict, a pandas Series or a data frame is read by its keys."""

    def arrange(self, given: Any, source: Source, known: Known) -> Any:
        is_frame = hasattr(given, "columns")
        if not is_frame and not hasattr(given, "keys"):
            return given
        keys = list(getattr(given, "column_names", given.columns) if is_frame else given.keys())
        names = known["labels"] or range(known[domains.DIMENSION])
        if set(keys) <= set(names) and len(set(keys)) == len(keys):
            nothing = np.zeros(np.shape(given[keys[0]]) if keys else ())
            found = [np.array(given[name], object) if name in keys else nothing for name in names]
            return np.stack(found, axis=-1)
        # Keys that cannot be categories say nothing of the order, unless they come from a tally.
        is_numbered = keys == list(range(len(names))) and not set(keys) & set(names)
        if is_numbered or (is_frame and not known["labels"]):
            return given
        raise source.error(
            f"{source.name} is keyed by {keys!r:.200}, but each key must be a different one of "
            f"the categories {list(names)!r:.200}"
        )


class DirichletPrior(ConjugatePair):
    """theta ~ Dirichlet(alpha), where each observation adds to the counts of the categories."""

    alpha: Real = hyperparameter(vector(positive))
    labels: Any = constant(domains.labels, default=None)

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
        return cls(alpha=np.full(domains.read_dimension("n_categories", size), 0.5), labels=labels)

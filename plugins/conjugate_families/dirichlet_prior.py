"""What the two Dirichlet families have in common."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from conjugate import ConjugatePair, InvalidPriorError, Real, constant, domains, hyperparameter
from conjugate.domains import Interval, Known, Source
from conjugate.probability import Dirichlet


class PerCategory(Interval):
    """A number for each category. A dict, a pandas Series or a data frame is read by its keys."""

    def arrange(self, given: Any, source: Source, known: Known) -> Any:
        is_frame = hasattr(given, "columns")
        if not is_frame and not hasattr(given, "keys"):
            return given
        keys = list(getattr(given, "column_names", given.columns) if is_frame else given.keys())
        labels = known.get("labels")
        names = labels or range(known.get(domains.DIMENSION, len(keys)))
        if set(keys) <= set(names) and len(set(keys)) == len(keys):
            found = {key: np.array(given[key], object) for key in keys}
            if len(shapes := {column.shape for column in found.values()} or {()}) > 1:
                raise source.error(f"the columns of {source.name} have different shapes: {shapes}")
            nothing = np.zeros(shapes.pop())
            return np.stack([found.get(name, nothing) for name in names], axis=-1)
        # Keys that cannot be categories say nothing of the order, unless they come from a tally.
        is_numbered = keys == list(range(len(names))) and not set(keys) & set(names)
        if is_numbered or (is_frame and not labels):
            return given
        raise source.error(
            f"{source.name} is keyed by {keys!r:.200}, but each key must be a different one of "
            f"the categories {list(names)!r:.200}"
            + ("" if labels else ". To name them, give labels")
        )


class DirichletPrior(ConjugatePair):
    """theta ~ Dirichlet(alpha), where each observation adds to the counts of the categories."""

    alpha: Real = hyperparameter(PerCategory(low=0.0, open=True, axes=(domains.DIMENSION,)))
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
        return cls(alpha=np.full(domains.read_dimension("n_categories", size), 0.5), labels=labels)

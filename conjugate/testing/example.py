"""What a law is tried on: a prior, another belief with the same constants, and some data."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate.data.reader import read_rows
from conjugate.data.rows import Rows
from conjugate.numerics.arrays import Real


class UnsuitableError(Exception):
    """The example can say nothing about this law, so it is skipped."""


def suppose(holds: Any) -> None:
    """Skip the example unless this holds everywhere."""
    if not np.all(holds):
        raise UnsuitableError


@attrs.frozen(repr=False)
class Data:
    """Rows that suit a belief: ``belief.update(data.x, **data.covariates)``.

    Attributes
    ----------
    x
        A list with an observation for each row, as a user would give it.
    covariates
        Such a list for each covariate that is given.
    """

    x: list[Any]
    covariates: dict[str, Any]

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Iterable[int]) -> "Data":
        chosen = range(len(self))[rows] if isinstance(rows, slice) else list(rows)
        return self.map(lambda column: [column[row] for row in chosen])

    def map(self, change: Callable[[list[Any]], list[Any]]) -> "Data":
        """The same change made to every column."""
        return Data(change(self.x), {name: change(it) for name, it in self.covariates.items()})

    def beside(self, row: int) -> dict[str, Any]:
        """The covariates of one row."""
        return {name: column[row] for name, column in self.covariates.items()}

    def into(self, call: Callable[..., Any], **options: Any) -> Any:
        """``call(x, **covariates, **options)``."""
        return call(self.x, **self.covariates, **options)

    def __repr__(self) -> str:
        return ", ".join([repr(self.x), *(f"{k}={v}" for k, v in self.covariates.items())])


@attrs.frozen(eq=False, slots=False)
class Example:
    """The inputs of a law, with sizes of up to ``10 ** decades``.

    ``data`` is for public calls. ``rows`` and ``row`` hold the same numbers as a family's own
    methods see them, a category as its index, and must never go back into a public call.
    """

    prior: Any
    other: Any
    data: Data
    decades: int
    rounded: Callable[[Any], Any] = lambda value: value
    """Marks a belief or a matrix as the input of a further step, whose rounding is allowed for."""

    @cached_property
    def posterior(self) -> Any:
        """The prior updated with all the data at once."""
        return self.data.into(self.prior.update)

    @cached_property
    def rows(self) -> Rows:
        """The data as floats, with every covariate filled in."""
        return read_rows(self.prior, self.data.x, covariates=self.data.covariates)

    def row(self, index: int) -> tuple[Real, dict[str, Real]]:
        """One of those rows, as if it were not censored: x, and its covariates."""
        covariates = {
            name: it[index] if np.ndim(it) else it for name, it in self.rows.covariates.items()
        }
        uncensored = {name: 0.0 for name, it in self.prior.covariates.items() if it.censors}
        return self.rows.x[index], covariates | uncensored

    def one_by_one(self, belief: Any, data: Data) -> Any:
        """The belief after a separate update for each row."""
        for row, x in enumerate(data.x):
            belief = self.rounded(belief).update(x, **data.beside(row))
        return belief

    def weighted(self, call: Callable[..., Any]) -> tuple[Any, Any]:
        """What a call gives for whole-number weights, and for the rows repeated that often."""
        weights = np.resize([2, 1, 0, 3], len(self.data))
        repeated = self.data[np.repeat(range(len(self.data)), weights)]
        return self.data.into(call, weights=weights), repeated.into(call)

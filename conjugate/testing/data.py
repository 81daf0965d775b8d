"""Observations with their covariates, kept in step."""

from collections.abc import Callable, Iterable
from typing import Any

import attrs


@attrs.frozen(repr=False)
class Data:
    """Rows that suit a belief: ``belief.update(data.x, **data.covariates)``.

    Attributes
    ----------
    x
        A list with an observation for each row.
    covariates
        A list for each covariate that is given.
    """

    x: list[Any]
    covariates: dict[str, list[Any]]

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

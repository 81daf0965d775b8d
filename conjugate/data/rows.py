"""Checked data, as families and statistics see them."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from conjugate.numerics.arrays import Array, Real, Shape

BLOCK = 2**16
"""Numbers handled at a time: few enough to stay in the processor's cache between passes."""


@attrs.frozen(eq=False)
class Rows:
    """Checked float64 data. Each array starts with the row axis and then every batch axis.

    A covariate or weight that is the same for all rows is a float. No weights is None.
    """

    x: Array
    weights: Real | None
    covariates: dict[str, Real]
    shape: Shape  # (rows, *batch), to which those leading axes broadcast
    repeats: int = 0  # how many of the caller's rows were folded into weights

    @property
    def count(self) -> int:
        """How many of the caller's rows these are."""
        return self.shape[0] + self.repeats

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Rows:
        def take(column: Real) -> Real:
            return column[index] if isinstance(column, np.ndarray) else column

        x, covariates = self.x[index], {name: take(it) for name, it in self.covariates.items()}
        return Rows(x, take(self.weights), covariates, (len(x), *self.shape[1:]))

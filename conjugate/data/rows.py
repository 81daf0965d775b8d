"""Checked data, as families and tools see them."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from conjugate.numerics.arrays import Array, Real, Shape


@attrs.define(eq=False)
class Rows:
    """Checked data as floats, a category as its index. ``rows[index]`` chooses some of them.

    Attributes
    ----------
    x
        The observations. Each array here starts with the row axis, and then every batch axis.
    weights
        None if there are none. A weight or a covariate that is the same for all rows is a float.
    covariates
        Every covariate of the family, defaults included.
    shape
        ``(rows, *batch)``, or ``()`` for a lone observation, which has no row axis.
    prior
        The belief that they were read for, with any labels that it adopted from a named table.
    given
        How many rows the caller gave, dropped ones included.
    index, library
        The caller's whole pandas index, and the data's library, or None.
    """

    x: Real
    weights: Real | None
    covariates: dict[str, Real]
    shape: Shape
    prior: Any = None
    _positions: range | Array | None = None
    given: int = 1
    index: Any = None
    library: str | None = None

    @property
    def positions(self) -> Array:
        """Each row's number among the caller's rows, counting those that were dropped."""
        held = range(len(self)) if self._positions is None else self._positions
        return np.arange(held.start, held.stop, held.step) if isinstance(held, range) else held

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def __getitem__(self, index: Any) -> Rows:
        """Some of the rows. ``rows[None]`` gives a lone observation its row axis."""

        def take(column: Real) -> Real:
            return column[index] if isinstance(column, np.ndarray) else column

        if not self.shape and index is not None:
            return self[None][index]
        x, covariates = np.asarray(self.x)[index], self.covariates
        if index is None:
            positions = self._positions
        elif isinstance(index, slice) and self._positions is not None:
            positions = self._positions[index]
        else:
            positions = self.positions[index]
        return attrs.evolve(
            self,
            x=x,
            weights=take(self.weights),
            covariates={name: take(column) for name, column in covariates.items()},
            shape=(len(x), *self.shape[1:]),
            positions=positions,
        )

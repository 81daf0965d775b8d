"""What ``missing="drop"`` does to a block of rows."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from conjugate.data.columns import first_true
from conjugate.data.rows import Rows
from conjugate.numerics.arrays import Array


def fill_in(values: dict[str, Any], columns: Collection[str], leading: int) -> Array | None:
    """Overwrite each incomplete observation with a complete one, and say where they were.

    The stand-ins pass the checks, and keep the other rows at their positions in messages.
    ``leading`` counts the axes of the rows and the batch.
    """
    absent = np.zeros((1,) * leading, bool)
    for name in columns:
        own_axes = tuple(range(leading, values[name].ndim))
        absent = absent | np.isnan(values[name]).any(axis=own_axes)
    if not absent.any():
        return None
    complete = first_true(~absent)
    for name in columns:
        own_shape = values[name].shape[leading:]
        values[name] = np.array(np.broadcast_to(values[name], absent.shape + own_shape))
        values[name][absent] = values[name][complete]
    return absent


def without(rows: Rows, absent: Array) -> Rows:
    """The rows less their stand-ins. In a batch, the other beliefs keep their observations."""
    if absent.ndim > 1:
        weights = ~absent * (1.0 if rows.weights is None else rows.weights)
        rows = attrs.evolve(rows, weights=weights)
    return rows[~absent.reshape(len(rows), -1).all(axis=1)]

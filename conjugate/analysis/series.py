"""One series of rows under one belief: what model checks and change points both start from."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.errors import InvalidDataError
from conjugate.statistics import Pool
from conjugate.tools import Array, Rows, no_rows, read_rows, row_statistics, summarize_rows


def read_series(
    prior: ConjugatePair, data: Any, weights: Any, missing: str, covariates: Mapping[str, Any]
) -> Rows:
    """A copy of the rows that carry weight. Weights that are all 1 are none."""
    if isinstance(data, Summary):
        raise InvalidDataError("`data` is a Summary, but this needs the rows themselves, in order")
    rows = read_rows(prior, data, weights, missing, covariates)
    rows = rows[np.broadcast_to(rows.weights is None or rows.weights > 0, rows.shape)]
    return attrs.evolve(rows, weights=None) if np.all(rows.weights == 1) else rows


def each_row(prior: ConjugatePair, rows: Rows) -> Pool:
    """The statistic of each row, ready to scan or to concatenate."""
    return row_statistics(prior, rows).expanded(rows.shape)


def no_data(prior: ConjugatePair) -> Pool:
    """The statistic of no data, as one row."""
    return summarize_rows(prior, no_rows(prior)).statistics.expanded(()).as_row()


def parts_of(statistics: Pool) -> list[Array]:
    """Every array that the statistics hold."""
    parts: list[Array] = []
    statistics.map(parts.append)
    return parts

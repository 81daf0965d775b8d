"""Rows read only as they are needed, so that a run on an endless source can stop."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.errors import InvalidDataError
from conjugate.tools import Rows, read_blocks


def read_in_order(
    belief: ConjugatePair, data: Any, weights: Any, missing: str, covariates: Mapping[str, Any]
) -> Iterator[Rows]:
    """The rows that have weight, in blocks that start small, since a run may stop early."""
    if isinstance(data, Summary):
        raise InvalidDataError("`data` is a Summary, but when to stop depends on the order of rows")
    for first_row, piece, others in _pieces(data, {"weights": weights, **covariates}):
        weights = others.pop("weights")
        for rows in read_blocks(belief, piece, weights, missing, others, first_row=first_row):
            belief, rest = rows.prior, rows if rows.shape else rows[None]
            if piece is not data:  # the index of a single row labels no others
                rest.index = None
            if rest.weights is not None:
                rest = rest[np.broadcast_to(rest.weights, rest.shape) > 0]
            while len(rest) > 128 and len(rest) > (step := max(rest.positions[0], 128)):
                yield rest[:step]
                rest = rest[step:]
            if len(rest):
                yield rest


def _pieces(data: Any, others: dict[str, Any]) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    """All the data at once; or from a generator one row at a time, with the columns beside it."""
    if not isinstance(data, Iterator | range):
        yield 0, data, others
        return
    given = {name: it for name, it in others.items() if np.iterable(it) and type(it) is not str}
    columns: Any = {name: it if hasattr(it, "shape") else iter(it) for name, it in given.items()}
    for row, x in enumerate(data):
        beside = dict(others)
        for name, it in columns.items():  # a table is sliced, so that it keeps its names
            beside[name] = it[row : row + 1] if hasattr(it, "shape") else list(islice(it, 1))
            if not len(beside[name]):
                raise InvalidDataError(f"`{name}` has length {row}, but `data` is longer")
        yield row, [x], beside

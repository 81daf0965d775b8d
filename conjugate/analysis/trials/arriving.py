"""Rows read only as they are needed, so that a run on an endless source can stop."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.errors import InvalidDataError
from conjugate.tools import Rows, read_blocks


def arriving_rows(
    belief: ConjugatePair, data: Any, weights: Any, missing: str, covariates: Mapping[str, Any]
) -> Iterator[Rows]:
    """The rows that count, in blocks that start small, so that a run can stop early."""
    if isinstance(data, Summary):
        raise InvalidDataError("data is a Summary, but when to stop depends on the order of rows")
    seen = 0
    for first_row, piece, others in _pieces(data, {"weights": weights, **covariates}):
        piece_weights = others.pop("weights")
        for block in read_blocks(
            belief, piece, piece_weights, missing, others, first_row=first_row
        ):
            if block.weights is not None:
                block = block[np.broadcast_to(block.weights, block.shape) > 0]
            while len(block):
                step = max(seen, 128)
                yield block[:step]
                block, seen = block[step:], seen + min(step, len(block))


def _pieces(data: Any, others: dict[str, Any]) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    """A live source is drawn on one row at a time, and later by a 64th of what it has given."""
    if not isinstance(data, Iterator | range):
        yield 0, data, others
        return
    source, first_row = iter(data), 0
    columns = {
        name: iter(value)
        for name, value in others.items()
        if isinstance(value, Iterable)
        and not isinstance(value, str)
        and getattr(value, "ndim", None) != 0
    }
    while True:
        count = min(1 + first_row // 64, 2**16)
        piece = list(islice(source, count))
        beside = {name: list(islice(column, len(piece))) for name, column in columns.items()}
        for name, column in beside.items():
            if len(column) < len(piece):
                length = first_row + len(column)
                raise InvalidDataError(f"{name} has length {length}, but data is longer")
        yield first_row, piece, others | beside
        if len(piece) < count:
            return
        first_row += count

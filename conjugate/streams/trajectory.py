"""The belief after each row, by array operations."""

from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.data.columns import BLOCK
from conjugate.data.reader import read_blocks
from conjugate.data.rows import Rows
from conjugate.numerics.arrays import require_room
from conjugate.numerics.elementwise import quiet
from conjugate.protocol import Belief
from conjugate.streams.state import State
from conjugate.summary import absorb, row_statistics


@quiet
def trajectory(
    start: State[Belief], data: Any, at: Any, weights: Any, missing: str, covariates: dict[str, Any]
) -> Belief:
    """The prior, then the posterior after each row, as one batch. A dropped row changes nothing."""
    prior, clock, memory, _, _ = start
    if not prior.observation.axes:  # or its length might be that of one vector
        require_room("the trajectory", length_hint(data) + 1, batches.cells(prior))
    read = []  # all are read first, so that too many are refused before any work
    for rows in read_blocks(prior, data, weights, missing, covariates):
        require_room("the trajectory", rows.given + 1, batches.cells(prior))
        read.append(rows if rows.shape else rows[None])
    prior = read[0].prior
    pieces = [batches.select(prior, None)]
    for rows, times, after in clock.follow(in_pieces(read), at):
        new = row_statistics(prior, rows)
        totals = memory.totals(new.expanded(rows.shape), times)
        pieces.append(absorb(prior, totals[1:].value, rows.shape))
        memory = memory.faded(after.now).merged(new, times)
    path = batches.concatenate(pieces)
    if sum(map(len, read)) == (given := read[-1].given):
        return path
    kept = np.concatenate([rows.positions for rows in read])
    return batches.select(path, kept.searchsorted(np.arange(given + 1)))


def in_pieces(blocks: Iterable[Rows]) -> Iterator[Rows]:
    """The same rows, in blocks so short that a belief for each row takes little memory."""
    for rows in blocks:
        step = max(2 * BLOCK // max(batches.cells(rows.prior), 1), 16)
        if len(rows) <= step:
            yield rows
        else:
            yield from (rows[start : start + step] for start in range(0, len(rows), step))

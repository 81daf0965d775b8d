"""The belief after each row, when old rows may fade or leave a window."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.data.reader import no_rows
from conjugate.data.rows import BLOCK, Rows
from conjugate.domains import read_number, real
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import require_room, whole_number
from conjugate.numerics.elementwise import quiet
from conjugate.protocol import Belief
from conjugate.streams.memory import Fading, Memory, Sliding
from conjugate.summary import absorb, row_statistics, summarize_rows

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair


def blank_memory(prior: ConjugatePair, discount: Any, window: Any) -> Memory:
    """The memory of a stream that has seen nothing."""
    if discount is not None and window is not None:
        raise InvalidDataError("give discount or window, not both")
    empty = no_rows(prior)
    nothing = summarize_rows(prior, empty).statistics.expanded(prior.batch_shape)
    if window is not None:
        # No stream has 2**62 rows, and array indices hold no more.
        window = min(whole_number("window", window, least=1), 2**62)
        return Sliding.holding(window, nothing.as_row()[:0], 0, nothing)
    factor = 1.0 if discount is None else read_number("discount", discount, real)
    if not 0 < factor <= 1:
        raise InvalidDataError(f"discount is {discount!r}, but must be above 0 and at most 1")
    if factor < 1 and not nothing.can_fade:
        raise InvalidDataError(
            f"{prior.schema.name} keeps a maximum, which cannot fade: use window, not discount"
        )
    return Fading(nothing, factor)


def fitting(prior: ConjugatePair, blocks: Iterable[Rows]) -> Iterator[Rows]:
    """The same blocks, refused if they would make the batch of beliefs grow along the way."""
    for block in blocks:
        block = block if block.shape else block[None]
        if block.shape[1:] != prior.batch_shape:
            raise InvalidDataError(
                f"each row of data has shape {block.shape[1:]}, "
                f"but the batch of beliefs has shape {prior.batch_shape}"
            )
        yield block


def follow(
    prior: Belief, memory: Memory, blocks: Iterable[Rows]
) -> Iterator[tuple[Rows, Belief, Memory]]:
    """Run by run: some rows, the batch of beliefs after each of them, and the memory by then."""
    step = max(2 * BLOCK // max(batches.cells(prior), 1), 16)
    for block in fitting(prior, blocks):
        for start in range(0, len(block), step):
            rows = block[start : start + step]
            with np.errstate(all="ignore"):
                each = row_statistics(prior, rows).expanded(rows.shape)
                path, memory = memory.advance(each, len(rows))
            yield rows, quiet(absorb)(prior, path.value, rows.shape), memory


def trajectory(prior: Belief, blocks: Iterable[Rows], discount: Any, window: Any) -> Belief:
    """The prior, then the posterior after each row, as one batch."""
    runs, length = [prior[None]], 1
    for rows, beliefs, _ in follow(prior, blank_memory(prior, discount, window), blocks):
        runs.append(beliefs)
        length += len(rows)
        require_room("the trajectory", length, batches.cells(prior))
    return batches.concatenate(runs)

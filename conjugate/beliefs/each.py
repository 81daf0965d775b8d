"""A batch of posteriors, one from each row."""

from conjugate.beliefs import batches
from conjugate.data.columns import BLOCK
from conjugate.data.rows import Rows
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Array, require_room
from conjugate.protocol import Belief
from conjugate.summary import absorb, row_statistics


def absorb_each(prior: Belief, rows: Rows) -> Belief:
    """A posterior for each of the caller's rows. Where one was dropped, that is the prior."""
    shape = prior.batch_shape
    if shape and not rows.given:
        return prior
    length = shape[0] if shape and rows.given == 1 else rows.given
    if shape[:1] not in ((), (1,), (length,)):
        raise InvalidDataError(
            f"data has {rows.given} rows, which does not fit a batch of shape {shape}"
        )
    priors = batches.settled(prior, (length, *rows.shape[1:]))
    require_room("the batch of beliefs", batches.cells(priors))
    if len(rows) == rows.given:
        return _in_blocks(priors if shape else prior, rows, length)
    if not len(rows):
        return priors

    def scatter(own_axes: int, unchanged: Array, updated: Array) -> Array:
        values = unchanged.copy()
        values[rows.positions] = updated
        return values

    kept = batches.select(priors, rows.positions) if shape else prior
    return batches.settled(batches.map_leaves(scatter, priors, _in_blocks(kept, rows, len(rows))))


def _in_blocks(prior: Belief, rows: Rows, length: int) -> Belief:
    """Many posteriors are made a block at a time, as the temporary arrays outweigh them."""
    is_batch = bool(prior.batch_shape)
    per_row = batches.cells(prior) // length if is_batch else batches.cells(prior)
    step = max(32 * BLOCK // max(per_row, 1), 1)
    if len(rows) <= step:
        return absorb(prior, row_statistics(prior, rows).value, (length, *rows.shape[1:]))
    posteriors = []
    for start in range(0, length, step):
        block = slice(start, start + step)
        part = batches.select(prior, block) if is_batch else prior
        posteriors.append(_in_blocks(part, rows[block], min(step, length - start)))
    return batches.concatenate(posteriors)

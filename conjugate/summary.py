"""Sufficient statistics with no prior in them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from conjugate.beliefs import batches
from conjugate.beliefs.batches import Belief, same_constant
from conjugate.data.rows import BLOCK, Rows
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Real, plain, require_room
from conjugate.statistics import AllRows, Bundle, Over, Pool

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair


@attrs.frozen(eq=False)
class Signature:
    """What two beliefs must share for a summary made by one to suit the other."""

    family: type
    known: Mapping[str, Any]

    def difference(self, other: Signature) -> str | None:
        """The first difference, as "theirs, not mine", if there is one."""
        if self.family is not other.family and repr(self.family) != repr(other.family):
            return f"{other.family.__name__}, not {self.family.__name__}"  # a rerun cell is alike
        for name, mine in self.known.items():
            theirs = other.known.get(name)
            if isinstance(mine, Signature) and isinstance(theirs, Signature):
                if inner := mine.difference(theirs):
                    return f"{name} {inner}"
            elif not same_constant(mine, theirs):
                return f"{name} {theirs!r}, not {mine!r}"
        return None

    def require(self, other: Signature) -> None:
        """Refuse a summary that was made for another likelihood."""
        if difference := self.difference(other):
            raise InvalidDataError(f"the summary is for {difference}")


@attrs.frozen(eq=False, repr=False)
class Summary:
    """All that some data say about a family's unknown. ``a + b`` summarises both lots.

    Attributes
    ----------
    signature
        The family, known constants and labels that it was made for.
    statistics
        The pooled statistics.
    count
        The number of rows, each counted by its weight. It has the shape of the batch.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> prior = BetaBernoulli(alpha=1, beta=1)
    >>> prior.update(prior.summarize([1, 0]) + prior.summarize([1, 1]))
    BetaBernoulli(alpha=4, beta=2)
    """

    signature: Signature
    statistics: Pool
    count: Real

    def __add__(self, other: Summary) -> Summary:
        if not isinstance(other, Summary):
            raise InvalidDataError(f"only a Summary adds to a Summary, not {other!r:.80}")
        self.signature.require(other.signature)
        require_broadcast(np.shape(self.count), other)
        with np.errstate(all="ignore"):
            merged = self.statistics.merge(other.statistics)
            return Summary(self.signature, merged, self.count + other.count)

    def __radd__(self, other: Any) -> Summary:
        return self if type(other) is int and other == 0 else self + other  # as sum() starts

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Summary):
            return NotImplemented
        if self.signature.difference(other.signature):
            return False
        same = [np.array_equal(self.count, other.count)]
        self.statistics.map(lambda a, b: same.append(np.array_equal(a, b)), other.statistics)
        return all(same)

    def __repr__(self) -> str:
        return f"Summary({self.signature.family.__name__}, count={self.count})"


def require_broadcast(shape: tuple[int, ...], summary: Summary) -> None:
    """Refuse a summary made for another batch shape."""
    try:
        np.broadcast_shapes(shape, np.shape(summary.count))
    except ValueError:
        raise InvalidDataError(
            f"the summary is for a batch of shape {np.shape(summary.count)}, not {shape}"
        ) from None


def contributions(belief: ConjugatePair, rows: Rows) -> Pool:
    """The statistics of each row, weighted. Overflow is left for ``absorbed`` to report."""
    with np.errstate(all="ignore"):
        each = Bundle(belief.statistics(rows.x, **rows.covariates))
        return each if rows.weights is None else each.scaled(rows.weights)


def absorb_each(prior: Belief, rows: Rows) -> Belief:
    """A posterior from each row alone. Many are made in blocks, as temporaries outweigh them."""
    is_paired = prior.batch_shape[:1] == rows.shape[:1]
    per_row = batches.cells(prior) // (max(len(rows), 1) if is_paired else 1)
    require_room("the batch of beliefs", len(rows), per_row)
    step = max(32 * BLOCK // max(per_row, 1), 1)
    if len(rows.x) <= step:
        return batches.absorbed(prior, contributions(prior, rows).value, rows.shape)
    blocks = [slice(start, start + step) for start in range(0, len(rows), step)]
    posteriors = [absorb_each(prior[it] if is_paired else prior, rows[it]) for it in blocks]
    return batches.concatenate(posteriors)


def summarize_rows(belief: ConjugatePair, rows: Rows, over: Over | None = None) -> Summary:
    """Pool the rows: all together, or by group into a batch."""
    over = over or AllRows(len(rows))
    with np.errstate(all="ignore"):
        pooled = contributions(belief, rows).pooled(over)
        count = over.sum(1.0 if rows.weights is None else rows.weights)
    if batch := rows.shape[1:]:
        groups = () if isinstance(over, AllRows) else np.shape(count)[:1]
        count = np.reshape(count, np.shape(count) + (1,) * (len(groups + batch) - np.ndim(count)))
        count = np.broadcast_to(count, groups + batch)
    return Summary(belief.signature, pooled, plain(count))


def summarize_blocks(belief: ConjugatePair, blocks: Iterable[Rows]) -> Summary:
    """Pool one or more blocks of rows."""
    remaining = iter(blocks)
    first = summarize_rows(belief, next(remaining))
    statistics, count = first.statistics, first.count
    for rows in remaining:
        more = summarize_rows(belief, rows)
        with np.errstate(all="ignore"):
            statistics, count = statistics.merge(more.statistics), count + more.count
    return Summary(first.signature, statistics, count)

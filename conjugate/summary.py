"""Sufficient statistics: those of each row, their pooled `Summary`, and absorbing them.

NumPy's warnings are left to the caller to silence. An overflow is reported by `absorb`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate.beliefs import batches, definition
from conjugate.data.rows import Rows
from conjugate.data.schema import Signature
from conjugate.errors import FamilyDefinitionError, InvalidDataError
from conjugate.numerics.arrays import Real, Shape, plain
from conjugate.numerics.branches import some
from conjugate.numerics.elementwise import quiet
from conjugate.protocol import Belief, Family, is_ordinary
from conjugate.statistics import AllRows, Bundle, Over, Pool

_TOO_LARGE = "the data are too large: the posterior overflows a float"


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

    @quiet
    def __add__(self, other: Summary) -> Summary:
        if not isinstance(other, Summary):
            raise InvalidDataError(f"only a Summary adds to a Summary, not {other!r:.80}")
        signature = self.signature.require(other.signature)
        other.require_shape(np.shape(self.count))
        return Summary(signature, self.statistics.merge(other.statistics), self.count + other.count)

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

    def require_shape(self, batch: Shape) -> None:
        """Refuse a batch shape that this summary was not made for."""
        try:
            np.broadcast_shapes(batch, np.shape(self.count))
        except ValueError:
            raise InvalidDataError(
                f"the summary is for a batch of shape {np.shape(self.count)}, not {batch}"
            ) from None


def has_weight(rows: Rows) -> bool:
    """Whether any of the rows counts at all."""
    if rows.shape and not rows.shape[0]:
        return False
    return rows.weights is None or some(rows.weights > 0)


def weighted_statistics(belief: Family, rows: Rows) -> Mapping[str, Pool]:
    """The family's statistics of each row, counted by the row's weight."""
    try:
        each = belief.statistics(rows.x, **rows.covariates)
    except (OverflowError, ZeroDivisionError) as error:  # floats raise where arrays give inf
        raise InvalidDataError(_TOO_LARGE) from error
    if not belief.schema.statistics_are_checked:
        definition.check_statistics(belief, each)
    return each if rows.weights is None else Bundle(each).scaled(rows.weights).pools


def row_statistics(belief: Family, rows: Rows) -> Bundle:
    """The weighted statistics of each row, as one object to scan, merge or index."""
    return Bundle(weighted_statistics(belief, rows))


def pool(
    each: Mapping[str, Pool], rows: Rows, earlier: Mapping[str, Pool] | None
) -> Mapping[str, Pool]:
    """The statistics of all these rows together, and of any earlier ones."""
    if rows.shape:
        over = AllRows(rows.shape[0])
        each = {name: statistic.pooled(over) for name, statistic in each.items()}
    if earlier:
        each = {name: earlier[name].merge(statistic) for name, statistic in each.items()}
    return each


def absorb(prior: Belief, statistics: Mapping[str, Any], shape: Shape = ()) -> Belief:
    """The family's ``absorb``, made fit for users: of one batch shape, or refused if too large."""
    try:
        posterior = prior.absorb(**statistics)
    except (OverflowError, ZeroDivisionError) as error:
        raise InvalidDataError(_TOO_LARGE) from error
    except TypeError:
        definition.require_signature(type(prior), "absorb", [], statistics)
        raise
    if type(posterior) is not type(prior):
        raise FamilyDefinitionError(
            f"{prior.schema.name}.absorb returned {posterior!r:.60}, "
            "but must return a belief: write return self.replace(...)"
        )
    if not shape and is_ordinary(posterior):
        return posterior
    return batches.settled_if_finite(prior, posterior, shape)


@quiet
def summarize_rows(belief: Family, rows: Rows, over: Over | None = None) -> Summary:
    """Pool the rows: all together, or by group into a batch."""
    rows = rows if rows.shape else rows[None]
    over = over or AllRows(len(rows))
    pooled = row_statistics(belief, rows).pooled(over)
    count = over.sum(1.0 if rows.weights is None else rows.weights)
    if batch := rows.shape[1:]:
        groups = () if isinstance(over, AllRows) else np.shape(count)[:1]
        count = np.reshape(count, np.shape(count) + (1,) * (len(groups + batch) - np.ndim(count)))
        count = np.broadcast_to(count, groups + batch)
    return Summary(belief.signature, pooled, plain(count))

"""The sufficient statistics of each group: pooled from rows, and merged between tables."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from conjugate import ConjugatePair, Summary, tools
from conjugate.analysis.series import no_data
from conjugate.analysis.tables.keys import Key, read_key
from conjugate.errors import InvalidDataError
from conjugate.statistics import EachGroup, concatenate
from conjugate.tools import Array

BLOCK = 2**16  # rows counted at a time, so that the temporary arrays stay in the cache


@attrs.frozen(eq=False)
class Grouped:
    """A summary for each label, in rising order of label."""

    prior: ConjugatePair  # with any labels that it has adopted from named columns
    labels: tuple[Any, ...]
    summary: Summary
    dropped: int = 0

    @classmethod
    def empty(cls, prior: ConjugatePair, dropped: int = 0) -> Grouped:
        """What a table with no complete row holds."""
        return cls(prior, (), Summary(prior.signature, no_data(prior)[:0], np.zeros(0)), dropped)

    @np.errstate(all="ignore")
    def __add__(self, later: Grouped) -> Grouped:
        dropped = self.dropped + later.dropped
        if not self.labels or not later.labels:
            return attrs.evolve(self if self.labels else later, dropped=dropped)
        if self.labels == later.labels:
            return Grouped(later.prior, self.labels, self.summary + later.summary, dropped)
        key = read_key(np.fromiter(self.labels + later.labels, object), "each key", "raise")
        over = EachGroup(key.codes, len(key.labels))
        statistics = concatenate([self.summary.statistics, later.summary.statistics]).pooled(over)
        count = over.sum(np.append(self.summary.count, later.summary.count))
        summary = Summary(later.summary.signature, statistics, count)
        return _in_order(later.prior, key.labels, summary, np.arange(len(count)), dropped)


def summarize_groups(
    prior: ConjugatePair,
    data: Any,
    groups: Any,
    weights: Any,
    missing: str,
    covariates: Mapping[str, Any],
) -> Grouped:
    """Summarise the rows of each group. `groups` has a label for each row, or is their `Key`."""
    key = groups if isinstance(groups, Key) else read_key(groups, "groups", missing)
    if key.absent is not None:  # a blank weight has the reader drop the row, whatever it holds
        weights = tools.as_array(1.0 if weights is None else weights, tools.Source("weights"))
        if weights.size in (1, len(key.codes)):
            weights = np.ma.masked_array(np.resize(weights, len(key.codes)), key.absent)
    elif weights is None and (frequencies := _frequencies(key, data, covariates)):
        with suppress(InvalidDataError):  # the long way round finds the row to blame
            return _pool(prior, *frequencies, missing, covariates)
    index = groups.index if nw.dependencies.is_pandas_series(groups) else None
    return _pool(prior, key, data, weights, missing, covariates, index)


def _frequencies(key: Key, data: Any, covariates: Mapping[str, Any]) -> tuple[Key, Any, Any] | None:
    """Many small integers as a frequency table: its key, its values and their counts."""
    are_integers = type(data) is np.ndarray and data.dtype.kind in "biu"
    are_constant = all(map(np.isscalar, covariates.values()))
    if not (are_integers and are_constant and data.shape == key.codes.shape):
        return None
    # The bits of every value together bound them all, in one pass, and are negative if any is.
    span = int(np.bitwise_or.reduce(data)) + 1
    if not 0 < span * len(key.labels) <= len(data) // 8:
        return None
    counts = np.zeros(span * len(key.labels), np.intp)
    scratch = np.empty(BLOCK, np.intp)
    for start in range(0, len(data), BLOCK):
        codes, values = key.codes[start : start + BLOCK], data[start : start + BLOCK]
        cells = np.multiply(codes, span, out=scratch[: len(codes)])
        np.add(cells, values, out=cells, casting="unsafe")
        np.add.at(counts, cells, 1)
    groups, values = np.divmod(cells := np.flatnonzero(counts), span)
    return Key(groups, key.labels), values, counts[cells]


def _pool(
    prior: ConjugatePair,
    key: Key,
    data: Any,
    weights: Any,
    missing: str,
    covariates: Mapping[str, Any],
    index: Any = None,
) -> Grouped:
    width, given = tools.cells(prior), len(key.codes)
    if len(key.labels) * width > given:
        key = key.compacted()
    size = len(key.labels)
    tools.require_room("the statistics of the groups", size, width)
    total: Any = 0
    sizes = np.zeros(size, np.intp)
    least = 16 * (size + 1)  # rows in a block, since each block also costs a pass over the groups
    for rows in tools.read_blocks(prior, data, weights, missing, covariates, at_least=least):
        rows = rows if rows.shape else rows[None]
        if rows.given > given:
            break
        if len(rows):
            over = EachGroup(key.codes if len(rows) == given else key.codes[rows.positions], size)
            total += tools.summarize_rows(rows.prior, rows, over)
            sizes += over.sizes
    if rows.given != given:
        message = f"there must be one label for each row, not {given:,} for {rows.given:,}"
        if prior.observation.axes:
            message += ": an observation is a vector, so give a column for each of its elements"
        raise InvalidDataError(message)
    if index is not None and rows.index is not None:
        tools.require_same_order({"groups": index, "data": rows.index})
    used = np.flatnonzero(sizes)
    if not len(used):
        return Grouped.empty(prior, given)
    return _in_order(rows.prior, key.labels, total, used, given - int(sizes.sum()))


def _in_order(
    prior: ConjugatePair, labels: Array, summary: Summary, used: Array, dropped: int
) -> Grouped:
    """The groups that are `used`, by rising label. Only labels of one kind have an order."""
    try:
        used = used[np.argsort(labels[used], kind="stable")]
    except TypeError as error:
        raise InvalidDataError(f"a key must hold labels of one kind, but {error}") from None
    chosen = slice(None) if np.array_equal(used, np.arange(len(labels))) else used
    statistics = summary.statistics.expanded(labels.shape)[chosen]
    summary = Summary(summary.signature, statistics, summary.count[chosen])
    return Grouped(prior, tuple(labels[chosen].tolist()), summary, dropped)

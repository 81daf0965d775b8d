"""The sufficient statistics of each group: pooled from columns, and merged between tables."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Summary
from conjugate.analysis.series import no_data, parts_of
from conjugate.analysis.tables.keys import Key, joint_key, positions, sorted_labels
from conjugate.errors import InvalidDataError
from conjugate.statistics import EachGroup, concatenate
from conjugate.tools import BLOCK, Array, is_missing, read_rows, require_room, summarize_rows


class RowError(InvalidDataError):
    """Raised with ``(argument, row, rest)``, so that a caller can restate the place."""

    def __str__(self) -> str:
        argument, row, rest = self.args
        return f"{argument}[{row}{rest}"

    def after(self, rows: int) -> RowError:
        """The same error, in a table that has this many rows before it."""
        argument, row, rest = self.args
        return type(self)(argument, row + rows, rest)


@attrs.frozen(eq=False)
class Grouped:
    """A summary for each label, in rising order of label."""

    labels: tuple[Any, ...]
    summary: Summary
    dropped: int = 0

    def __add__(self, other: Grouped) -> Grouped:
        dropped = self.dropped + other.dropped
        if not self.labels or not other.labels:
            return attrs.evolve(self if self.labels else other, dropped=dropped)
        if self.labels == other.labels:
            return Grouped(self.labels, self.summary + other.summary, dropped)
        labels = tuple(sorted_labels(dict.fromkeys(self.labels + other.labels), "each key"))
        places = positions(self.labels + other.labels, labels)
        mine, theirs = np.split(places, [len(self.labels)])
        summary = self._spread(mine, len(labels)) + other._spread(theirs, len(labels))
        return Grouped(labels, summary, dropped)

    def _spread(self, places: Array, size: int) -> Summary:
        """These summaries at these places, and that of no data at the others."""
        source = np.full(size, len(places))
        source[places] = np.arange(len(places))
        statistics = self.summary.statistics
        with np.errstate(all="ignore"):
            nothing = statistics[:0].pooled(EachGroup(places[:0], 1)).expanded((1,))
        padded = concatenate([statistics, nothing])
        return Summary(
            self.summary.signature, padded[source], np.append(self.summary.count, 0.0)[source]
        )


def no_groups(prior: ConjugatePair) -> Grouped:
    """What an empty table holds."""
    return Grouped((), Summary(prior.signature, no_data(prior)[:0], np.zeros(0)))


def require_policy(prior: ConjugatePair, missing: str) -> None:
    """Refuse an unknown ``missing``, even if no row is ever read with it."""
    read_rows(prior, [], None, missing, dict.fromkeys(prior.covariates, ()))


def pool_by_group(
    prior: ConjugatePair,
    keys: Mapping[str, Key] | Key,
    columns: Mapping[str, Any],
    missing: str,
) -> Grouped:
    """Summarise the rows of each group.

    ``columns`` holds "data", any "weights" and the covariates. Each is a number, an array with
    the rows first, or a list of such arrays that are the elements of a vector. Several named
    keys give tuples for labels.
    """
    _require_vectors(prior, columns)
    named = {"groups": keys} if isinstance(keys, Key) else keys
    kept = _complete_rows(named, columns, missing)
    for name, each in named.items():
        if (row := each.first_rounded()) is not None:
            raise RowError(
                name,
                row,
                f"] is the float {each.labels[each.codes[row]]}, which may be several whole "
                "numbers rounded to one: read such keys as integers or as text",
            )
    parts = [
        it if kept is None else attrs.evolve(it, codes=it.codes[kept]) for it in named.values()
    ]
    key = parts[0] if isinstance(keys, Key) else joint_key(parts)
    dropped = 0 if kept is None else len(next(iter(named.values())).codes) - len(kept)
    if not len(key.codes):
        return attrs.evolve(no_groups(prior), dropped=dropped)
    width = sum(part.size for part in parts_of(no_data(prior)))
    if len(key.labels) * width > len(key.codes):
        key = key.compacted()
    require_room("the statistics of the groups", len(key.labels), width)
    summary, sizes = _pool(prior, key.codes, len(key.labels), columns, kept)
    used = key.in_order(sizes > 0)
    statistics = summary.statistics.expanded(sizes.shape)[used]
    summary = Summary(summary.signature, statistics, summary.count[used])
    return Grouped(tuple(key.labels[used].tolist()), summary, dropped)


def _require_vectors(prior: ConjugatePair, columns: Mapping[str, Any]) -> None:
    """Refuse the shapes that `read_rows` would take for something else."""
    data = columns["data"]
    if prior.observation.axes and getattr(data, "ndim", 0) == 1 and not all(map(is_missing, data)):
        raise InvalidDataError(
            "each row has a single value, but an observation is a vector: give a column for each "
            "of its elements, or a column of lists"
        )
    for name, column in columns.items():
        if isinstance(column, list) and any(element.ndim > 1 for element in column):
            raise InvalidDataError(f"each of the columns of {name} must hold numbers, not lists")


def _complete_rows(
    keys: Mapping[str, Key], columns: Mapping[str, Any], missing: str
) -> Array | None:
    """The rows to keep, or None for all."""
    masks = {name: key.codes < 0 for name, key in keys.items() if key.has_missing}
    if missing != "drop":
        for name, mask in masks.items():
            rest = '] is missing, but must name a group (missing="drop" skips such rows)'
            raise RowError(name, int(mask.argmax()), rest)
        return None
    absent = np.zeros(len(next(iter(keys.values())).codes), bool)
    for mask in masks.values():
        absent |= mask
    for column in columns.values():
        for values in column if isinstance(column, list) else [column]:
            if np.ndim(values) and values.dtype.kind in "fO":
                test = np.isnan if values.dtype.kind == "f" else np.vectorize(is_missing, [bool])
                with np.errstate(invalid="ignore"):
                    absent |= test(values).any(axis=tuple(range(1, values.ndim)))
    return np.flatnonzero(~absent) if absent.any() else None


def _pool(
    prior: ConjugatePair, codes: Array, size: int, columns: Mapping[str, Any], kept: Array | None
) -> tuple[Summary, Array]:
    """The summary and the number of rows for each code."""
    if kept is None and (tally := _tallied(codes, size, columns)):
        with suppress(InvalidDataError):  # the long way round finds the row to blame
            return _pool_blocks(prior, tally[0], size, tally[1], None)
    return _pool_blocks(prior, codes, size, columns, kept)


def _tallied(
    codes: Array, size: int, columns: Mapping[str, Any]
) -> tuple[Array, dict[str, Any]] | None:
    """Small integers, such as yes or no, as one weighted row for each group and value."""
    x, others = columns["data"], [it for name, it in columns.items() if name != "data"]
    is_simple = "weights" not in columns and not any(
        isinstance(it, list | np.ndarray) for it in others
    )
    if not is_simple or isinstance(x, list) or x.ndim != 1 or x.dtype.kind not in "biu":
        return None
    # The bits of every value together bound them all, in one pass, and are negative if any is.
    span = int(np.bitwise_or.reduce(x)) + 1
    if not 0 < span * size <= len(x) // 8:
        return None
    counts = np.zeros(span * size, np.intp)
    for start in range(0, len(x), BLOCK):
        cells = np.multiply(codes[start : start + BLOCK], span, dtype=np.intp)
        np.add(cells, x[start : start + BLOCK], out=cells, casting="unsafe")
        np.add.at(counts, cells, 1)
    groups, values = np.divmod(cells := np.flatnonzero(counts), span)
    return groups, {**columns, "data": values, "weights": counts[cells]}


def _pool_blocks(
    prior: ConjugatePair, codes: Array, size: int, columns: Mapping[str, Any], kept: Array | None
) -> tuple[Summary, Array]:
    step = max(2 * BLOCK, 4 * size)  # each block costs one pass over the groups as well
    total: Any = 0
    sizes = np.zeros(size, np.intp)
    for start in range(0, len(codes), step):
        block = slice(start, start + step)
        index = block if kept is None else kept[block]
        given = {name: _rows_of(column, index) for name, column in columns.items()}
        try:
            rows = read_rows(prior, given.pop("data"), given.pop("weights", None), "raise", given)
        except InvalidDataError as error:
            raise _placed(error, range(len(codes))[block] if kept is None else index) from None
        over = EachGroup(codes[block].astype(np.intp, copy=False), size)
        total += summarize_rows(prior, rows, over)
        sizes += over.sizes
    return total, sizes


def _rows_of(column: Any, index: Any) -> Any:
    if isinstance(column, list):
        return np.stack([element[index] for element in column], axis=-1)
    return column[index] if np.ndim(column) else column


def _placed(error: InvalidDataError, rows: Any) -> InvalidDataError:
    """An error such as "data[3] is ...", with its row counted in the whole table."""
    argument, _, rest = str(error).partition("[")
    digits = len(rest) - len(rest.lstrip("0123456789"))
    if not argument.isidentifier() or not digits:
        return error
    return RowError(argument, int(rows[int(rest[:digits])]), rest[digits:])

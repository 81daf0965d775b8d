"""The one route by which a caller's data become checked `Rows`.

Every argument is a lone number or a column. A lone number that its domain allows stays a float,
since making one array costs more than a whole update. The columns are lined up, and are then
converted and checked a block at a time.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from conjugate.beliefs.batches import labelled
from conjugate.data import missing as missing_rows
from conjugate.data import names
from conjugate.data.columns import (
    BLOCK,
    NUMBER_TYPES,
    Source,
    as_array,
    library_of,
    needs_cutting,
    sliced,
)
from conjugate.data.rows import Rows
from conjugate.data.shapes import lined_up
from conjugate.domains import DIMENSION, Domain, Interval, non_negative
from conjugate.errors import InvalidDataError, KeywordError, suggest
from conjugate.numerics.arrays import Array, Real, Shape
from conjugate.protocol import Family

Arguments: TypeAlias = Mapping[str, Any]
Columns: TypeAlias = dict[str, tuple[Domain, Any]]


def read_blocks(
    belief: Family,
    data: Any,
    weights: Any = None,
    missing: str = "raise",
    covariates: Mapping[str, Any] = {},
    one_row: bool = False,
    first_row: int = 0,
    at_least: int = 16,
) -> Iterable[Rows]:
    """The rows in one or more blocks, so that no large array is made.

    If ``one_row``, the data are one observation for each member of a batch, with no row axis.
    Errors count rows from ``first_row``. A block of a table has ``at_least`` so many rows.
    """
    known = belief.known
    numbers, columns = _sort_arguments(belief, known, weights, missing, covariates)
    is_lone = type(data) in NUMBER_TYPES and not columns and not belief.batch_shape
    if is_lone and belief.observation.admits(data, known):
        return [Rows(float(data), known.get("weights"), numbers, (), belief)]
    if hasattr(data, "__next__") and not (columns or one_row or belief.observation.axes):
        return _piece_by_piece(belief, known, data, missing, first_row)
    table = Table(belief, known, columns, data, missing, one_row=one_row)
    return table.blocks(first_row, at_least)


def read_rows(
    belief: Family,
    data: Any,
    weights: Any = None,
    missing: str = "raise",
    covariates: Mapping[str, Any] = {},
    *,
    paired: bool = False,
) -> Rows:
    """All the rows at once, checked. Their arrays may be the caller's own: do not change them.

    If ``paired``, the row axis is also the first axis of the belief's batch.
    """
    known = belief.known
    _, columns = _sort_arguments(belief, known, weights, missing, covariates)
    table = Table(belief, known, columns, data, missing, paired=paired)
    return table.block(0, table.shape[0])


def read_row(belief: Family, x: Any, weights: Any, missing: str, covariates: Arguments) -> Rows:
    """One observation, checked. If it is dropped, the result has no rows."""
    rows = next(iter(read_blocks(belief, x, weights, missing, covariates, one_row=True)))
    if rows.given != 1:
        raise InvalidDataError(f"x holds {rows.given} observations, not one; extend takes many")
    return rows


def no_rows(belief: Family) -> Rows:
    """An empty table that suits the belief."""
    return read_rows(belief, [])


def read_covariates(belief: Family, n: int | None, given: Arguments) -> dict[str, Real]:
    """The covariates of ``n`` rows that are yet to be observed, checked.

    With ``n=None`` they are those of one row, and their shapes broadcast against the batch.
    """
    known = belief.known
    numbers, columns = _sort_arguments(belief, known, None, "raise", given)
    if not columns:
        return numbers
    for name in columns.keys() - given.keys():
        if columns[name][1] is None or callable(columns[name][1]):
            raise KeywordError(f"{belief.schema.name} needs the covariate {name!r}", argument=name)
    if n is not None:
        return Table(belief, known, columns, n=n).block(0, n).covariates
    for name, (domain, value) in columns.items():
        known[name] = numbers[name] = domain.read(value, Source(name), known)
        shape, event = np.shape(numbers[name]), domain.event_shape(known)
        if shape[len(shape) - len(event) :] != event:
            raise Source(name).fault(f"has shape {shape}, but its rows must have shape {event}")
    shape_with(belief, numbers)
    return numbers


def shape_with(belief: Family, covariates: Mapping[str, Real]) -> Shape:
    """The shape to which the batch and the covariates of one row broadcast."""
    shape = belief.batch_shape
    for name, value in covariates.items():
        try:
            shape = np.broadcast_shapes(shape, belief.covariates[name].domain.batch_shape(value))
        except ValueError:
            complaint = f"has shape {np.shape(value)}, which does not fit a batch of shape {shape}"
            raise Source(name).fault(complaint) from None
    return shape


def _sort_arguments(
    belief: Family, known: dict[str, Any], weights: Any, missing: str, given: Arguments
) -> tuple[dict[str, Real], Columns]:
    """The covariates that are allowed lone numbers, and the columns that remain to be read.

    The numbers join ``known``, so that the observation's domain can refer to them.
    """
    if type(missing) is not str or missing not in ("raise", "drop"):
        raise Source("missing").fault(f'is {missing!r}, but must be "raise" or "drop"')
    declared = belief.covariates
    for name in given:
        if name not in declared:
            message = f"{belief.schema.name} has no covariate {name!r}; {suggest(name, declared)}"
            raise KeywordError(message, argument=name)
    numbers: dict[str, Real] = {}
    columns: Columns = {}
    for name, covariate in declared.items():
        if name in given:
            value = given[name]
        elif covariate.plain_default is not None:
            known[name] = numbers[name] = covariate.plain_default
            continue
        elif type(value := covariate.default) is str:
            value = known[value]
        if type(value) in NUMBER_TYPES and covariate.domain.admits(value, known):
            known[name] = numbers[name] = float(value)
        elif value is None and name in given:
            columns[name] = covariate.domain, math.nan  # a missing value, not an absent argument
        else:
            columns[name] = covariate.domain, value
    if weights is not None:
        if type(weights) in NUMBER_TYPES and non_negative.admits(weights, known):
            known["weights"] = float(weights)
        else:
            columns["weights"] = non_negative, weights
    return numbers, columns


def _piece_by_piece(
    belief: Family, known: Arguments, data: Iterator[Any], missing: str, first_row: int
) -> Iterator[Rows]:
    """A generator, read without ever being held whole."""
    done = 0
    while (piece := list(islice(data, BLOCK))) or not done:
        table = Table(belief, dict(known), {}, piece, missing)
        yield table.block(0, len(piece), first_row + done)
        done += BLOCK


class Table:
    """The caller's columns, with their names and shapes checked but not yet their values."""

    def __init__(
        self,
        belief: Family,
        known: dict[str, Any],
        unread: Columns,
        data: Any = None,
        missing: str = "raise",
        *,
        n: int | None = None,
        paired: bool = False,
        one_row: bool = False,
    ) -> None:
        self.belief, self.known, self.drop, self.paired = belief, known, missing == "drop", paired
        batch = belief.batch_shape[1:] if paired else belief.batch_shape
        self.shape: Shape = (n or 0, *batch)
        self.lacks_row_axis = one_row and bool(batch)
        self.width = 1  # how many numbers a row has in its widest column
        self.library: str | None = None
        self.indexes: dict[str, Any] = {}
        self.derived: dict[str, Any] = {}
        self.columns: dict[str, tuple[Domain, Any, Source]] = {}
        if n is None:
            observations = self._column(belief.observation, data, Source("data"))
        for name, (domain, value) in unread.items():
            if name != "weights" and callable(value) and value is belief.covariates[name].default:
                self.derived[name] = value
            elif value is None and self.shape[0]:
                raise KeywordError(f"{belief.schema.name} needs the covariate {name!r}")
            else:
                given = () if value is None else value
                self.columns[name] = self._column(domain, given, Source(name))
        if n is None:
            self.columns["x"] = observations  # checked last, as its domain may refer to the others
        if len(self.indexes) > 1:
            names.require_same_order(self.indexes)

    def _column(self, domain: Domain, given: Any, source: Source) -> tuple[Domain, Any, Source]:
        """One argument as a lined-up array or, if it is long, as it was given."""
        if type(given) is np.ndarray:
            return domain, self._in_line(domain, given, source), source
        is_bare = type(given) is list and not domain.axes  # it cannot have names
        if not is_bare:
            given = self._note_names(domain, given)
        if len(self.shape) == 1 and needs_cutting(given, of_vectors=bool(domain.axes)):
            first = as_array(domain.arrange(sliced(given, 0, 1), source, self.known), source)
            self._in_line(domain, np.broadcast_to(first, (len(given), *first.shape[1:])), source)
            column = given
        else:
            arranged = given if is_bare else domain.arrange(given, source, self.known)
            column = self._in_line(domain, as_array(arranged, source), source)
        if not is_bare and source.given_axes and source.given_axes[0] and not self.lacks_row_axis:
            self.indexes |= names.indexes_in(given, source.name)
        return domain, column, source

    def _in_line(self, domain: Domain, values: Array, source: Source) -> Array:
        """The values as ``(rows, *batch, *event)``. The data set the table's number of rows."""
        rows, batch = self.shape[0], self.shape[1:]
        if self.lacks_row_axis and values.ndim:
            values = values[None]
        if values.ndim == 1 and not domain.axes and not batch:
            source.given_axes = 1, 0  # a plain column, which is in line already
        else:
            event = domain.event_shape(self.known)
            values = lined_up(values, source, self.shape, event, self.paired)
            if batch:
                batch = np.broadcast_shapes(batch, values.shape[1 : 1 + len(batch)])
            self.width = max(self.width, math.prod(batch + event))
        if source.name != "data" and len(values) != rows:
            raise source.fault(f"has shape {values.shape}, but the length of data is {rows}")
        self.shape = (len(values), *batch)
        return values

    def _note_names(self, domain: Domain, given: Any) -> Any:
        """Keep the argument's library, and adopt the names of its columns if there are none yet."""
        self.library = self.library or library_of(given)
        if domain.axes:
            given = names.unpacked(given)
        is_unnamed = domain.axes == (DIMENSION,) and self.known.get("labels", ()) is None
        if is_unnamed and (labels := domain.names_in(given, self.known)):
            self.belief, self.known["labels"] = labelled(self.belief, labels), labels
        return given

    def blocks(self, first_row: int, at_least: int) -> Iterable[Rows]:
        """Every row, in blocks small enough to stay in the processor's cache."""
        length, step = self.shape[0], max(min(BLOCK, 8 * BLOCK // self.width), at_least)
        if self.shape == (1,):
            return [_without_row_axis(self.block(0, 1, first_row))]
        if length <= step:
            return [self.block(0, length, first_row)]
        # Once a large array has been freed, the C library keeps the memory of the blocks between
        # uses. Otherwise it asks the system for each one again, which takes most of the time.
        np.empty(6 * BLOCK)
        return (self.block(start, start + step, first_row) for start in range(0, length, step))

    def block(self, start: int, stop: int, first_row: int = 0) -> Rows:
        """These rows as floats, or an error about the first value that is not allowed."""
        known, doubtful, absent = dict(self.known), [], None
        for name, (domain, column, source) in self.columns.items():
            source.first_row, source.stand_ins = first_row + start, None
            if type(column) is np.ndarray:
                values = column[start:stop]
            else:
                values = domain.arrange(sliced(column, start, stop), source, known)
                values = as_array(values, source)
                values = lined_up(values, source, (len(values),), domain.event_shape(known), False)
            if domain.admits_all(values, known):
                known[name] = values.astype(np.float64, copy=False)
            else:
                known[name] = domain.encode(values, source, known)
                doubtful.append(name)
        if doubtful and self.drop:
            absent = missing_rows.fill_in(known, self.columns, len(self.shape))
        for name, derive in self.derived.items():
            known[name] = derive(np.nan_to_num(known["x"], nan=0.0, posinf=0.0, neginf=0.0))
        if absent is None or not absent.all():
            for name in doubtful:
                domain, _, source = self.columns[name]
                source.stand_ins = absent
                domain.check(known[name], source, known)
        positions = range(first_row + start, first_row + min(stop, self.shape[0]))
        rows = Rows(
            known.get("x"),
            known.get("weights"),
            {name: known[name] for name in self.belief.covariates},
            (len(positions), *self.shape[1:]),
            self.belief,
            positions,
            first_row + self.shape[0],
            next(iter(self.indexes.values()), None),
            self.library,
        )
        return rows if absent is None else missing_rows.without(rows, absent)


def _without_row_axis(rows: Rows) -> Rows:
    """A single row, to be worked on as a lone number is."""

    def only(column: Real, domain: Domain) -> Real:
        if type(column) is not np.ndarray:
            return column
        return column.item() if column.ndim == 1 and isinstance(domain, Interval) else column[0]

    if rows.shape == (1,):
        rows.x, rows.shape = only(rows.x, rows.prior.observation), ()
        rows.weights = only(rows.weights, non_negative)
        for name, covariate in rows.prior.covariates.items():
            rows.covariates[name] = only(rows.covariates[name], covariate.domain)
    return rows

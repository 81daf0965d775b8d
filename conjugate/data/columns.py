"""Values as people hold them, turned into arrays."""

import datetime
import reprlib
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from itertools import chain, filterfalse
from numbers import Real as RealNumber
from operator import length_hint
from typing import Any, NoReturn

import attrs
import numpy as np

from conjugate.errors import ConjugateError, InvalidDataError
from conjugate.numerics.arrays import Array

BLOCK = 2**16
"""Numbers handled at a time: few enough to stay in the processor's cache between passes."""

NUMBER_TYPES = frozenset({bool, int, float, np.bool_, np.int32, np.int64, np.float64})
"""The types of a lone number that can be checked as it is, without becoming an array."""

# Known by name, so that pandas need not be imported to recognise its markers.
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})


@attrs.define
class Source:
    """Where some values came from, so that an error can point at one of them."""

    name: str
    error: type[ConjugateError] = InvalidDataError
    first_row: int = 0  # the caller's number for the first row of a block
    given_axes: tuple[int, int] | None = None  # of a table's column: leading, and of one value
    stand_ins: Array | None = None  # cells that copy another, and so are not to blame
    columns: list[int] | None = None  # where each element was before it was put in order

    def fault(self, complaint: str, index: tuple[int, ...] = ()) -> ConjugateError:
        """The error that says this of one value, or of the whole argument."""
        position = [index[0] + self.first_row, *index[1:]] if index else []
        if position and self.columns:
            position[-1] = self.columns[position[-1]]
        if self.given_axes:
            leading, own = self.given_axes
            position = position[:leading] + position[len(position) - own :]
        message = f"{self.name}{position or ''} {complaint}"
        return self.error(message, argument=self.name, index=tuple(position), problem=complaint)

    def first(self, bad: Array) -> tuple[int, ...]:
        """The index of the first bad value."""
        if self.stand_ins is not None:
            bad = (bad.T & ~self.stand_ins.T).T
        return first_true(bad)

    def refuse(self, values: Array, bad: Array, allowed: str) -> NoReturn:
        """Raise an error about the first value where ``bad`` is true."""
        index = self.first(bad)
        value = np.broadcast_to(values, np.shape(bad))[index]
        if isinstance(value, np.timedelta64 | datetime.timedelta):
            allowed += ": divide a duration by a unit, such as np.timedelta64(1, 'h')"
        elif isinstance(value, np.number | np.str_ | np.bool_):
            value = value.item()
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
            value = int(value)
        shown = reprlib.repr(value) if isinstance(value, str | list) else f"{value!r:.60}"
        if is_missing(value) and self.error is InvalidDataError:
            shown = f"missing ({shown})"
            if self.given_axes:
                allowed += ' (missing="drop" skips such rows)'
        raise self.fault(f"is {shown}, but must be {allowed}", index)


def first_true(mask: Array) -> tuple[int, ...]:
    """The index of the first true cell."""
    return tuple(map(int, np.unravel_index(np.argmax(mask), np.shape(mask))))


def is_missing(value: Any) -> bool:
    """Whether one Python object stands for an absent value."""
    if isinstance(value, Decimal):
        return value.is_nan()
    if isinstance(value, float | np.floating | np.datetime64):
        return bool(value != value)
    return type(value).__name__ in _MISSING_TYPES


def library_of(value: Any) -> str | None:
    """The data-frame library that a column or a table comes from, if any."""
    library = type(value).__module__.partition(".")[0]
    return library if library in ("pandas", "polars", "pyarrow") else None


def is_frame(value: Any) -> bool:
    """Whether this is a table with named columns, of whatever library."""
    return hasattr(type(value), "columns")


def type_of(column: Any) -> Any:
    """The type of a pandas, polars or Arrow column's cells, if it is not one of NumPy's."""
    kind = getattr(column, "type" if library_of(column) == "pyarrow" else "dtype", None)
    return kind if library_of(kind) else None


def needs_cutting(value: Any, of_vectors: bool) -> bool:
    """Whether converting this would make a large copy, which cutting it into blocks avoids."""
    if length_hint(value) <= BLOCK:
        return False
    if of_vectors and not is_frame(value):  # it may be one long vector
        return False
    if library_of(value) == "pandas":  # columns of one NumPy type are an array already
        types = set(value.dtypes) if is_frame(value) else {value.dtype}
        return len(types) > 1 or not all(isinstance(it, np.dtype) for it in types)
    return isinstance(value, list | tuple | range | np.ndarray) or library_of(value) is not None


def sliced(container: Any, start: int, stop: int) -> Any:
    """Some rows of a list, a column or a table, by position."""
    return getattr(container, "iloc", container)[start:stop]


def as_array(value: Any, source: Source) -> Array:
    """Any container as an array of its own dtype, with no copy where it already is one."""
    if type(value) is np.ndarray:
        return value
    try:
        if isinstance(value, list | tuple):
            if NUMBER_TYPES.issuperset(map(type, value)):
                return np.array(value)
            return _from_nested(value, source)
        return _from_container(value, source)
    except ConjugateError:
        raise
    except (TypeError, ValueError) as error:
        raise source.fault(f"is not a rectangular array: {error}") from error


def _from_container(value: Any, source: Source) -> Array:
    if isinstance(value, Set | Mapping):
        raise source.fault(f"is a {type(value).__name__}, but must be a number or a sequence")
    if isinstance(value, np.ma.MaskedArray):
        if value.dtype.kind in "biuf":
            return np.where(value.mask, np.nan, value.data)
        return np.where(value.mask, np.array(None), _as_objects(value.data))
    if is_frame(value):
        return _from_frame(value, source)
    kind: Any = type_of(value)
    if hasattr(kind, "index_type"):
        # Arrow would give each null of a chunked dictionary column some other row's value.
        value = value.cast(kind.value_type)
    elif str(kind) in ("boolean", "bool[pyarrow]"):  # with a null, these would become objects
        value = value.astype(float)
    elif str(kind) in ("Boolean", "bool"):  # the same in polars, and in Arrow
        value = value.cast("float64" if str(kind) == "bool" else float)
    elif str(kind).endswith("Int128"):  # NumPy has no such type
        value = value.to_list()
    if hasattr(type(value), "__array__"):
        return _from_cells(value.__array__())
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return as_array(list(value), source)
    return _from_cells(value)


def _from_frame(frame: Any, source: Source) -> Array:
    if hasattr(type(frame), "collect") or hasattr(type(frame), "compute"):
        raise source.fault("is a lazy table: collect or compute it first")
    if not hasattr(frame, "items"):
        columns = frame.columns if hasattr(frame, "column_names") else frame.get_columns()
    elif all(isinstance(it, np.dtype) and it.kind in "biuf" for it in set(frame.dtypes)):
        return np.asarray(frame.to_numpy(np.result_type(bool, *set(frame.dtypes))))
    else:
        columns = [column for _, column in frame.items()]
    return as_array([as_array(column, source) for column in columns], source).T


def _from_nested(rows: list[Any] | tuple[Any, ...], source: Source) -> Array:
    """A list of anything. NumPy alone would drop the masks and the nulls of what is in it."""
    cells: Any = rows
    while (kinds := set(map(type, cells))) and kinds <= {list, tuple}:
        cells = list(chain.from_iterable(cells))
    if not any(hasattr(kind, "__array__") and not issubclass(kind, np.generic) for kind in kinds):
        return _from_cells(rows)
    arrays = [as_array(row, source) for row in rows]
    if len({array.shape for array in arrays}) > 1:
        return _from_cells(np.fromiter(rows, object))  # perhaps some whole rows are missing
    if any(array.dtype.kind not in "biuf" for array in arrays):
        return np.stack([_as_objects(array) for array in arrays])
    return np.array(arrays)


def _from_cells(value: Any) -> Array:
    array = np.asarray(value)
    if array.dtype.kind == "O" and array.ndim == 1:
        return _unnested(array)
    # NumPy would turn the 1 of [1, "a"] into text, and the message would blame it.
    return np.asarray(value, dtype=object) if array.dtype.kind in "USc" else array


def _as_objects(array: Array) -> Array:
    """The same cells as objects. ``astype`` would make integers of nanosecond times."""
    if array.dtype.kind not in "mM":
        return array.astype(object)
    return np.fromiter(array.flat, object).reshape(array.shape)


def _unnested(cells: Array) -> Array:
    """A column whose cells are vectors, as a table. A missing cell becomes a row of NaN."""
    first = next(filterfalse(is_missing, cells), None)
    if not isinstance(first, list | np.ndarray):  # a tuple may be one label
        return cells
    blank = np.full(np.asarray(first, object).shape, np.nan)
    rows = [blank if is_missing(cell) else as_array(cell, Source("data")) for cell in cells]
    return np.array(rows)


def as_floats(array: Array, source: Source) -> Array:
    """Numbers as float64, with NaN where one is missing. Text is refused, even ``"0"``."""
    if array.dtype.kind in "biuf" or not array.size:
        return array.real.astype(np.float64, copy=False)
    if array.dtype.kind != "O":
        source.refuse(array, np.ones(array.shape, bool), "a real number")
    kinds = set(map(type, array.flat))
    if absent := {kind for kind in kinds if kind.__name__ in _MISSING_TYPES}:
        array = np.where(_has_type(array, absent), np.nan, array)
    if wrong := {kind for kind in kinds - absent if not _is_number(kind)}:
        bad = _has_type(array, wrong)
        # One word makes text of a whole column in a file, so that word is the one to blame.
        words = bad & ~np.vectorize(_spells_a_number, [bool])(array)
        source.refuse(array, words if words.any() else bad, "a real number")
    try:
        return array.astype(np.float64)
    except (OverflowError, ValueError) as error:
        raise source.fault(f"holds a number that no float can: {error}") from error


def _spells_a_number(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip("+- ").replace(".", "", 1).isdigit()


def _is_number(kind: type) -> bool:
    return kind is not np.timedelta64 and issubclass(kind, RealNumber | Decimal | np.bool_)


def _has_type(array: Array, kinds: set[type]) -> Array:
    found = np.fromiter(map(kinds.__contains__, map(type, array.flat)), bool, array.size)
    return found.reshape(array.shape)

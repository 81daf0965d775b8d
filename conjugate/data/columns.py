"""Values as people hold them, turned into arrays."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from itertools import filterfalse
from numbers import Real as RealNumber
from typing import Any, NoReturn

import attrs
import numpy as np

from conjugate.errors import ConjugateError, InvalidDataError
from conjugate.numerics.arrays import Array

# Known by name, so that pandas need not be imported to recognise its markers.
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})


@attrs.define
class Source:
    """Where some values came from, so that an error can point at one of them."""

    name: str
    error: type[ConjugateError] = InvalidDataError
    first_row: int = 0
    given_axes: tuple[int, int] | None = None  # of a table's column: leading, and of one value
    stand_ins: Array | None = None  # cells that copy another, and so are not to blame

    def first(self, bad: Array) -> tuple[int, ...]:
        """The index of the first bad value."""
        if self.stand_ins is not None:
            bad = (bad.T & ~self.stand_ins.T).T
        return first_true(bad)

    def refuse(self, values: Array, bad: Array, allowed: str) -> NoReturn:
        """Raise an error about the first value where ``bad`` is true."""
        index = self.first(bad)
        value = np.broadcast_to(values, np.shape(bad))[index]
        value = value.item() if isinstance(value, np.number | np.str_ | np.bool_) else value
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
            value = int(value)
        if is_missing(value) and self.error is InvalidDataError:
            shown = f"missing ({value!r})"
            allowed += ' (missing="drop" skips such rows)' * (self.given_axes is not None)
        else:
            shown = reprlib.repr(value)
        raise self.error(f"{self.place(index)} is {shown}, but must be {allowed}")

    def place(self, index: tuple[int, ...]) -> str:
        """How the caller would write this position, such as ``data[3]``."""
        position = [index[0] + self.first_row, *index[1:]] if index else []
        if self.given_axes:
            leading, own = self.given_axes
            position = position[:leading] + position[len(position) - own :]
        return f"{self.name}{position or ''}"


def first_true(mask: Array) -> tuple[int, ...]:
    """The index of the first true cell."""
    return tuple(map(int, np.unravel_index(np.argmax(mask), np.shape(mask))))


def is_missing(value: Any) -> bool:
    """Whether one Python object stands for an absent value."""
    if isinstance(value, Decimal):
        return value.is_nan()
    is_float = isinstance(value, float | np.floating)
    return bool(value != value) if is_float else type(value).__name__ in _MISSING_TYPES


def as_array(value: Any, source: Source) -> Array:
    """Any container as an array of its own dtype, with no copy where it already is one."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, np.ma.MaskedArray):
        numeric = value.dtype.kind in "biuf"
        return np.where(value.mask, np.array(np.nan if numeric else None), value.data)
    if isinstance(value, Set | Mapping):
        raise source.error(
            f"{source.name} is a {type(value).__name__}, but must be a number or a sequence"
        )
    is_sequence = isinstance(value, list | tuple | str | bytes) or hasattr(value, "__array__")
    if not is_sequence and isinstance(value, Iterable):
        value = list(value)
    # NumPy would warn as it made a float of a masked element.
    has_masked = isinstance(value, list | tuple) and type(np.ma.masked) in {*map(type, value)}
    try:
        array = np.asarray(value, object if has_masked else None)
        if array.dtype.kind == "O" and array.ndim == 1:
            return unnested(array, (list, np.ndarray))  # a tuple may be one label
        # NumPy would turn the 1 of [1, "a"] into text, and the message would blame it.
        return np.asarray(value, dtype=object) if array.dtype.kind in "USc" else array
    except (TypeError, ValueError) as error:
        raise source.error(f"{source.name} is not a rectangular array: {error}") from error


def unnested(cells: Array, containers: tuple[type, ...]) -> Array:
    """A column whose cells are such containers, as a table. A missing cell becomes a row of NaN."""
    first = next(filterfalse(is_missing, cells), None)
    if not isinstance(first, containers):
        return cells
    blank = np.full(np.asarray(first, object).shape, np.nan)
    return np.array([blank if is_missing(cell) else cell for cell in cells], object)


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
        source.refuse(array, _has_type(array, wrong), "a real number")
    try:
        return array.astype(np.float64)
    except (OverflowError, ValueError) as error:
        raise source.error(f"{source.name} holds a number that no float can: {error}") from error


def _is_number(kind: type) -> bool:
    return kind is not np.timedelta64 and issubclass(kind, RealNumber | Decimal | np.bool_)


def _has_type(array: Array, kinds: set[type]) -> Array:
    found = np.fromiter(map(kinds.__contains__, map(type, array.flat)), bool, array.size)
    return found.reshape(array.shape)

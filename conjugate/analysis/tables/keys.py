"""Group keys as small integers, which is all that pooling by group needs."""

import datetime as dt
from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from conjugate import tools
from conjugate.errors import InvalidDataError
from conjugate.tools import Array


class Key(NamedTuple):
    """Row i has the label `labels[codes[i]]`. The labels differ, and some may go unused."""

    codes: Array
    labels: Array
    absent: Array | None = None  # which rows have no label, if any. Their codes are -1.

    def compacted(self) -> "Key":
        """The same with no unused label."""
        used = np.zeros(len(self.labels) + 1, bool)
        used[self.codes] = True
        renumbered = np.append(np.cumsum(used[:-1]) - 1, -1)
        return Key(renumbered[self.codes], self.labels[used[:-1]], self.absent)


def read_key(column: Any, name: str, missing: str) -> Key:
    """The key of a list, an array or a table's column. Several columns give tuples for labels."""
    series = nw.from_native(column, allow_series=True, pass_through=True)
    try:
        if isinstance(series, nw.Series):
            key = _dense_key(as_integers(series)) or _recoded(*_factorize(series, name), name)
        else:
            key = _array_key(tools.as_array(column, tools.Source(name)), name)
    except InvalidDataError:
        raise
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise InvalidDataError(f"{name} must hold labels: {error}") from None
    if key.absent is not None and missing != "drop":
        problem = 'is missing, but must name a group (missing="drop" skips such rows)'
        raise tools.Source(name).fault(problem, (int(key.absent.argmax()),))
    return key


def joint_key(keys: Sequence[Key]) -> Key:
    """One key whose labels are tuples. A row that lacks any part has no label."""
    absent = np.any([key.codes < 0 for key in keys], axis=0)
    rows = np.flatnonzero(~absent)
    joint = Key(np.zeros(len(rows), np.intp), np.zeros(0))
    for key in keys:
        joint = _array_key(joint.codes * len(key.labels) + key.codes[rows], "key").compacted()
    codes, example = np.full(len(absent), -1), np.zeros(len(joint.labels), np.intp)
    codes[rows], example[joint.codes] = joint.codes, rows
    labels = zip(*(key.labels[key.codes[example]].tolist() for key in keys), strict=True)
    return Key(codes, np.fromiter(labels, object), absent if absent.any() else None)


def as_integers(series: nw.Series[Any]) -> Array | None:
    """A column of integers or booleans with no null, as an array. Any other column gives None."""
    dtype = series.dtype
    if dtype in (nw.Int128, nw.UInt128) or not (dtype.is_integer() or dtype == nw.Boolean):
        return None
    values = np.asarray(series.to_native())
    return values if values.dtype.kind in "biu" else None


def _dense_key(values: Array | None) -> Key | None:
    """Integers that lie close together are their own codes, with no sorting or hashing."""
    if values is None or values.dtype.kind not in "iu" or not len(values):
        return None
    # Seen without its sign a negative number is huge, so one pass settles the usual case.
    low, high = 0, int(values.view(values.dtype.str.replace("i", "u")).max())
    if high >= min(len(values) // 64, np.iinfo(values.dtype).max):
        low, high = int(values.min()), int(values.max())
    if high - low > len(values) + 1000 or high >= 2**62:
        return None
    codes = values.astype(np.intp, copy=False)
    if 0 <= low <= high - low:
        return Key(codes, np.arange(high + 1))
    return Key(codes - low, np.arange(low, high + 1))


def _array_key(values: Array, name: str) -> Key:
    if values.ndim == 2 and values.shape[1]:
        return joint_key([_array_key(column, name) for column in values.T])
    if values.ndim != 1:
        raise InvalidDataError(f"{name} has shape {values.shape}, but must be a column of labels")
    if values.dtype.kind == "O":
        return _recoded(np.arange(len(values)), values.tolist(), name)
    if dense := _dense_key(values):
        return dense
    labels, codes = np.unique(values, return_inverse=True)
    return Key(codes, labels) if values.dtype.kind in "biu" else _recoded(codes, list(labels), name)


def _factorize(series: nw.Series[Any], name: str) -> tuple[Array, list[Any]]:
    """A code for each row, -1 for null, and the values they stand for: by the library's hashing."""
    dtype, native = series.dtype, series.to_native()
    if dtype.is_nested():
        raise TypeError(f"its type is {dtype}")
    if series.implementation.is_pandas():
        if isinstance(native.dtype, np.dtype) and not native.dtype.isnative:  # big-endian
            native = native.astype(native.dtype.newbyteorder())
        codes, distinct = native.factorize()
        return codes, _as_list(distinct.to_series(), name)
    if dtype in (nw.Object, nw.Unknown) or series.null_count() == len(series):
        return np.arange(len(series)), series.to_list()
    if series.implementation.is_pyarrow():
        plain = native.cast(native.type.value_type) if dtype == nw.Categorical else native
        encoded = plain.dictionary_encode().combine_chunks()
        distinct = nw.get_native_namespace(series).chunked_array([encoded.dictionary])
        return encoded.indices.fill_null(-1).to_numpy(), _as_list(distinct, name)
    if dtype == nw.String:
        series = series.cast(nw.Categorical)  # so that the text is hashed only once
    series = series.alias("key")  # polars takes a name such as "^a.*$" for a pattern
    values = _as_list(series.drop_nulls().unique(), name)
    codes = series.replace_strict(values, range(len(values)), default=-1, return_dtype=nw.Int64)
    return codes.to_numpy(), values


def _as_list(column: Any, name: str) -> list[Any]:
    """Python's times stop at microseconds, so finer ones would fall into one group."""
    series = nw.from_native(column, series_only=True)
    in_nanoseconds = series.dtype == nw.Time or getattr(series.dtype, "time_unit", None) == "ns"
    if in_nanoseconds and (series.cast(series.dtype).cast(nw.Int64).to_numpy() % 1000).any():
        raise _too_fine(name)
    return list(series.to_list())


def _recoded(codes: Array, values: list[Any], name: str) -> Key:
    """The key of `values[codes]`, where values may repeat or be missing."""
    if not set(map(type, values)) <= {str, int, bool, dt.date}:
        values = [_as_label(value, name) for value in values]
    distinct = dict.fromkeys(values)
    distinct.pop(None, None)
    if len(distinct) < len(values):
        places = {label: place for place, label in enumerate(distinct)}
        codes = np.array([*(places.get(value, -1) for value in values), -1])[codes]
    absent = codes < 0 if codes.min(initial=0) < 0 else None
    return Key(codes, np.fromiter(distinct, object), absent)


def _as_label(value: Any, name: str) -> Any:
    """The plain Python value, which is the same whichever library held it."""
    if tools.is_missing(value):
        return None
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        raise _too_fine(name)
    if isinstance(value, np.datetime64 | np.timedelta64) and type(value.item()) is int:
        value, exact = value.astype(f"{value.dtype.kind}8[us]"), value
        if value != exact:
            raise _too_fine(name)
    for to_python in ("item", "to_pydatetime", "to_pytimedelta"):
        value = getattr(value, to_python)() if hasattr(value, to_python) else value
    if type(value) is float and 2**53 <= abs(value) <= 2**64:
        raise InvalidDataError(
            f"{name} holds the float {value}, which may be several whole numbers rounded to one: "
            "read such keys as integers or as text"
        )
    if isinstance(value, dt.datetime) and value.tzinfo:
        return value.astimezone(dt.UTC)  # on a local clock, two different hours can be equal
    return value


def _too_fine(name: str) -> InvalidDataError:
    return InvalidDataError(f"{name} holds nanoseconds, but must be rounded to microseconds")

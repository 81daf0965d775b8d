"""Times and durations as exact numbers: a date or a duration becomes whole nanoseconds.

Zoned times are counted in UTC, so a change of daylight saving takes no time.
"""

import datetime as dt
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from conjugate.data.columns import Source, as_array, is_missing
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Real

KINDS = {"number": "a plain number", "naive": "a time with no zone", "zoned": "a time with a zone"}

_EPOCHS = {"naive": dt.datetime(1970, 1, 1), "zoned": dt.datetime(1970, 1, 1, tzinfo=dt.UTC)}
_NANOSECONDS = {
    unit: int(np.timedelta64(1, unit) // np.timedelta64(1, "ns"))
    for unit in ("W", "D", "h", "m", "s", "ms", "us", "ns")
}


class Times(NamedTuple):
    """The argument ``at``: one time, or a column with one for each row."""

    ticks: Real
    kind: str | None  # one of KINDS, or None if no time is known
    missing: Real = False


def read_times(at: Any) -> Times:
    """Python, NumPy, pandas, polars or Arrow times, or plain numbers. All must be of one kind."""
    if not isinstance(at, Iterable) or isinstance(at, str):
        return _read_one(at, "at")
    if hasattr(at, "get_columns") and len(columns := at.get_columns()) == 1:  # a polars table
        at = columns[0]
    # NumPy has no zones, so the column's own type is asked for one.
    dtype = getattr(at, "dtype", None) or getattr(at, "type", None)
    is_zoned = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if is_zoned:  # pandas gives UTC if asked for its base type, and otherwise slow objects
        at = np.asarray(at, getattr(dtype, "base", None))
    column = as_array(at, Source("at"))
    if not column.ndim:
        return _read_one(column[()], "at")
    if column.size != len(column):
        raise InvalidDataError(f"at has shape {column.shape}, but must hold a time for each row")
    column = column.ravel()
    if column.dtype.kind == "M":
        missing = np.isnat(column)
        counts, unit = _counts(np.where(missing, np.zeros_like(column), column))
        return Times(as_ticks(counts, unit), "zoned" if is_zoned else "naive", missing)
    if column.dtype.kind in "iuf" and column.size and np.isfinite(column).all():
        return Times(as_ticks(column), "number", np.zeros(len(column), bool))
    each = [_read_one(when, f"at[{row}]") for row, when in enumerate(column)]
    kinds = [it.kind for it in each]
    if len(found := [kind for kind in KINDS if kind in kinds]) > 1:
        one, other = (f"at[{kinds.index(kind)}] is {KINDS[kind]}" for kind in found[:2])
        raise InvalidDataError(f"{one}, but {other}: these do not mix")
    missing = np.array([it.missing for it in each], bool)
    return Times(as_ticks([it.ticks for it in each]), found[0] if found else None, missing)


def nanoseconds(span: dt.timedelta | np.timedelta64) -> int:
    """The length of a duration, or 0 if it has no fixed length, as a month has not."""
    if hasattr(span, "to_timedelta64"):  # pandas, which keeps nanoseconds
        span = span.to_timedelta64()
    if isinstance(span, dt.timedelta):
        return (span.days * 86_400 + span.seconds) * 10**9 + span.microseconds * 1000
    unit, multiple = np.datetime_data(span.dtype)
    return int(span.astype(np.int64)) * multiple * _NANOSECONDS.get(unit, 0)


def as_ticks(numbers: Any, unit: int = 1) -> Real:
    """The numbers times a unit, in a new array whose differences cannot overflow.

    Nanoseconds far from 1970 are too many for int64, so those are kept as Python's integers.
    """
    array = np.asarray(numbers)
    if array.dtype.kind == "f" and array.size:
        return array.astype(float)
    largest = max(-int(array.min(initial=0)), int(array.max(initial=0)), 1) * unit
    return array.astype(np.int64 if largest < 2**62 else object) * unit


def _read_one(when: Any, name: str) -> Times:
    if hasattr(when, "as_py"):  # Arrow
        when = when.as_py()
    if is_missing(when) or (isinstance(when, np.datetime64) and np.isnat(when)):
        return Times(0, None, True)
    if isinstance(when, dt.datetime):
        kind = "naive" if when.tzinfo is None else "zoned"
        if hasattr(when, "to_datetime64"):  # pandas, which keeps nanoseconds
            return Times(_read_one(when.to_datetime64(), name).ticks, kind)
        return Times(nanoseconds(when - _EPOCHS[kind]), kind)
    if isinstance(when, dt.date):
        return Times(nanoseconds(when - _EPOCHS["naive"].date()), "naive")
    if isinstance(when, np.datetime64):
        count, unit = _counts(when)
        return Times(int(count) * unit, "naive")
    if isinstance(when, np.generic) and when.dtype.kind in "iuf":
        when = when.item()
    if type(when) in (int, float) and abs(when) <= sys.float_info.max:
        return Times(when, "number")
    advice = " (parse text first)" if isinstance(when, str) else ""
    raise InvalidDataError(
        f"{name} is {when!r:.80}, but must be a datetime, a date or a finite number{advice}"
    )


def _counts(times: Any) -> tuple[Any, int]:
    """NumPy times as integers, and the nanoseconds in one of those."""
    unit, multiple = np.datetime_data(times.dtype)
    if unit not in _NANOSECONDS:
        return _counts(times.astype("datetime64[D]" if unit in "YM" else "datetime64[ns]"))
    return times.astype(np.int64), multiple * _NANOSECONDS[unit]

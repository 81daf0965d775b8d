"""Columns of labels and numbers, as a pandas, polars or Arrow table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from conjugate.errors import InvalidDataError, MissingExtraError, UnsupportedError
from conjugate.tools import is_missing

LIBRARIES = ("pandas", "polars", "pyarrow")


def build_frame(columns: Mapping[Any, Any], library: Any = None, zones: Iterable[Any] = ()) -> Any:
    """A table of lists and arrays, with null for each masked number. The default is pandas.

    ``zones`` holds a time zone, or None, for each of the first columns.
    """
    import narwhals.stable.v2 as nw

    library = "pandas" if library is None else library
    if str(library) not in LIBRARIES:
        raise InvalidDataError(f"`library` is {library!r}, but must be one of {LIBRARIES}")
    try:
        plain = {name: _of_one_type(column, library) for name, column in columns.items()}
        frame = nw.from_dict(plain, backend=library)
    except ImportError as error:
        raise MissingExtraError(f"this needs {library}: install it, or give `library=`") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise UnsupportedError(f"{library} cannot hold these labels: {error}") from None
    for name, zone in zip(columns, zones, strict=False):
        if zone:
            with suppress(Exception):  # in a zone that the library lacks, times stay in UTC
                frame = frame.with_columns(nw.col(name).dt.convert_time_zone(zone))
    with_nulls = [name for name, column in columns.items() if np.ma.is_masked(column)]
    return frame.with_columns(nw.col(name).cast(nw.Float64) for name in with_nulls).to_native()


def on_local_clock(label: Any, zone: str | None) -> Any:
    """A time, which is held in UTC, as it reads in its column's zone: a name, or an offset."""
    if zone and isinstance(label, datetime):
        with suppress(KeyError, ValueError):  # in a zone that Python lacks, times stay in UTC
            clock = ZoneInfo(zone) if zone[0].isalpha() else datetime.strptime(zone, "%z").tzinfo
            return label.astimezone(clock)
    return label


def _of_one_type(column: Any, library: str) -> Any:
    """The column in a form that every library reads in the same way."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.tolist() if np.ma.is_masked(column) else np.array(column)
    values = [it.item() if isinstance(it, np.number | np.bool_) else it for it in column]
    kinds = set(map(type, values))
    if kinds == {int} and min(values) >= 0 and 2**63 <= max(values) < 2**64:  # such as hashes
        return np.array(values, np.uint64)
    if kinds == {int, float}:
        return list(map(float, values))
    if library == "pandas":
        return values
    if len(kinds) > 1:
        values = [None if is_missing(it) else it for it in values]
    names = {type(it).__name__ for it in values} - {"NoneType"}
    if len(names) > 1 or names & {"tuple", "Period", "Interval"}:  # which only pandas can hold
        return [None if it is None else str(it) for it in values]
    return values

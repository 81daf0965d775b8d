"""Columns of pandas, polars and Arrow tables as arrays, and arrays as such tables."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np

from conjugate.analysis.tables.keys import Key, dense_key, objects, recoded
from conjugate.errors import (
    InvalidDataError,
    MissingExtraError,
    UnknownNameError,
    UnsupportedError,
    suggest,
)
from conjugate.tools import Array, unnested

LIBRARIES = ("pandas", "polars", "pyarrow")
ROWS_PER_THREAD = 2_000_000  # with fewer, uniting the threads' labels costs what they save


def as_frame(table: Any, names: Sequence[Any]) -> Any:
    """These columns as a narwhals frame, which may be lazy; or None, if this is not a table."""
    if (arrow := sys.modules.get("pyarrow")) and isinstance(table, arrow.RecordBatch):
        table = arrow.Table.from_batches([table])
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InvalidDataError(f"the table's columns must have different names: {error}") from None
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return None
    present = frame.columns if isinstance(frame, nw.DataFrame) else frame.collect_schema().names()
    require_columns(names, present)
    if isinstance(frame, nw.DataFrame):
        return frame
    return frame.select(nw.nth(*map(present.index, names)))


def require_columns(names: Sequence[Any], present: Sequence[Any]) -> None:
    """Refuse a name that the table lacks, and offer the nearest that it has."""
    for name in names:
        if name not in present:
            raise UnknownNameError(f"the table has no column {name!r}; {suggest(name, present)}")


def in_memory(frame: Any) -> Any:
    """The frame computed, in one of `LIBRARIES`."""
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame if library_of(frame) in LIBRARIES else nw.from_native(frame.to_pandas())


def library_of(frame: Any) -> str:
    """The name of the package that holds the frame."""
    return str(frame.implementation.value)


def read_values(series: Any) -> Array:
    """A column as numbers, with NaN for null; failing that, as objects for a domain to judge."""
    dtype, native = series.dtype, series.to_native()
    if isinstance(held := getattr(native, "dtype", None), np.dtype) and held.kind in "biufO":
        values = native.to_numpy()
    elif dtype == nw.Decimal:  # Arrow's own conversion to floats is not correctly rounded
        values = series.cast(nw.String).cast(nw.Float64).to_numpy()
    elif dtype.is_numeric() or dtype == nw.Boolean:
        fits_numpy = not series.null_count() and dtype not in (nw.Int128, nw.UInt128)
        values = (series if fits_numpy else _as_floats(series)).to_numpy()
    else:
        values = objects(
            native.to_pylist() if library_of(series) == "pyarrow" else series.to_list()
        )
    return unnested(values, (list, tuple, np.ndarray)) if values.dtype.kind == "O" else values


def read_key(series: Any) -> Key:
    """A column as a key, by its own library's hash table unless it holds dense integers."""
    name, library = f"column {series.name!r}", library_of(series)
    if library == "polars":  # it takes a name such as "^a.*$" for a pattern
        series = series.alias("key")
    dtype, native = series.dtype, series.to_native()
    if dtype.is_integer() and (dense := dense_key(read_values(series))):
        return dense
    if dtype.is_nested():
        raise InvalidDataError(f"{name} has type {dtype}, but must hold labels")
    if getattr(dtype, "time_unit", None) == "ns" and library != "pandas":
        native = _in_microseconds(series, name).to_native()
    if dtype == nw.String and getattr(getattr(native, "dtype", None), "storage", "") == "pyarrow":
        library, native = "pyarrow", native.array.__arrow_array__()  # pandas would copy the codes
    try:
        codes, distinct = _FACTORISERS[library](native)
    except TypeError as error:
        raise InvalidDataError(f"{name} must hold labels: {error}") from None
    if dtype == nw.String and str(getattr(native, "dtype", "")) != "object":
        return _text_key(codes, distinct, library)
    values = distinct.to_pylist() if library == "pyarrow" else distinct.to_list()
    return recoded(codes, values, name)


def build_frame(
    keys: Mapping[Any, list[Any]], numbers: Mapping[str, Array], zones: Sequence[Any], library: Any
) -> Any:
    """A table of labels and numbers, with null for each masked number."""
    if not isinstance(library, str) or library not in LIBRARIES:
        raise InvalidDataError(f"library is {library!r}, but must be one of {LIBRARIES}")
    columns: dict[Any, Any] = {name: _of_one_type(labels) for name, labels in keys.items()}
    for name, values in numbers.items():
        is_partial = np.ma.is_masked(values)
        columns[name] = values.tolist() if is_partial else np.asarray(values)
    try:
        frame = nw.from_dict(columns, backend=library)  # type: ignore[arg-type]
    except ImportError as error:
        raise MissingExtraError(f"this needs {library}: install it, or give library=") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise UnsupportedError(f"{library} cannot hold these keys: {error}") from None
    for name in numbers:
        if type(columns[name]) is list:
            frame = frame.with_columns(nw.col(name).cast(nw.Float64))
    for name, zone in zip(keys, zones, strict=True):
        if zone:
            with suppress(Exception):  # in a zone that the library lacks, the times stay in UTC
                frame = frame.with_columns(nw.col(name).dt.convert_time_zone(zone))
    return frame.to_native()


def zone_of(series: Any) -> str | None:
    """A column's time zone, if it has one, with a fixed offset spelt as "+01:00"."""
    zone = getattr(series.dtype, "time_zone", None)
    return zone and (zone.removeprefix("UTC") or zone)


def _of_one_type(labels: list[Any]) -> Any:
    kinds = set(map(type, labels))
    if kinds == {int} and min(labels) >= 0 and 2**63 <= max(labels) < 2**64:  # hashes, as a rule
        return np.array(labels, np.uint64)
    # pandas reads whole numbers as floats, but only in a chunk that has a blank.
    return list(map(float, labels)) if kinds == {int, float} else labels


def _as_floats(series: Any) -> Any:
    if library_of(series) == "pyarrow":  # its default refuses to round a large integer
        return nw.from_native(series.to_native().cast("float64", safe=False), series_only=True)
    return series.cast(nw.Float64)


def _in_microseconds(series: Any, name: str) -> Any:
    """Python's times stop at microseconds, so finer ones would fall into one group."""
    if (finer := series.cast(nw.Int64).drop_nulls().to_numpy() % 1000).any():
        raise InvalidDataError(
            f"{name} holds a time with {finer.max()} nanoseconds, but must be rounded to "
            "microseconds"
        )
    dtype = series.dtype
    return series.cast(
        nw.Duration("us") if dtype == nw.Duration else nw.Datetime("us", dtype.time_zone)
    )


def _text_key(codes: Array, distinct: Any, library: str) -> Key:
    """Every library sorts text by code point, as Python does, and several times sooner."""
    if library == "pyarrow":
        order = sys.modules["pyarrow.compute"].sort_indices(distinct)
    else:
        order = distinct.argsort() if library == "pandas" else distinct.arg_sort()
    labels = np.asarray(distinct, dtype=object)
    return Key(codes, labels, np.asarray(order, np.intp), bool(codes.min(initial=0) < 0))


# Each gives a code for every row, -1 for null, and the column of values that the codes stand for.


def _factorise_arrow(column: Any) -> tuple[Array, Any]:
    import pyarrow as pa

    if pa.types.is_null(column.type) or not len(column):
        return np.full(len(column), -1), pa.array([], pa.string())
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    if pa.types.is_dictionary(column.type):  # the chunks' labels together may outgrow a small index
        column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
    step = max(-(-len(column) // pa.cpu_count()), ROWS_PER_THREAD)
    slices = [column[start : start + step] for start in range(0, len(column), step)]
    with ThreadPoolExecutor(len(slices)) as threads:  # hashing is most of the work of a group-by
        parts = list(threads.map(lambda it: it.dictionary_encode().combine_chunks(), slices))
    encoded = pa.concat_arrays(parts) if len(parts) > 1 else parts[0]
    indices = encoded.indices
    return (indices.fill_null(-1) if indices.null_count else indices).to_numpy(), encoded.dictionary


def _factorise_polars(series: Any) -> tuple[Array, Any]:
    import polars as pl

    if series.null_count() == len(series):
        return np.full(len(series), -1), pl.Series([], dtype=pl.String)
    if series.dtype == pl.String and hasattr(pl, "Categories"):
        categories = pl.Categories.random()  # its own, so that the codes start at 0
        plan = series.to_frame().lazy().select(pl.first().cast(pl.Categorical(categories)))
        encoded = plan.collect(engine="streaming").to_series()  # on every core
        codes, distinct = encoded.to_physical(), categories.to_series().drop_nulls()
    elif series.dtype == pl.Object:
        return np.arange(len(series)), series
    else:
        distinct = series.drop_nulls().unique()
        numbers = np.arange(len(distinct))
        codes = series.to_physical().replace_strict(distinct.to_physical(), numbers, default=None)
    return (
        codes.cast(pl.Int64).fill_null(-1) if codes.null_count() else codes
    ).to_numpy(), distinct


_FACTORISERS: dict[str, Callable[[Any], tuple[Array, Any]]] = {
    "pandas": lambda series: series.factorize(),
    "polars": _factorise_polars,
    "pyarrow": _factorise_arrow,
}

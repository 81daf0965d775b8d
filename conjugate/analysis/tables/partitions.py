"""A table in any of its forms: one frame, an iterator of chunks, or a Dask DataFrame.

Summaries hold no prior, so they merge in any arrangement, and a piece that is lost with its
worker is simply summarised again.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from functools import partial, reduce
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.frames import LIBRARIES
from conjugate.analysis.tables.grouping import Grouped
from conjugate.analysis.tables.layout import Layout
from conjugate.errors import InvalidDataError

FAN_IN = 4  # how many of Dask's pieces merge in one task


@attrs.frozen(eq=False)
class Piece:
    """What consecutive rows came to: their summaries, or the error about the first bad cell."""

    grouped: Grouped
    rows: int = 0  # with an error, the rows before the frame that it is in
    library: str | None = None
    zones: tuple[str | None, ...] = ()  # the time zone of each key
    error: Any = None

    def followed_by(self, later: Piece) -> Piece:
        """Both pieces as one."""
        if self.error:
            return self
        if later.error:
            return attrs.evolve(later, rows=self.rows + later.rows)
        grouped = self.grouped + later.grouped
        return attrs.evolve(later, grouped=grouped, rows=self.rows + later.rows)

    def raise_any_error(self) -> None:
        """Name the bad cell's column, and its row in the whole table."""
        if error := self.error:
            index = (self.rows + error.index[0], *error.index[1:])
            message = f"{error.argument}, row {', element '.join(map(str, index))} {error.problem}"
            raise InvalidDataError(message, argument=error.argument, index=index)


def summarize_table(prior: ConjugatePair, layout: Layout, missing: str, table: Any) -> Piece:
    """Every group's summary."""
    summarize = partial(summarize_table, prior, layout, missing)
    # Dask is asked directly, since narwhals is leaving it to a plugin.
    if (dask := sys.modules.get("dask.dataframe")) and isinstance(table, dask.DataFrame):
        table = table[layout.find_in(list(table.columns))]
        _require_unconverted(table)
        return _merge_in_tree(map(sys.modules["dask"].delayed(summarize), table.to_delayed()))
    if (frame := _in_memory(table, layout)) is not None:
        try:
            grouped = layout.summarize(prior, frame, missing)
        except InvalidDataError as error:
            if not error.index:
                raise
            return Piece(Grouped.empty(prior), error=error)
        zones = tuple(_zone_of(frame.get_column(name)) for name in layout.by)
        return Piece(grouped, len(frame), frame.implementation.value, zones)
    if not isinstance(table, Iterable) or isinstance(table, str | bytes | Mapping | np.ndarray):
        raise InvalidDataError(
            f"got a {type(table).__name__}, but `frame` must be a pandas, polars, Arrow or Dask "
            "table, or an iterator of tables"
        )
    return _merge_in_turn(map(summarize, table), Piece(Grouped.empty(prior)))


def _in_memory(table: Any, layout: Layout) -> nw.DataFrame[Any] | None:
    """A frame of one of `LIBRARIES` that has the layout's columns, or None if this is no table."""
    if (arrow := sys.modules.get("pyarrow")) and isinstance(table, arrow.RecordBatch):
        table = arrow.Table.from_batches([table])
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InvalidDataError(f"the table's columns must have different names: {error}") from None
    if isinstance(frame, nw.LazyFrame):
        present = frame.collect_schema().names()
        frame = frame.select(nw.nth(*map(present.index, layout.find_in(present)))).collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    layout.find_in(frame.columns)
    return frame if frame.implementation.value in LIBRARIES else nw.from_native(frame.to_pandas())


def _zone_of(series: nw.Series[Any]) -> str | None:
    """A column's time zone, if it has one, with a fixed offset spelt as "+01:00"."""
    zone = getattr(series.dtype, "time_zone", None)
    return zone and (zone.removeprefix("UTC") or zone)


def _merge_in_turn(pieces: Iterable[Piece], nothing: Piece) -> Piece:
    """A piece waits until those after it are half its size, so a small chunk costs little."""
    waiting = [nothing]
    for piece in pieces:
        if piece.error:
            return _merged(*waiting, piece)
        while waiting and len(waiting[-1].grouped.labels) <= 2 * len(piece.grouped.labels):
            piece = waiting.pop().followed_by(piece)
        waiting.append(piece)
    return _merged(*waiting)


def _merge_in_tree(tasks: Iterable[Any]) -> Piece:
    merge, level = sys.modules["dask"].delayed(_merged), list(tasks)
    while len(level) > 1:
        level = [merge(*level[start : start + FAN_IN]) for start in range(0, len(level), FAN_IN)]
    whole: Piece = level[0].compute()
    return whole


def _merged(*pieces: Piece) -> Piece:
    return reduce(Piece.followed_by, pieces)


def _require_unconverted(table: Any) -> None:
    """Dask turns any column of Python objects into text, so look at what each held before."""
    text = [name for name, dtype in table.dtypes.items() if dtype == "string"]
    for step in table.expr.walk():
        if type(step).__name__ in ("FromPandas", "ArrowStringConversion") and step.ndim == 2:
            in_memory = type(step).__name__ == "FromPandas"
            source = step.frame if in_memory else type(table)(step.frame).partitions[0]
            for name in (it for it in text if source.dtypes.get(it) == np.dtype(object)):
                values = source.get(name) if in_memory else source[name].compute()
                if not all(isinstance(it, str) for it in values.dropna().head(1000)):
                    raise InvalidDataError(
                        f"Dask has made text of column {name!r}. Before you make the frame, call "
                        'dask.config.set({"dataframe.convert-string": False})'
                    )

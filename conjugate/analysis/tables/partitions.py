"""A table in many pieces: an iterator of chunks, or the partitions of a Dask DataFrame.

Summaries hold no prior, so they merge in any arrangement, and a piece that is lost with its
worker is simply summarised again.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from functools import partial, reduce
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.extras import optional
from conjugate.analysis.tables import frames
from conjugate.analysis.tables.grouping import Grouped, RowError, no_groups, require_policy
from conjugate.analysis.tables.layout import Layout
from conjugate.errors import InvalidDataError

FAN_IN = 4


@attrs.frozen(eq=False)
class Piece:
    """What consecutive rows came to: their summaries, or the error about the first bad one."""

    found: Grouped | RowError
    rows: int
    library: str | None = None
    zones: tuple[str | None, ...] = ()  # the time zone of each key

    def followed_by(self, later: Piece) -> Piece:
        """Both pieces as one. Only now is it known how many rows precede an error."""
        if isinstance(self.found, RowError):
            return self
        if isinstance(later.found, RowError):
            return Piece(later.found.after(self.rows), 0)
        return attrs.evolve(later, found=self.found + later.found, rows=self.rows + later.rows)

    @property
    def grouped(self) -> Grouped:
        """The summaries, unless there is an error to raise."""
        if isinstance(self.found, RowError):
            raise self.found
        return self.found


def summarize_table(prior: ConjugatePair, table: Any, layout: Layout, missing: str) -> Piece:
    """Every group's summary, from a table in any of its forms."""
    require_policy(prior, missing)
    summarize = partial(_summarize_piece, prior, layout, missing)
    is_chunked = isinstance(table, Iterable) and not isinstance(
        table, str | bytes | Mapping | np.ndarray
    )
    if is_chunked and not _is_dask(table) and frames.as_frame(table, layout.names) is None:
        return _merge_in_turn(map(summarize, table)) or Piece(no_groups(prior), 0)
    return summarize(table)


def _summarize_piece(prior: ConjugatePair, layout: Layout, missing: str, table: Any) -> Piece:
    if _is_dask(table):
        frames.require_columns(layout.names, list(table.columns))
        summarize = partial(_summarize_piece, prior, layout, missing)
        return _merge_in_tree(summarize, table[layout.names].to_delayed())
    if (frame := frames.as_frame(table, layout.names)) is None:
        raise InvalidDataError(
            f"got a {type(table).__name__}, but frame must be a pandas, polars, Arrow or Dask "
            "table, or an iterator of tables"
        )
    frame = frames.in_memory(frame)
    zones = tuple(frames.zone_of(frame.get_column(key)) for key in layout.keys)
    try:
        found = layout.summarize(prior, frame, missing)
    except RowError as error:
        return Piece(error, 0)
    return Piece(found, len(frame), frames.library_of(frame), zones)


def _is_dask(table: Any) -> bool:
    """Asked of Dask itself, since narwhals is leaving it to a plugin."""
    return isinstance(table, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def _merge_in_turn(pieces: Iterable[Piece]) -> Piece | None:
    """A piece waits until those after it are half its size, so a small chunk costs little."""
    waiting: list[Piece] = []
    for piece in pieces:
        if isinstance(piece.found, RowError):
            raise piece.found.after(sum(earlier.rows for earlier in waiting))
        while waiting and len(waiting[-1].grouped.labels) <= 2 * len(piece.grouped.labels):
            piece = waiting.pop().followed_by(piece)
        waiting.append(piece)
    return _merged(*waiting) if waiting else None


def _merge_in_tree(summarize: Any, partitions: list[Any]) -> Piece:
    delayed = optional("dask", "dask").delayed
    task, merge = delayed(summarize, name="summarize", pure=False), delayed(_merged, pure=False)
    level = [task(partition) for partition in partitions]
    while len(level) > 1:
        level = [merge(*level[start : start + FAN_IN]) for start in range(0, len(level), FAN_IN)]
    whole: Piece = level[0].compute()
    return whole


def _merged(*pieces: Piece) -> Piece:
    return reduce(Piece.followed_by, pieces)

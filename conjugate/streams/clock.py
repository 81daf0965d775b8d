"""The time of each row in a stream. Where the caller gives none, each row is one step later."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from conjugate.data import names
from conjugate.data.columns import Source
from conjugate.data.rows import Rows
from conjugate.data.times import KINDS, Times, as_ticks, read_times
from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Real

_AT = Source("at")
_MISSING = "is missing, but every row that is kept needs a time"
_LATE = "is before the time of an earlier row, which a window refuses: sort the rows by time"


class Clock(NamedTuple):
    """The kinds of time that a stream takes (none if it counts steps), and how far it has come."""

    kinds: tuple[str, ...] = ()
    in_order: bool = False  # whether a late row is refused
    rows: int = 0
    now: float = -math.inf

    def follow(self, blocks: Iterable[Rows], at: Any) -> Iterator[tuple[Rows, Real, Clock]]:
        """Each block that has any rows, with their times, and the clock after them."""
        clock = self
        given = None if at is None and not self.kinds else self._read(at)
        for rows in blocks:
            if rows.shape and rows.shape[1:] != rows.prior.batch_shape:
                raise InvalidDataError(
                    f"each row of data has shape {rows.shape[1:]}, "
                    f"but the batch of beliefs has shape {rows.prior.batch_shape}"
                )
            if not (length := len(rows)):
                continue
            count = clock.rows + length
            if given is None:
                times = np.arange(clock.rows + 1, count + 1) if rows.shape else count
                clock = Clock((), False, count, count)
            else:
                times, now = clock._times_of(rows, given)
                clock = Clock((given.kind or "",), self.in_order, count, now)
            yield rows, times, clock
        if given is not None and isinstance(given.ticks, np.ndarray):
            if len(given.ticks) != rows.given:
                raise _AT.fault(f"has length {len(given.ticks)}, but data has length {rows.given}")
            if rows.index is not None and (index := names.index_of(at)) is not None:
                names.require_same_order({"data": rows.index, "at": index})

    def later(self, at: Any) -> float:
        """One time that is not before the latest."""
        ticks, _, missing = self._read(at)
        if isinstance(ticks, np.ndarray) or missing or ticks < self.now:
            raise _AT.fault(f"is {at!r:.80}, but must be one time, not before the latest row's")
        now: float = ticks
        return now

    def _read(self, at: Any) -> Times:
        if at is None and self.kinds:
            raise _AT.fault("is missing, but a half_life or a window in time needs the rows' times")
        if not self.kinds:
            raise _AT.fault(
                "is given, but only a half_life, or a window that is a timedelta, uses it"
            )
        given = read_times(at)
        if given.kind and given.kind not in self.kinds:
            if given.kind == "number":
                reason = "the half_life or window is a duration, which needs dates or datetimes"
            elif self.kinds == ("number",):
                reason = "the half_life is a plain number: make it a timedelta"
            else:
                reason = f"an earlier row had {KINDS[self.kinds[0]]}: these do not mix"
            raise _AT.fault(f"holds {KINDS[given.kind]}, but {reason}")
        return given

    def _times_of(self, rows: Rows, given: Times) -> tuple[Real, float]:
        """The times of these rows, and the latest time once they are in."""
        if not isinstance(given.ticks, np.ndarray):
            if given.missing or (self.in_order and given.ticks < self.now):
                raise _AT.fault(_MISSING if given.missing else _LATE)
            times = as_ticks([given.ticks]).repeat(len(rows)) if rows.shape else given.ticks
            return times, max(self.now, given.ticks)
        if len(given.ticks) < rows.given:
            raise _AT.fault(f"has length {len(given.ticks)}, but data is longer")
        positions = rows.positions
        times, missing = given.ticks[positions], given.missing[positions]
        if missing.any():
            raise _AT.fault(_MISSING, (int(positions[missing.argmax()]),))
        if self.in_order and (late := np.r_[times.item(0) < self.now, np.diff(times) < 0]).any():
            raise _AT.fault(_LATE, (int(positions[late.argmax()]),))
        return times if rows.shape else times.item(0), max(self.now, times.item(times.argmax()))

"""The memory of a stream that keeps only the rows younger than some length of time.

Nothing is ever subtracted, so a row that has left leaves no rounding error behind. The rows are
in two parts. Rows leave from the *older* part, which knows the total of each of its suffixes.
They join the *newer* part, which knows its own total. When a newer row must leave, all the rows
become the older part. So each row costs a fixed number of merges.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import attrs
import numpy as np

from conjugate.data.times import as_ticks
from conjugate.numerics.arrays import Array, Real, plain
from conjugate.statistics import AllRows, Pool, concatenate

_MOST_LONE_ROWS = 64


@attrs.frozen(eq=False)
class Run:
    """The expanded statistics of some consecutive rows, and their times."""

    rows: Pool
    times: Array

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, index: slice) -> Run:
        return Run(self.rows[index], self.times[index])


class Older(NamedTuple):
    """The rows that will leave first. ``suffixes[i]`` pools ``run[i:]``, so the last is empty."""

    run: Run
    suffixes: Pool
    nothing: Pool

    @classmethod
    def of(cls, run: Run, nothing: Pool) -> Older:
        backwards = concatenate([nothing.as_row(), run.rows[::-1]])
        return cls(run, backwards.scan(len(run) + 1)[::-1], nothing)


class Newer(NamedTuple):
    """The rows that came since. Lone ones are gathered into a run once there are enough."""

    total: Pool
    first_time: float = math.inf
    runs: tuple[Run, ...] = ()
    lone: tuple[tuple[Pool, int], ...] = ()

    def with_row(self, row: Pool, time: int) -> Newer:
        runs, lone = self.runs, (*self.lone, (row, time))
        if len(lone) == _MOST_LONE_ROWS:
            runs, lone = _append(runs, _gather(lone)), ()
        return Newer(self.total.merge(row), min(self.first_time, time), runs, lone)

    def with_run(self, run: Run) -> Newer:
        total = self.total.merge(run.rows.pooled(AllRows(len(run))))
        return Newer(total, min(self.first_time, int(run.times[0])), _append(self.as_runs(), run))

    def as_runs(self) -> tuple[Run, ...]:
        return _append(self.runs, _gather(self.lone)) if self.lone else self.runs


class Window(NamedTuple):
    """The rows whose age is under ``length``. A window of n rows is one of n steps."""

    length: int
    batch: tuple[int, ...]
    older: Older
    newer: Newer
    now: float = -math.inf
    start: int = 0  # how many of the older rows have left

    @property
    def total(self) -> Pool:
        """The statistic of all the rows in the window."""
        suffix = self.older.suffixes.map(lambda part: plain(part[self.start]))
        return suffix.merge(self.newer.total)

    def held(self) -> Run:
        """The rows in the window, oldest first."""
        return _join(self.older.run[self.start :], *self.newer.as_runs())

    def faded(self, now: float) -> Window:
        """The window at a time that is not before its own."""
        older, newer = self._parts_for(cutoff := now - self.length)
        start = int(older.run.times.searchsorted(cutoff, "right"))
        return Window(self.length, self.batch, older, newer, now, start)

    def merged(self, new: Pool, times: Real) -> Window:
        """The window with one row, or a block of them, the last of which is of age 0."""
        if isinstance(times, np.ndarray):
            first = int(times.searchsorted(self.now - self.length, "right"))
            run = Run(new[first:].expanded((len(times) - first, *self.batch)), times[first:])
            newer = self.newer.with_run(run)
        else:  # merging gives the row arrays of its own, of full size
            newer = self.newer.with_row(self.older.nothing.merge(new), times)
        return Window(self.length, self.batch, self.older, newer, self.now, self.start)

    def totals(self, new: Pool, times: Array) -> Pool:
        """The total as it is, and then after each of these expanded rows."""
        length = as_ticks([self.length])
        cutoffs = times - length
        if cutoffs.item(-1) < times.item(0):  # none of the new rows leaves
            older, newer = self._parts_for(cutoffs.item(-1))
            prefixes = concatenate([newer.total.as_row(), new]).scan(len(times) + 1)[1:]
            after = older.suffixes[older.run.times.searchsorted(cutoffs, "right")].merge(prefixes)
        else:
            every = _join(self.held(), Run(new, times))
            starts = every.times.searchsorted(every.times - length, "right")
            after = _totals_from(starts, every.rows, len(self.batch))[-len(times) :]
        return concatenate([self.total.as_row(), after])

    def _parts_for(self, cutoff: float) -> tuple[Older, Newer]:
        """The two parts, arranged so that no newer row is as old as the cutoff."""
        if cutoff < self.newer.first_time:
            return self.older, self.newer
        return Older.of(self.held(), self.older.nothing), Newer(self.older.nothing)


def _totals_from(starts: Array, rows: Pool, batch_axes: int) -> Pool:
    """The total of ``rows[starts[i] : i + 1]`` for each i.

    The rows are cut into parts, so that each total is a suffix of one and a prefix of the next.
    """
    count = len(starts)
    next_cut = np.bincount(starts, minlength=count).cumsum()  # the first total to start past it
    goes_on, cut = np.ones(count + 1), 0
    while cut < count:
        goes_on[cut], cut = 0.0, next_cut.item(cut)
    goes_on = goes_on.reshape(-1, *[1] * batch_axes)
    prefixes = rows.scan(count, goes_on[:-1])
    suffixes = rows[::-1].scan(count, goes_on[:0:-1])[::-1]
    # A total that starts at a cut is a prefix alone.
    return suffixes[starts].scaled(goes_on[starts]).merge(prefixes)


def _gather(lone: tuple[tuple[Pool, int], ...]) -> Run:
    rows, times = zip(*lone, strict=True)
    return Run(rows[0].map(lambda *parts: np.array(parts), *rows[1:]), as_ticks(times))


def _join(*runs: Run) -> Run:
    return Run(concatenate([it.rows for it in runs]), np.concatenate([it.times for it in runs]))


def _append(runs: tuple[Run, ...], new: Run) -> tuple[Run, ...]:
    """A copy of the run goes at the end. Short runs are joined, so that there are about log n."""
    new = _join(new)
    while runs and len(runs[-1]) <= 2 * len(new):
        runs, new = runs[:-1], _join(runs[-1], new)
    return (*runs, new)

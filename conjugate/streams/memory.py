"""What a stream remembers: everything, fading or not, or a window of the latest rows.

A memory is immutable. Nothing is ever subtracted, so a row that has left a window leaves no trace.
"""

from __future__ import annotations

from typing import TypeAlias

import attrs
import numpy as np

from conjugate.statistics.pool import Pool, concatenate


@attrs.frozen(eq=False)
class Fading:
    """All rows so far, one that is k steps old with weight ``discount ** k``."""

    total: Pool
    discount: float = 1.0

    def advance(self, new: Pool, rows: int) -> tuple[Pool, Fading]:
        """The statistic after each of these expanded rows, and the memory after the last."""
        path = concatenate([self.total.as_row(), new]).scan(rows + 1, self.discount)[1:]
        return path, Fading(path[-1].map(np.array), self.discount)


@attrs.frozen(eq=False)
class Sliding:
    """The latest ``window`` rows, as a queue made of two stacks.

    A window is a suffix of the older rows merged with all the newer ones. Once the newer rows
    would fill it they become the older ones, so that each row costs O(1) merges.
    """

    window: int
    older: Pool  # a statistic for each row
    suffixes: Pool  # suffixes[i] pools older[i:]; the last is empty
    older_rows: int
    newer: tuple[tuple[Pool, int], ...]  # runs of rows with their lengths, longest first
    newer_total: Pool

    @classmethod
    def holding(cls, window: int, held: Pool, rows: int, nothing: Pool) -> Sliding:
        """The memory of at most ``window`` rows. ``nothing`` is the statistic of no data."""
        padded = concatenate([held, nothing.as_row()])
        return cls(window, padded[:-1], padded[::-1].scan(rows + 1)[::-1], rows, (), nothing)

    def held(self) -> tuple[Pool, int]:
        """The statistic of each row in the window, oldest first, and their number."""
        rows = self.older_rows + sum(length for _, length in self.newer)
        every = concatenate([self.older, *(run for run, _ in self.newer)])
        return every[max(rows - self.window, 0) :], min(rows, self.window)

    def advance(self, new: Pool, rows: int) -> tuple[Pool, Sliding]:
        """The statistic after each of these expanded rows, and the memory after the last."""
        newer_rows = sum(length for _, length in self.newer)
        if newer_rows + rows > self.window:
            held, held_rows = self.held()
            every = concatenate([held, new])
            path = _windows(every, held_rows + rows, self.window)[held_rows:]
            return path, self.holding(
                self.window, every[-self.window :], self.window, self.suffixes[-1]
            )
        prefixes, newer = Fading(self.newer_total).advance(new, rows)
        seen = self.older_rows + newer_rows + np.arange(1, rows + 1)
        path = self.suffixes[np.maximum(seen - self.window, 0)].merge(prefixes)
        return path, attrs.evolve(self, newer=self._joined(new, rows), newer_total=newer.total)

    def _joined(self, new: Pool, rows: int) -> tuple[tuple[Pool, int], ...]:
        """Runs join as the digits of a binary counter carry, which keeps them few."""
        runs, joining = list(self.newer), [new]
        while runs and runs[-1][1] <= rows:
            run, length = runs.pop()
            joining, rows = [run, *joining], rows + length
        return (*runs, (concatenate(joining), rows))


Memory: TypeAlias = Fading | Sliding


def _windows(every: Pool, rows: int, window: int) -> Pool:
    """The window ending at each row: a suffix of one block of rows and a prefix of the next."""
    blocks = -(-rows // window)
    layout = np.minimum(np.arange(window)[:, None] + window * np.arange(blocks), rows - 1)
    side_by_side = every[layout]
    prefixes = side_by_side.scan(window)
    suffixes = side_by_side[::-1].scan(window)[::-1]
    straddling = suffixes[1:, :-1].merge(prefixes[:-1, 1:])

    def in_order(whole: np.ndarray, partial: np.ndarray) -> np.ndarray:
        result = np.array(whole.swapaxes(0, 1), order="C")
        result[1:, :-1] = partial.swapaxes(0, 1)
        return result.reshape(blocks * window, *whole.shape[2:])[:rows]

    return prefixes.map(in_order, straddling)

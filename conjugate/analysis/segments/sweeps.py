"""One pass through a series, which sums over its segmentations or finds the best of them.

With ``total[t]`` the weight of all ways to segment the first t rows,

    total[t] = sum over s < t of  total[s] * odds of a change * p(rows s, ..., t - 1)

in logs. The best segmentation obeys the same recursion with a maximum in place of the sum.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque

import numpy as np

from conjugate.analysis.segments.runs import Model, Runs, Thinning, thinned
from conjugate.analysis.segments.segment_scores import cohorts, follow
from conjugate.errors import InvalidDataError
from conjugate.tools import Array, Rows


class Sweep(ABC):
    """The recursion over ``rows``, which come after ``seen`` others."""

    combine: np.ufunc

    def __init__(self, model: Model, rows: Rows, seen: int = 0) -> None:
        self.model, self.rows, self.seen = model, rows, seen
        self.total = np.full(len(rows) + 1, -np.inf)
        self.total[0] = 0.0 if seen else -model.log_odds  # the first segment costs nothing

    @abstractmethod
    def open(self, from_outside: Array, links: Array) -> Array:
        """Solve a cohort's own part of the recursion: ``links[i, j - 1]`` leads from i to j."""

    @abstractmethod
    def add(self, first: int, starts: Array, path: Array) -> None:
        """Count in the weights that these runs have after row ``first`` and each later one."""

    def note_path(self, first: int, starts: Array, path: Array) -> None:  # noqa: B027
        """Hear of the weights that the runs from before a cohort had during it."""

    def note_thinning(self, first: int, thinning: Thinning) -> None:  # noqa: B027
        """Hear what became of the oldest cohort as row ``first`` arrived."""

    @np.errstate(all="ignore")
    def run(self, runs: Runs, progress: bool = False) -> Runs:
        """Fill ``total``, and give the runs after the last row."""
        model, seen = self.model, self.seen
        young: deque[Runs] = deque()  # each cohort, as it will be when thinned or at the end
        for cohort in cohorts(model, self.rows, seen, progress=progress):
            first, stop, scores = cohort.first, cohort.stop, cohort.scores
            if model.thins_at(seen + first):
                is_due = young and young[0].starts[0] < seen + first - model.reach
                runs = self.thinned(runs.joined(young.popleft()) if is_due else runs, first)
            if len(runs.starts):
                path, runs = follow(model.prior, runs, self.rows[first:stop], cohort.prefixes)
                self.add(first, runs.starts, path)
                self.note_path(first, runs.starts, path)
            links = scores[:, : stop - first - 1] + model.log_odds
            scores += (self.open(self.total[first:stop], links) + model.log_odds)[:, None]
            young.append(Runs.starting(seen + first, scores[:, -1].copy(), cohort.statistics))
            self.add(first, young[-1].starts, scores)
        if not np.isfinite(self.total).all():
            raise impossible_row(seen + int(np.argmin(np.isfinite(self.total))) - 1)
        return runs.joined(*young)

    def thinned(self, runs: Runs, first: int) -> Runs:
        """Thin the cohort that has outlived the limit, as row ``first`` arrives."""
        oldest = np.searchsorted(runs.starts, self.seen + first - self.model.reach)
        cohort = slice(oldest - self.model.cohort, oldest)
        runs, thinning = thinned(runs, cohort, self.total[first], self.combine)
        self.note_thinning(first, thinning)
        return runs


class SumSweep(Sweep):
    """The sum over all segmentations."""

    combine = np.logaddexp

    def open(self, from_outside: Array, links: Array) -> Array:
        """Relative to what comes from outside the cohort, the totals solve a triangular system.

        A sharp change makes those ratios overflow. The solution holds up to there, and the rest
        is solved again with that much counted as outside.
        """
        totals, done = from_outside.copy(), 0
        while (left := len(totals) - done) > 1:
            known, onward = totals[done:], links[done:, done:]
            steps = np.zeros((left, left))
            steps[:, 1:] = _exp_in_place(onward + (known[:, None] - known[1:]))
            ratios = accumulate(steps, np.ones(left), forward=True)
            good = int(np.argmin(np.append(ratios < 1e200, False)))
            known[:good] += np.log(ratios[:good])
            if good < left:
                inflow = log_column_sums(known[:good, None] + onward[:good, good - 1 :])
                known[good:] = np.logaddexp(known[good:], inflow)
            done += good
        return totals

    def add(self, first: int, starts: Array, path: Array) -> None:
        total = self.total[first + 1 : first + 1 + path.shape[1]]
        np.logaddexp(total, log_column_sums(path), out=total)


class BestSweep(Sweep):
    """The most probable segmentation, by Viterbi's algorithm."""

    combine = np.maximum

    def __init__(self, model: Model, rows: Rows) -> None:
        super().__init__(model, rows)
        self.last_start = np.zeros(len(rows) + 1, np.int64)

    def open(self, from_outside: Array, links: Array) -> Array:
        """Each round allows one more change within the cohort."""
        totals = from_outside.copy()
        while (better := (reached := np.max(totals[:, None] + links, axis=0)) > totals[1:]).any():
            totals[1:][better] = reached[better]
        return totals

    def add(self, first: int, starts: Array, path: Array) -> None:
        best = path.max(axis=0)
        better = np.flatnonzero(best > self.total[first + 1 : first + 1 + len(best)])
        self.total[first + 1 + better] = best[better]
        self.last_start[first + 1 + better] = starts[path[:, better].argmax(axis=0)]

    def starts(self) -> list[int]:
        """The first row of each segment."""
        found = [len(self.rows)]
        while found[-1]:
            found.append(int(self.last_start[found[-1]]))
        return found[:0:-1]


def accumulate(steps: Array, sources: Array, forward: bool) -> Array:
    """Solve ``x = sources + x @ steps``, or if not ``forward``, ``x = sources + steps @ x``.

    Only the part of ``steps`` above its diagonal is read.
    """
    from scipy.linalg.blas import dtrsv

    solution: Array = dtrsv(-steps.T, sources, lower=1, trans=not forward, diag=1)
    return solution


def log_column_sums(logs: Array) -> Array:
    """``logsumexp`` down the columns, several times faster than scipy's."""
    peak = logs.max(axis=0)
    sums: Array = np.log(_exp_in_place(logs - np.maximum(peak, -1e308)).sum(axis=0)) + peak
    return sums


def _exp_in_place(logs: Array) -> Array:
    """Terms to add to 1 or more. They stop at 1e-300, as an underflow takes far longer."""
    terms: Array = np.exp(np.maximum(logs, -690.0, out=logs), out=logs)
    return terms


def impossible_row(index: int) -> InvalidDataError:
    """The error for a row that no segment can hold."""
    return InvalidDataError(
        f"the log probability of row {index} of the series is beyond the range of a float, "
        "whatever segment it is in"
    )

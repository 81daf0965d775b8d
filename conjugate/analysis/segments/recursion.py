"""One pass through a series, which sums over its segmentations or finds the best of them.

With `total[t]` the weight of all ways to segment the first t rows,

    total[t] = sum over s < t of  total[s] * odds of a change * p(rows s, ..., t - 1)

in logs. Viterbi's algorithm is the same recursion with a maximum in place of the sum.
"""

from collections import deque

import numpy as np

from conjugate.analysis.segments.model import Model
from conjugate.analysis.segments.runs import Pruning, Runs, prune
from conjugate.analysis.segments.scores import cohorts, continue_runs
from conjugate.errors import InvalidDataError
from conjugate.tools import Array, Rows


class Forward:
    """The sum over all segmentations of `rows`, which come after `seen` others."""

    def __init__(self, model: Model, rows: Rows, seen: int = 0, progress: bool = False) -> None:
        self.model, self.rows, self.seen, self.progress = model, rows, seen, progress
        self.total = np.full(len(rows) + 1, -np.inf)
        self.total[0] = 0.0 if seen else -model.log_odds  # the first segment is no change

    @np.errstate(all="ignore")
    def run(self, runs: Runs, offset: int = 0) -> Runs:
        """Fill `total`, and give the runs after the last row. `offset` is added to positions."""
        model, seen, positions = self.model, self.seen, self.rows.positions
        young: deque[Runs] = deque()  # each cohort, as it will be when pruned or at the end
        for cohort in cohorts(model, self.rows, seen, self.progress):
            first, stop, scores = cohort.first, cohort.stop, cohort.scores
            if model.prunes_at(seen + first):
                if young and young[0].starts[0] < seen + first - model.lifetime:
                    runs = runs.joined(young.popleft())
                runs = self.prune(first, runs)
            if len(runs.starts):
                paths, runs = continue_runs(
                    model.prior, runs, self.rows[first:stop], cohort.prefixes
                )
                self.add_earlier(first, runs.starts, paths)
            links = scores[:, : stop - first - 1] + model.log_odds
            scores += (self.solve(self.total[first:stop], links) + model.log_odds)[:, None]
            own = offset + positions[first:stop], scores[:, -1].copy(), cohort.statistics
            young.append(Runs.starting(seen + first, *own))
            self.add(first, young[-1].starts, scores)
        if not np.isfinite(self.total).all():
            raise impossible_row(positions[np.argmin(np.isfinite(self.total)) - 1])
        return runs.joined(*young)

    def prune(self, first: int, runs: Runs) -> Runs:
        """The runs that go on when row `first` arrives."""
        return prune(self.model, runs, self.seen + first, self.total[first])[0]

    def add(self, first: int, starts: Array, paths: Array) -> None:
        """Count in the weights that these runs have after row `first` and each later one."""
        total = self.total[first + 1 : first + 1 + paths.shape[1]]
        np.logaddexp(total, log_sum(paths), out=total)

    def add_earlier(self, first: int, starts: Array, paths: Array) -> None:
        """`add`, for runs that began before the cohort at `first`."""
        self.add(first, starts, paths)

    def solve(self, from_earlier: Array, links: Array) -> Array:
        """The totals within a cohort, where `links[i, j - 1]` leads from row i to row j.

        As ratios to `from_earlier`, they solve a triangular system. A sharp change makes those
        ratios overflow: the solution holds up to there, and the rest is solved again.
        """
        totals, done = from_earlier.copy(), 0
        while (left := len(totals) - done) > 1:
            known, onward = totals[done:], links[done:, done:]
            steps = np.zeros((left, left))
            steps[:, 1:] = _exp_in_place(onward + (known[:, None] - known[1:]))
            ratios = _solve_triangular(steps.T, np.ones(left), lower=True)
            good = int(np.argmin(np.append(ratios < 1e200, False)))
            known[:good] += np.log(ratios[:good])
            if good < left:
                inflow = log_sum(known[:good, None] + onward[:good, good - 1 :])
                known[good:] = np.logaddexp(known[good:], inflow)
            done += good
        return totals


class ForwardBackward(Forward):
    """A forward pass that remembers its long runs, so that a backward pass can retrace it."""

    def __init__(self, model: Model, rows: Rows, progress: bool) -> None:
        super().__init__(model, rows, 0, progress)
        self.long_runs: dict[int, tuple[Array, Array]] = {}
        self.prunings: dict[int, Pruning] = {}

    def prune(self, first: int, runs: Runs) -> Runs:
        runs, self.prunings[first] = prune(self.model, runs, first, self.total[first])
        return runs

    def add_earlier(self, first: int, starts: Array, paths: Array) -> None:
        self.long_runs[first] = starts, paths
        self.add(first, starts, paths)

    @np.errstate(all="ignore")
    def start_probabilities(self) -> Array:
        """Probability flows back from the end of each segment to the rows where it may begin."""
        model, total, n = self.model, self.total, len(self.rows)
        boundary, as_long_run = np.append(np.zeros(n), 1.0), np.zeros(n)
        for first, stop, scores, *_ in cohorts(model, self.rows, 0, self.progress, backward=True):
            ends = slice(first + 1, first + 1 + scores.shape[1])
            shares = np.exp(scores + (total[first:stop, None] + model.log_odds) - total[ends])
            within = np.zeros((stop - first, stop - first))
            within[:, 1:] = shares[:, : stop - first - 1]
            from_later = shares @ boundary[ends] + as_long_run[first:stop]
            boundary[first:stop] = _solve_triangular(within, from_later, lower=False)
            if first in self.long_runs:
                starts, paths = self.long_runs[first]
                ends = slice(first + 1, stop + 1)
                as_long_run[starts] += np.exp(paths - total[ends]) @ boundary[ends]
            if first in self.prunings:
                starts, heirs, shares = self.prunings[first]
                as_long_run[starts] = as_long_run[heirs] * shares
        return boundary[:n].clip(max=1.0)


class Viterbi(Forward):
    """The most probable segmentation."""

    def starts(self) -> list[int]:
        """The first row of each segment."""
        self.last_start = np.zeros(len(self.rows) + 1, np.int64)
        self.run(Runs.none(self.model))
        found = [len(self.rows)]
        while found[-1]:
            found.append(int(self.last_start[found[-1]]))
        return found[:0:-1]

    def prune(self, first: int, runs: Runs) -> Runs:
        """One segmentation gains nothing from those that were pruned beside it."""
        runs = super().prune(first, runs)
        own = runs.log_weights - runs.log_inherited
        return runs._replace(log_weights=own, log_inherited=np.zeros(len(own)))

    def add(self, first: int, starts: Array, paths: Array) -> None:
        best = paths.max(axis=0)
        better = np.flatnonzero(best > self.total[first + 1 : first + 1 + len(best)])
        self.total[first + 1 + better] = best[better]
        self.last_start[first + 1 + better] = starts[paths[:, better].argmax(axis=0)]

    def solve(self, from_earlier: Array, links: Array) -> Array:
        """Each round allows one more change within the cohort."""
        totals = from_earlier.copy()
        while np.any((reached := np.max(totals[:, None] + links, axis=0)) > totals[1:]):
            totals[1:] = np.fmax(totals[1:], reached)
        return totals


def log_sum(logs: Array) -> Array:
    """`logsumexp` along the first axis, several times faster than scipy's."""
    peak = logs.max(axis=0)
    sums: Array = np.log(_exp_in_place(logs - np.maximum(peak, -1e308)).sum(axis=0)) + peak
    return sums


def impossible_row(position: int) -> InvalidDataError:
    """The error for a row that no segment can hold."""
    return InvalidDataError(
        f"the log probability of data[{position}] is beyond the range of a float in every segment"
    )


def _solve_triangular(steps: Array, sources: Array, lower: bool) -> Array:
    """Solve `x = sources + steps @ x`, reading only one side of the diagonal of `steps`."""
    from scipy.linalg.blas import dtrsv

    solution: Array = dtrsv(-steps, sources, lower=lower, diag=1)
    return solution


def _exp_in_place(logs: Array) -> Array:
    """Terms to add to 1 or more. They stop at 1e-300, as an underflow takes far longer."""
    terms: Array = np.exp(np.maximum(logs, -690.0, out=logs), out=logs)
    return terms

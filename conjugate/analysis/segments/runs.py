"""The runs that are still in play at one moment, and the pruning that keeps them few."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from conjugate.analysis.segments.model import Model
from conjugate.statistics import Pool, concatenate
from conjugate.tools import Array

LONG_RUNS = 16  # how many runs older than the limit are kept
PER_COHORT = 4  # how many of them may come from one cohort
CONTENDING = 7.0  # a run within this many nats of the total may be kept beside its cohort's best
HOPELESS = 50.0  # a run this many nats behind the total is never kept


class Runs(NamedTuple):
    """Candidates for the current segment, oldest first. Each field has an entry for each run."""

    starts: Array  # the first row, among the rows that were taken
    positions: Array  # the same row, among all that the caller gave
    log_weights: Array  # of the run, and of the pruned runs that it stands for
    log_inherited: Array  # how much those pruned runs have added to `log_weights`
    leads: Array  # at how many prunings it was the best of the long runs
    statistics: Pool

    @classmethod
    def starting(cls, first: int, positions: Array, log_weights: Array, statistics: Pool) -> Runs:
        """Runs that start at consecutive rows."""
        starts, zeros = np.arange(first, first + len(positions)), np.zeros(len(positions))
        return cls(starts, positions, log_weights, zeros, zeros, statistics)

    @classmethod
    def none(cls, model: Model) -> Runs:
        """The runs before any data."""
        return cls.starting(0, np.zeros(0, int), np.zeros(0), model.no_data[:0])

    def chosen(self, index: Any) -> Runs:
        """Some of the runs."""
        return Runs._make(column[index] for column in self)

    def joined(self, *younger: Runs) -> Runs:
        """These runs, and younger ones after them."""
        *arrays, statistics = zip(self, *younger, strict=True)
        return Runs._make([*map(np.concatenate, arrays), concatenate(statistics)])

    def best(self) -> int:
        """Which run is the most probable by its own weight.

        Inherited weight does not count: that of a whole cohort would beat any single start.
        """
        return int((self.log_weights - self.log_inherited).argmax())


class Pruning(NamedTuple):
    """Each old run's start, that of the survivor which took its weight, and its share of that."""

    starts: Array
    heirs: Array
    shares: Array


def prune(model: Model, runs: Runs, seen: int, log_total: float) -> tuple[Runs, Pruning]:
    """Keep a few of the runs that are past the limit. Each other gives its weight to the nearest.

    Neighbouring runs share most of their rows, so one can stand for many. A run that has long
    been the best gets credit for it, or a passing fluctuation could push out the one run which
    says that nothing has changed.
    """
    count = int(np.searchsorted(runs.starts, seen - model.lifetime))
    starts, weights, cohort = runs.starts[:count], runs.log_weights[:count], model.cohort_size
    leads = runs.leads.copy()
    leads[(weights - runs.log_inherited[:count]).argmax()] += 1

    newcomers = count - cohort + np.argsort(-weights[-cohort:], kind="stable")[:PER_COHORT]
    contending = max(np.count_nonzero(weights[newcomers] > log_total - CONTENDING), 1)
    candidates = np.append(np.arange(count - cohort), np.sort(newcomers[:contending]))
    kept = candidates[weights[candidates] > log_total - HOPELESS]
    if not len(kept):
        return runs.chosen(slice(count, None)), Pruning(starts, starts, np.zeros(count))
    promise = _hand_over(starts, weights, kept)[1] + 10 * np.log1p(leads[kept])
    kept = kept[np.sort(np.argsort(-promise, kind="stable")[:LONG_RUNS])]

    survivors = runs._replace(leads=leads).chosen(np.append(kept, np.arange(count, len(leads))))
    nearest, pooled = _hand_over(starts, weights, kept)
    survivors.log_inherited[: len(kept)] += pooled - weights[kept]
    survivors.log_weights[: len(kept)] = pooled
    return survivors, Pruning(starts, starts[kept][nearest], np.exp(weights - pooled[nearest]))


def _hand_over(starts: Array, log_weights: Array, heirs: Array) -> tuple[Array, Array]:
    """Which of the heirs starts nearest to each run, and the log weight that each then has."""
    nearest = np.searchsorted((starts[heirs[1:]] + starts[heirs[:-1]]) / 2, starts)
    pooled = np.full(len(heirs), -np.inf)
    np.logaddexp.at(pooled, nearest, log_weights)
    return nearest, pooled

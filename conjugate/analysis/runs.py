"""The change-point model, and the runs that are still in play at one moment.

A *run* is the hypothesis that the current segment began at a given row. Runs are handled in
*cohorts* of consecutive starts. Once a cohort is older than the limit on run length, it is thinned
to a few *long runs*, which keep the statistics of all their rows and go on being scored.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import attrs
import numpy as np

from conjugate.analysis.series import no_data, require_single
from conjugate.domains import open_unit, read_number
from conjugate.errors import TooLargeError
from conjugate.numeric import Array, whole_number
from conjugate.pair import ConjugatePair
from conjugate.statistics import Pool, concatenate

MAX_EXACT = 20_000
"""The most run lengths that are followed exactly. The work grows as their square."""

LONG_RUNS = 16
"""How many runs older than the limit are kept."""

HEIRS = 4
"""How many runs of one cohort may become long runs."""

# Distances behind the leading run, in nats.
CONTENDING = 7.0
HOPELESS = 50.0


class Runs(NamedTuple):
    """Candidates for the current segment, oldest first."""

    starts: Array
    log_weights: Array
    leads: Array  # at how many thinnings each has been the best of the long runs
    statistics: Pool  # of each run's rows, along the first axis

    def chosen(self, index: Any) -> Runs:
        """Some of the runs."""
        return Runs(*(column[index] for column in self))  # type: ignore[arg-type]

    def joined(self, starts: Array, log_weights: Array, statistics: Pool) -> Runs:
        """These runs, and younger ones after them."""
        return Runs(
            np.concatenate([self.starts, starts]),
            np.concatenate([self.log_weights, log_weights]),
            np.concatenate([self.leads, np.zeros_like(starts)]),
            concatenate([self.statistics, statistics]),
        )


@attrs.frozen(eq=False)
class Model:
    """Before each row but the first, a new segment starts with probability ``hazard``."""

    prior: ConjugatePair
    hazard: float
    max_run: int | None
    cohort: int  # rows between thinnings
    reach: int  # a cohort is thinned this many rows after its last start: at least max_run
    nothing: Pool  # one row: the statistic of no data

    @classmethod
    def read(cls, prior: ConjugatePair, hazard: Any, max_run: Any) -> Model:
        """The model, from a caller's arguments."""
        require_single("prior", prior)
        prior.require_proper()
        hazard = read_number("hazard", hazard, open_unit)
        max_run = None if max_run is None else whole_number("max_run", max_run, least=1)
        limit = min(max(max_run or math.inf, 100), 2 * MAX_EXACT)
        cohorts = math.ceil(limit / 128)
        cohort = math.ceil(limit / cohorts)
        return cls(prior, hazard, max_run, cohort, cohort * cohorts, no_data(prior))

    @property
    def log_odds(self) -> float:
        """What a start costs, once every row but the first has paid log(1 - hazard)."""
        return math.log(self.hazard) - math.log1p(-self.hazard)

    def log_calm(self, seen: int, more: int) -> float:
        """What ``more`` rows pay for that, after ``seen`` rows."""
        return max(more - (seen == 0), 0) * math.log1p(-self.hazard)

    def no_runs(self) -> Runs:
        """The runs before any data."""
        return Runs(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64), self.nothing[:0])

    def thins_at(self, seen: int) -> bool:
        """Whether a cohort has outlived the limit when a row arrives after ``seen`` others."""
        return seen > self.reach and seen % self.cohort == 0

    def oldest_unthinned(self, seen: int) -> int:
        """The row from which every start is still in play, after ``seen`` rows."""
        return max((seen - 1) // self.cohort * self.cohort - self.reach, 0)

    def require_feasible(self, rows: int) -> None:
        """Refuse a series that would take too long."""
        if min(rows, self.max_run or rows) > MAX_EXACT:
            raise TooLargeError(
                f"max_run is {self.max_run}, so {rows:,} rows would be segmented with more than "
                f"{MAX_EXACT:,} run lengths, at a cost that grows as their square. Give a "
                f"max_run of at most {MAX_EXACT:,}, such as max_run=1000"
            )


def heirs(log_weights: Array, leader: float) -> tuple[Array, Array]:
    """Which members of a cohort live on, and which of those is nearest to each member."""
    best = np.argsort(-log_weights, kind="stable")[:HEIRS]
    contending = np.count_nonzero(log_weights[best] > leader - CONTENDING)
    chosen = np.sort(best[: max(contending, 1)])
    return chosen, np.searchsorted((chosen[1:] + chosen[:-1]) / 2, np.arange(len(log_weights)))


def fittest(runs: Runs, long: int, leader: float) -> Runs:
    """Drop the least promising of the first ``long`` runs, and keep all the others.

    A run that has led for long is given credit for it. Otherwise a passing fluctuation could
    push out the one run that says that nothing has changed.
    """
    log_weights, leads = runs.log_weights[:long], runs.leads.copy()
    leads[np.argmax(log_weights)] += 1
    ranked = np.argsort(-log_weights - 10 * np.log1p(leads[:long]), kind="stable")
    ranked = ranked[log_weights[ranked] > leader - HOPELESS][:LONG_RUNS]
    kept = np.concatenate([np.sort(ranked), np.arange(long, len(leads))])
    return runs._replace(leads=leads).chosen(kept)

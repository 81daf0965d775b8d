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

from conjugate import ConjugatePair, tools
from conjugate.analysis.series import no_data
from conjugate.domains import open_unit, read_number
from conjugate.errors import TooLargeError
from conjugate.statistics import Pool, concatenate
from conjugate.tools import Array, require_single, whole_number

MAX_EXACT = 20_000
"""The most run lengths that are followed exactly. The work grows as their square."""

SMALL_BELIEF = 16
"""A belief of more numbers than this gets fewer run lengths, down to 1000, for the same work."""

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

    def joined(self, *younger: Runs) -> Runs:
        """These runs, and younger ones after them."""
        *arrays, statistics = zip(self, *younger, strict=True)
        starts, log_weights, leads = map(np.concatenate, arrays)
        return Runs(starts, log_weights, leads, concatenate(statistics))

    @classmethod
    def starting(cls, first: int, log_weights: Array, statistics: Pool) -> Runs:
        """Runs that start at consecutive rows."""
        starts = np.arange(first, first + len(log_weights))
        return cls(starts, log_weights, np.zeros_like(starts), statistics)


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
        return Runs.starting(0, np.zeros(0), self.nothing[:0])

    def thins_at(self, seen: int) -> bool:
        """Whether a cohort has outlived the limit when a row arrives after ``seen`` others."""
        return seen > self.reach and seen % self.cohort == 0

    def oldest_unthinned(self, seen: int) -> int:
        """The row from which every start is still in play, after ``seen`` rows."""
        return max((seen - 1) // self.cohort * self.cohort - self.reach, 0)

    def require_feasible(self, rows: int) -> None:
        """Refuse a series that would take too long."""
        if (lengths := min(rows, self.max_run or rows)) <= 1000:
            return
        size = max(tools.cells(self.prior) / SMALL_BELIEF, 1)
        if lengths > (most := max(int(MAX_EXACT / math.sqrt(size)), 1000)):
            raise TooLargeError(
                f"max_run is {self.max_run}, so {rows:,} rows would be segmented with more than "
                f"{most:,} run lengths, at a cost that grows as their square. Give a "
                f"max_run of at most {most:,}, such as max_run=1000"
            )


class Thinning(NamedTuple):
    """What became of a cohort: the start that each member joined, and its share of that weight."""

    heirs: Array
    shares: Array


def thinned(runs: Runs, cohort: slice, leader: float, combine: np.ufunc) -> tuple[Runs, Thinning]:
    """Leave a few of ``runs[cohort]``, and only the most promising of those and the older runs.

    The best members of the cohort take over the weight of their neighbours. A run that has led
    for long gets credit for it: otherwise a passing fluctuation could push out the one run which
    says that nothing has changed.
    """
    members = runs.log_weights[cohort]
    best = np.argsort(-members, kind="stable")[:HEIRS]
    heirs = np.sort(best[: max(np.count_nonzero(members[best] > leader - CONTENDING), 1)])
    nearest = heirs[np.searchsorted((heirs[1:] + heirs[:-1]) / 2, np.arange(len(members)))]
    log_weights, leads = runs.log_weights.copy(), runs.leads.copy()
    inherited = log_weights[cohort]
    inherited[:] = -np.inf
    combine.at(inherited, nearest, members)

    long = log_weights[: cohort.stop]
    leads[long.argmax()] += 1
    hopeful = np.flatnonzero(long > leader - HOPELESS)
    promise = long[hopeful] + 10 * np.log1p(leads[hopeful])
    kept = np.arange(len(leads)) >= cohort.stop
    kept[hopeful[np.argsort(-promise, kind="stable")[:LONG_RUNS]]] = True
    fate = Thinning(runs.starts[cohort][nearest], np.exp(members - inherited[nearest]))
    return Runs(runs.starts, log_weights, leads, runs.statistics).chosen(kept), fate

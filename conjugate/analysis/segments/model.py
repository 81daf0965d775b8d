"""The change-point model, and the timetable on which old runs are pruned.

A *run* is the hypothesis that the current segment began at a given row. A *cohort* is the runs
of about a hundred consecutive starts. It is pruned once all of them are older than the limit.
"""

import math
from typing import Any, Self

import attrs

from conjugate import ConjugatePair, tools
from conjugate.analysis.series import no_data
from conjugate.domains import open_unit, read_number
from conjugate.errors import TooLargeError
from conjugate.statistics import Pool

MAX_EXACT = 20_000  # the most run lengths that are followed: the work grows as their square
SMALL_BELIEF = 16  # a belief of more numbers than this gets fewer run lengths, for the same work


@attrs.frozen(eq=False)
class Model:
    """Before each row but the first, a new segment starts with probability `hazard`."""

    prior: ConjugatePair
    hazard: float
    max_run: int | None
    cohort_size: int
    lifetime: int  # a cohort is pruned this many rows after its last start: at least `max_run`
    no_data: Pool  # the statistics of a run that has just begun

    @classmethod
    def read(cls, prior: ConjugatePair, hazard: Any, max_run: Any) -> Self:
        """The model, from a caller's arguments."""
        tools.require_single("prior", prior)
        prior.require_proper()
        hazard = read_number("hazard", hazard, open_unit)
        max_run = None if max_run is None else tools.whole_number("max_run", max_run, least=1)
        limit = min(max(max_run or math.inf, 100), 2 * MAX_EXACT)
        cohorts = math.ceil(limit / 128)
        size = math.ceil(limit / cohorts)
        return cls(prior, hazard, max_run, size, size * cohorts, no_data(prior))

    @property
    def log_odds(self) -> float:
        """log(hazard / (1 - hazard)): the factor of each change, beside `log_no_change`."""
        return math.log(self.hazard) - math.log1p(-self.hazard)

    def log_no_change(self, seen: int, more: int) -> float:
        """The log prior probability of no change in `more` rows that follow `seen` others."""
        chances = more if seen else max(more - 1, 0)
        return chances * math.log1p(-self.hazard)

    def prunes_at(self, seen: int) -> bool:
        """Whether a cohort has outlived the limit when a row arrives after `seen` others."""
        return seen > self.lifetime and seen % self.cohort_size == 0

    def require_feasible(self, rows: int) -> None:
        """Refuse a series that would take too long."""
        lengths = min(rows, self.max_run or rows)
        if lengths <= 1000:
            return
        size = max(tools.cells(self.prior) / SMALL_BELIEF, 1)
        most = max(int(MAX_EXACT / math.sqrt(size)), 1000)
        if lengths > most:
            raise TooLargeError(
                f"`max_run` is {self.max_run}, so {rows:,} rows would need more than {most:,} run "
                f"lengths. Give a max_run of at most {most:,}, such as max_run=1000"
            )

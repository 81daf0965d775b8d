"""Change points as the data arrive."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Self

import numpy as np

from conjugate import ConjugatePair, saving, shortcuts, tools
from conjugate.analysis.segments.runs import LONG_RUNS, Model, Runs
from conjugate.analysis.segments.sweeps import SumSweep, impossible_row, log_column_sums
from conjugate.analysis.series import read_series
from conjugate.shortcuts import Buffered
from conjugate.statistics import Bundle, Pool
from conjugate.tools import (
    MISSING_POLICIES,
    Array,
    Rows,
    as_one_row,
    log_scores,
    row_statistics,
    summarize_rows,
)

FEW_ROWS = 8
"""Up to this many rows are quicker taken one by one."""

ROUGH_TOTAL = 1e8
"""A sweep whose logs grow past this has rounded away the eighth digit of its probabilities."""


class DetectorState(NamedTuple):
    """Where a detector stands. It is replaced whole, so refused data leave no trace.

    The last four fields have an entry for each run that is still in play, oldest first.
    """

    rows: int
    log_evidence: float
    starts: Array
    log_probabilities: Array
    leads: Array
    statistics: Pool


class ChangepointDetector(Buffered, saving.Saveable, kind="detector"):
    """Follow the length of the current segment, in O(max_run) memory and time for each row.

    Before each observation but the first, a new segment starts with probability ``hazard``, and
    draws a fresh value of the unknown from the prior.

    Parameters
    ----------
    prior
        A proper belief, from which every segment starts.
    hazard
        In (0, 1). Segments are ``1 / hazard`` rows long on average.
    max_run
        Runs up to this length are followed exactly. Of the longer ones the most promising live
        on, with all their data. None follows every run, for up to 20,000 rows.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> detector = ChangepointDetector(GammaPoisson(shape=1, rate=0.1), hazard=0.01)
    >>> detector.extend([2, 1, 3, 2, 2, 1])
    >>> detector.observe(25)
    >>> detector.run_length, round(float(detector.run_length_probability[0]), 4)
    (0, 1.0)
    """

    def __init__(
        self, prior: ConjugatePair, hazard: float = 0.01, max_run: int | None = 1000
    ) -> None:
        self._model = Model.read(prior, hazard, max_run)
        self.state = DetectorState(0, 0.0, *self._model.no_runs())
        self._lowest, self._highest = math.inf, -math.inf  # of the values seen to be plausible

    @property
    def state(self) -> DetectorState:
        """Everything that the detector has learnt. Assigning an earlier value goes back to it."""
        if self._waiting:
            x, defaults = np.array(self._waiting), shortcuts.plain_covariates(self.prior, {})
            self.state = self._after(self._state, Rows(x, None, defaults or {}, x.shape))
        return self._state

    @state.setter
    def state(self, state: DetectorState) -> None:
        self._state = state
        self._waiting: list[float] = []

    @property
    def prior(self) -> ConjugatePair:
        """The belief with which each segment starts."""
        return self._model.prior

    @property
    def hazard(self) -> float:
        """The prior probability that a row starts a segment."""
        return self._model.hazard

    @property
    def max_run(self) -> int | None:
        """The longest run that is followed exactly."""
        return self._model.max_run

    @property
    def count(self) -> int:
        """The number of rows taken."""
        return self._state.rows + len(self._waiting)

    @property
    def log_evidence(self) -> float:
        """The log probability of the rows so far, summed over their segmentations."""
        return self.state.log_evidence

    @property
    def run_length_probability(self) -> Array:
        """Entry r is the probability that the current segment began r rows before the latest.

        So entry 0 is that of a change at the latest row. Entry ``max_run`` holds all longer runs.
        """
        state = self.state
        longest = min(self.max_run or state.rows, state.rows - 1)
        lengths = np.minimum(state.rows - 1 - state.starts, longest)
        return np.bincount(lengths, np.exp(state.log_probabilities), longest + 1).astype(float)

    @property
    def run_length(self) -> int:
        """How many rows before the latest the most probable run began. It may pass ``max_run``."""
        state = self.state
        return state.rows and state.rows - 1 - int(state.starts[state.log_probabilities.argmax()])

    @property
    def posterior(self) -> ConjugatePair:
        """The belief about the current segment, given the most probable run."""
        if not self.count:
            return self.prior
        best = self.state.statistics[self.state.log_probabilities.argmax()]
        return tools.absorb(self.prior, best.value)

    def observe(
        self, x: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> None:
        """Take one observation. If it is refused, nothing changes."""
        is_plain = weights is None and not covariates and type(missing) is str
        if is_plain and missing in MISSING_POLICIES and self._can_wait(x):
            # Until someone asks, a few spans of the run limit wait for one quick sweep.
            self._waiting.append(float(x))
            if len(self._waiting) >= 8 * self._model.reach:
                _ = self.state
        else:
            x, weights, covariates = as_one_row(self.prior, x, weights, covariates)
            self._take(read_series(self.prior, x, weights, missing, covariates)[0])

    def extend(
        self,
        xs: Any,
        *,
        weights: Any = None,
        missing: str = "raise",
        progress: bool = False,
        **covariates: Any,
    ) -> None:
        """Take many observations, oldest first. If any is refused, nothing changes."""
        self._take(read_series(self.prior, xs, weights, missing, covariates)[0], progress)

    def to_record(self) -> dict[str, Any]:
        """All that the detector needs in order to carry on."""
        state = self.state
        return {
            "prior": self.prior,
            "hazard": self.hazard,
            "max_run": self.max_run,
            "count": state.rows,
            "log_evidence": state.log_evidence,
            "starts": state.starts.tolist(),
            "log_probabilities": state.log_probabilities,
            "leads": state.leads.tolist(),
            "statistics": state.statistics,
        }

    @classmethod
    def from_record(cls, node: saving.Node) -> Self:
        """A detector that goes on as the saved one does."""
        max_run = None if node["max_run"].value is None else node["max_run"].whole(least=1)
        detector = cls(saving.read_belief(node["prior"]), node["hazard"].real(()), max_run)
        count, log_evidence = node["count"].whole(), node["log_evidence"].real(())
        if not np.isfinite(log_evidence):
            node["log_evidence"].refuse("finite")
        detector.state = DetectorState(count, log_evidence, *_read_runs(node, detector._model))
        return detector

    def __repr__(self) -> str:
        return f"<ChangepointDetector after {self.count} rows: run length {self.run_length}>"

    def _can_wait(self, x: Any) -> bool:
        """Whether the observation is sure to be accepted later: at worst it starts a segment."""
        pools = shortcuts.lone_statistics(self.prior, x, {})
        if not pools or not shortcuts.is_moderate(Bundle(pools)):
            return False
        self._model.require_feasible(self.count + 1)
        if not self._lowest <= x <= self._highest:
            if self.prior.log_evidence(x) < -ROUGH_TOTAL:
                return False
            self._lowest, self._highest = min(self._lowest, x), max(self._highest, x)
        return True

    def _take(self, rows: Rows, progress: bool = False) -> None:
        self._model.require_feasible(self.count + len(rows))
        self.state = self._after(self.state, rows, progress)

    @np.errstate(all="ignore")
    def _after(self, state: DetectorState, rows: Rows, progress: bool = False) -> DetectorState:
        if len(rows) <= FEW_ROWS:
            for index in range(len(rows)):
                state = self._step(state, rows[index : index + 1])
            return state
        self.prior.update(summarize_rows(self.prior, rows))  # refuses data that overflow
        sweep = SumSweep(self._model, rows, state.rows)
        runs = sweep.run(Runs(*state[2:]), progress)
        if np.abs(sweep.total).max() < ROUGH_TOTAL:
            return self._settled(state, runs, len(rows))
        half = len(rows) // 2  # each sweep starts from logs near 0, so this isolates a wild row
        return self._after(self._after(state, rows[:half]), rows[half:])

    def _step(self, state: DetectorState, row: Rows) -> DetectorState:
        """The recursion for one row, with an array over the runs."""
        model, runs = self._model, Runs(*state[2:])
        if model.thins_at(state.rows):
            runs = SumSweep(model, row, state.rows).thinned(runs, 0)
        opening = model.log_odds if state.rows else 0.0
        runs = runs.joined(Runs.starting(state.rows, np.array([opening]), model.nothing))
        statistics = runs.statistics.merge(row_statistics(model.prior, row))
        tools.absorb(model.prior, statistics[0].value)  # refuses data that overflow
        scores = log_scores(model.prior.absorb(**runs.statistics.value), row)
        runs = runs._replace(log_weights=runs.log_weights + scores, statistics=statistics)
        return self._settled(state, runs, 1)

    def _settled(self, before: DetectorState, runs: Runs, rows: int) -> DetectorState:
        if not np.isfinite(peak := float(runs.log_weights.max())):
            raise impossible_row(before.rows)
        relative = runs.log_weights - peak
        rest = float(log_column_sums(relative))
        gain = peak + rest + self._model.log_calm(before.rows, rows)
        normalised = runs._replace(log_weights=relative - rest)
        return DetectorState(before.rows + rows, before.log_evidence + gain, *normalised)


@np.errstate(all="ignore")
def _read_runs(node: saving.Node, model: Model) -> Runs:
    count = node["count"].whole()
    starts, leads = (
        np.array([it.whole(most=count) for it in node[key].members()], np.int64)
        for key in ("starts", "leads")
    )
    young = model.oldest_unthinned(count)
    long = len(starts) - (count - young)
    is_complete = 0 <= long <= LONG_RUNS and np.array_equal(starts[long:], np.arange(young, count))
    if not is_complete or (np.diff(starts) <= 0).any():
        node["starts"].refuse(f"a few rows in order, then every row from {young} to {count - 1}")
    if len(leads) != len(starts):
        node["leads"].refuse("as long as starts")
    logs = node["log_probabilities"].real(starts.shape)
    if count and not abs(np.exp(logs).sum() - 1) < 1e-9:
        node["log_probabilities"].refuse("the logs of probabilities that sum to 1")
    statistics = saving.read_statistics(node["statistics"], model.prior, starts.shape)
    if count and not tools.absorb(model.prior, statistics.value, starts.shape).is_proper:
        node["statistics"].refuse("those of data that the prior can take")
    return Runs(starts, logs, leads, statistics)

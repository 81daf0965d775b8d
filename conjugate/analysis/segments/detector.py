"""Change points as the data arrive."""

import math
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.segments.model import Model
from conjugate.analysis.segments.recursion import Forward, impossible_row
from conjugate.analysis.segments.runs import LONG_RUNS, Runs, prune
from conjugate.analysis.series import read_series
from conjugate.tools import Array, Rows, saving

FEW_ROWS = 16  # up to this many rows are quicker taken one by one
ROUGH_TOTAL = 1e8  # a pass whose logs grow past this has lost the eighth digit of its probabilities


class DetectorState(NamedTuple):
    """Where a detector stands. Each call replaces it whole. The runs' weights sum to 1."""

    model: Model
    taken: int
    given: int  # rows, with those that were dropped or had weight 0
    log_evidence: float
    runs: Runs


class ChangepointDetector(saving.Saveable, kind="detector"):
    """Follow the length of the current segment, in O(max_run) memory and time for each row.

    Before each observation but the first, a new segment starts with probability `hazard`, and
    draws a fresh value of the unknown from the prior. While one thread feeds a detector, others
    may read, copy or save it.

    Parameters
    ----------
    prior
        A proper belief, from which every segment starts.
    hazard
        In (0, 1). Segments are `1 / hazard` rows long on average.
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
        model = Model.read(prior, hazard, max_run)
        self._state = DetectorState(model, 0, 0, 0.0, Runs.none(model))

    @property
    def prior(self) -> ConjugatePair:
        """The belief with which each segment starts."""
        return self._state.model.prior

    @property
    def hazard(self) -> float:
        """The prior probability that a row starts a segment."""
        return self._state.model.hazard

    @property
    def max_run(self) -> int | None:
        """The longest run that is followed exactly."""
        return self._state.model.max_run

    @property
    def count(self) -> int:
        """The number of rows taken. Those that were dropped or have weight 0 do not count."""
        return self._state.taken

    @property
    def log_evidence(self) -> float:
        """The log probability of the rows so far, summed over their segmentations."""
        return self._state.log_evidence

    @property
    def run_length_probability(self) -> Array:
        """Entry r is the probability that the current segment began r rows before the latest.

        So entry 0 is that of a change at the latest row. Entry `max_run` holds all longer runs.
        """
        model, taken, _, _, runs = self._state
        longest = min(model.max_run or taken, taken - 1)
        lengths = np.minimum(taken - 1 - runs.starts, longest)
        return np.bincount(lengths, np.exp(runs.log_weights), longest + 1).astype(float)

    @property
    def run_length(self) -> int:
        """How many rows before the latest the most probable run began. It may pass `max_run`."""
        _, taken, _, _, runs = self._state
        return taken - 1 - int(runs.starts[runs.best()]) if taken else 0

    @property
    def start(self) -> int:
        """The position at which that run began, among all the rows given, dropped ones included."""
        _, taken, _, _, runs = self._state
        is_change = taken and runs.starts[runs.best()] > 0
        return int(runs.positions[runs.best()]) if is_change else 0

    @property
    def posterior(self) -> ConjugatePair:
        """The belief about the current segment, given the most probable run."""
        model, taken, _, _, runs = self._state
        if not taken:
            return model.prior
        return tools.absorb(model.prior, runs.statistics[runs.best()].value)

    def observe(
        self, x: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> None:
        """Take one observation. If it is refused, nothing changes."""
        row = tools.read_row(self.prior, x, weights, missing, covariates)
        state = _ready_for(self._state, row)
        if len(row) and row.weights != 0:
            state = _step(state, attrs.evolve(row, weights=None) if row.weights == 1 else row, 0)
        self._state = state._replace(given=state.given + 1)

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
        rows = read_series(self.prior, xs, weights, missing, covariates)
        state = _steps(_ready_for(self._state, rows), rows, progress)
        self._state = state._replace(given=state.given + rows.given)

    def to_record(self) -> dict[str, Any]:
        """All that the detector needs in order to carry on."""
        model, taken, given, log_evidence, runs = self._state
        record = {
            "prior": model.prior,
            "hazard": model.hazard,
            "max_run": model.max_run,
            "count": taken,
            "log_evidence": log_evidence,
            "starts": runs.starts.tolist(),
            "log_probabilities": runs.log_weights,
            "leads": runs.leads.astype(int).tolist(),
            "statistics": runs.statistics,
        }
        if given > taken:
            record |= {"given": given, "positions": runs.positions.tolist()}
        if runs.log_inherited.any():
            record["log_inherited"] = runs.log_inherited
        return record

    @classmethod
    def from_record(cls, node: saving.Node) -> Self:
        """A detector that goes on as the saved one does."""
        max_run = None if node["max_run"].value is None else node["max_run"].whole(least=1)
        detector = cls(saving.read_belief(node["prior"]), node["hazard"].real(()), max_run)
        model, taken = detector._state.model, node["count"].whole()
        given = node["given"].whole(least=taken) if node.get("given") else taken
        if not np.isfinite(log_evidence := node["log_evidence"].real(())):
            node["log_evidence"].refuse("finite")
        runs = _read_runs(node, model, taken, given)
        detector._state = DetectorState(model, taken, given, log_evidence, runs)
        return detector

    def __repr__(self) -> str:
        return f"<ChangepointDetector after {self.count} rows: run length {self.run_length}>"


def _ready_for(state: DetectorState, rows: Rows) -> DetectorState:
    """The state with any labels that the prior has adopted from these rows, unless too many."""
    state.model.require_feasible(state.taken + len(rows))
    if rows.prior is state.model.prior:
        return state
    return state._replace(model=attrs.evolve(state.model, prior=rows.prior))


@np.errstate(all="ignore")
def _step(state: DetectorState, row: Rows, position: int) -> DetectorState:
    """Start a run, weigh every run by its prediction of the row, and add the row to each."""
    model, taken, given, _, runs = state
    if model.prunes_at(taken):
        runs = prune(model, runs, taken, log_total=0.0)[0]
    opening = np.array([model.log_odds if taken else 0.0])
    runs = runs.joined(Runs.starting(taken, np.array([given + position]), opening, model.no_data))
    statistics = runs.statistics.merge(tools.row_statistics(model.prior, row))
    tools.absorb(model.prior, statistics[0].value)  # refuses data that overflow
    beliefs = model.prior.absorb(**runs.statistics.value)
    log_weights = runs.log_weights + tools.log_scores(beliefs, row)
    if not math.isfinite(log_weights.max()):
        raise impossible_row(position)
    return _normalised(state, runs._replace(log_weights=log_weights, statistics=statistics), 1)


def _steps(state: DetectorState, rows: Rows, progress: bool = False) -> DetectorState:
    """`_step` for each row. Many rows are taken in one forward pass, which gives the same."""
    if len(rows) <= FEW_ROWS:
        for index, position in enumerate(rows.positions):
            state = _step(state, rows[index : index + 1], position)
        return state
    prior = state.model.prior
    prior.update(tools.summarize_rows(prior, rows))  # refuses data that overflow
    forward = Forward(state.model, rows, state.taken, progress)
    runs = forward.run(state.runs, offset=state.given)
    if np.abs(forward.total).max() < ROUGH_TOTAL:
        return _normalised(state, runs, len(rows))
    half = len(rows) // 2  # each pass starts from logs near 0, so this isolates a wild row
    return _steps(_steps(state, rows[:half]), rows[half:])


def _normalised(before: DetectorState, runs: Runs, rows: int) -> DetectorState:
    """The state after so many more rows. The total weight of the runs is their evidence."""
    model, taken, given, log_evidence, _ = before
    peak = float(runs.log_weights.max())
    relative = runs.log_weights - peak
    rest = math.log(np.exp(np.maximum(relative, -690.0)).sum())  # an underflow is slow
    log_evidence += peak + rest + model.log_no_change(taken, rows)
    runs = runs._replace(log_weights=relative - rest)
    return DetectorState(model, taken + rows, given, log_evidence, runs)


@np.errstate(all="ignore")
def _read_runs(node: saving.Node, model: Model, taken: int, given: int) -> Runs:
    """The saved runs, checked."""
    starts, positions, leads = (
        np.array([it.whole(most=given) for it in node[key].members()], np.int64)
        for key in ("starts", "positions" if given > taken else "starts", "leads")
    )
    young = max((taken - 1) // model.cohort_size * model.cohort_size - model.lifetime, 0)
    long = len(starts) - (taken - young)
    is_complete = 0 <= long <= LONG_RUNS and np.array_equal(starts[long:], np.arange(young, taken))
    if not is_complete or (np.diff(starts) <= 0).any():
        node["starts"].refuse(f"a few rows in order, then every row from {young} to {taken - 1}")
    if not len(starts) == len(positions) == len(leads):
        node["starts"].refuse("as long as positions and leads")
    logs, inherited = node["log_probabilities"].real(starts.shape), np.zeros(len(starts))
    if taken and not abs(np.exp(logs).sum() - 1) < 1e-9:
        node["log_probabilities"].refuse("the logs of probabilities that sum to 1")
    if node.get("log_inherited"):
        inherited = node["log_inherited"].count(starts.shape)
    statistics = saving.read_statistics(node["statistics"], model.prior, starts.shape)
    if taken and not tools.absorb(model.prior, statistics.value, starts.shape).is_proper:
        node["statistics"].refuse("those of data that the prior can take")
    return Runs(starts, positions, logs, inherited, leads.astype(float), statistics)

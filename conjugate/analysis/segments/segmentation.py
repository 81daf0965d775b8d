"""Change points of a whole series, with hindsight."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table, counted, frozen
from conjugate.analysis.segments.runs import Model, Thinning
from conjugate.analysis.segments.segment_scores import cohorts
from conjugate.analysis.segments.sweeps import BestSweep, SumSweep, accumulate
from conjugate.analysis.series import read_series
from conjugate.errors import ConvergenceError
from conjugate.statistics import EachGroup
from conjugate.tools import Array, Rows, summarize_rows

MAX_TOTAL = 1e11
"""Past this size, a log probability cannot tell apart two segmentations 1e-5 nats apart."""


class _Smoother(SumSweep):
    """A sum over segmentations that remembers enough to be retraced."""

    def __init__(self, model: Model, rows: Rows) -> None:
        super().__init__(model, rows)
        self.paths: dict[int, tuple[Array, Array]] = {}
        self.thinnings: dict[int, Thinning] = {}

    def note_path(self, first: int, starts: Array, path: Array) -> None:
        self.paths[first] = starts, path

    def note_thinning(self, first: int, thinning: Thinning) -> None:
        self.thinnings[first] = thinning

    @np.errstate(all="ignore")
    def start_probabilities(self, progress: bool) -> Array:
        """Probability flows back from the end of each segment to the rows where it may begin."""
        model, total, n = self.model, self.total, len(self.rows)
        boundary, as_long_run = np.append(np.zeros(n), 1.0), np.zeros(n)
        for first, stop, scores, *_ in cohorts(model, self.rows, backward=True, progress=progress):
            ends = slice(first + 1, first + 1 + scores.shape[1])
            shares = np.exp(scores + (total[first:stop, None] + model.log_odds) - total[ends])
            within = np.zeros((stop - first, stop - first))
            within[:, 1:] = shares[:, : stop - first - 1]
            from_later = shares @ boundary[ends] + as_long_run[first:stop]
            boundary[first:stop] = accumulate(within, from_later, forward=False)
            if first in self.paths:
                starts, path = self.paths[first]
                ends = slice(first + 1, stop + 1)
                as_long_run[starts] += np.exp(path - total[ends]) @ boundary[ends]
            if first in self.thinnings:
                heirs, shares = self.thinnings[first]
                members = first - model.reach - model.cohort + np.arange(model.cohort)
                as_long_run[members] = as_long_run[heirs] * np.nan_to_num(shares)
        return boundary[:n].clip(max=1.0)


@attrs.frozen(repr=False, slots=False)
class Segmentation(Result):
    """What `changepoints` found. ``starts`` and ``probability`` are computed when first read.

    Attributes
    ----------
    log_evidence
        The log probability of the data, summed over all segmentations.
    data
        The rows that ``starts`` and ``probability`` refer to, as floats.
    prior, hazard, max_run
        As given.
    """

    log_evidence: float
    data: Array = attrs.field(eq=BY_VALUE, hash=False)
    prior: ConjugatePair
    hazard: float
    max_run: int | None
    _sweep: _Smoother = attrs.field(eq=False)
    _positions: Array = attrs.field(eq=False)  # of the rows that carry weight
    _progress: bool = attrs.field(eq=False)

    @cached_property
    def _starts(self) -> list[int]:
        self._require_digits()
        best = BestSweep(self._sweep.model, self._sweep.rows)
        best.run(best.model.no_runs(), self._progress)
        return best.starts()

    @property
    def starts(self) -> list[int]:
        """The first index of each segment of the most probable segmentation, 0 included."""
        return [0] * bool(len(self.data)) + [int(it) for it in self._positions[self._starts[1:]]]

    @cached_property
    def probability(self) -> Array:
        """For each row, the probability that a segment starts there, given all the data."""
        self._require_digits()
        found = np.zeros(len(self.data))
        found[self._positions[1:]] = self._sweep.start_probabilities(self._progress)[1:]
        found[:1] = 1.0
        return frozen(found)

    @property
    def segments(self) -> list[tuple[int, int]]:
        """``(start, stop)`` for each segment, so that ``data[start:stop]`` is its rows."""
        starts = self.starts
        return list(zip(starts, [*starts[1:], len(self.data)], strict=False))

    @cached_property
    def posteriors(self) -> ConjugatePair:
        """A batch of beliefs: the posterior of each segment, from its own rows."""
        rows, count = self._sweep.rows, len(self.starts)
        codes = np.searchsorted(self._starts, np.arange(len(rows)), side="right") - 1
        pooled = summarize_rows(self.prior, rows, EachGroup(codes, count or 1)).statistics
        return tools.absorb(self.prior, pooled.value, (count or 1,))[:count]

    def table(self) -> Table:
        segments = self.segments
        rows = [(a, b - a, float(self.probability[a])) for a, b in segments[:SHOWN_ROWS]]
        title = f"{counted(len(segments), 'segment')} in {counted(len(self.data), 'row')}"
        notes = [f"log evidence {self.log_evidence:.6g}, with hazard {self.hazard:g}"]
        if self.max_run is not None and self.max_run < len(self._positions):
            notes.append(f"Runs of more than {self.max_run:,} rows are approximated.")
        return Table(title, ["start", "rows", "P(a start here)"], rows, notes, len(segments))

    def _require_digits(self) -> None:
        sizes = np.abs(self._sweep.total)
        if sizes[:-1].max(initial=0) > MAX_TOTAL:
            index = self._positions[np.argmax(sizes > MAX_TOTAL) - 1]
            raise ConvergenceError(
                f"by data[{index}] the log probability is beyond {-MAX_TOTAL:g}, where rounding "
                "hides the differences between segmentations. Widen the prior, or drop that row"
            )


def changepoints(
    prior: ConjugatePair,
    data: Any,
    hazard: float = 0.01,
    max_run: int | None = None,
    *,
    weights: Any = None,
    missing: str = "raise",
    progress: bool = False,
    **covariates: Any,
) -> Segmentation:
    """Where the unknown changed.

    p(data) = sum over segmentations of  h^changes (1 - h)^(n - 1 - changes) prod p(segment)

    Parameters
    ----------
    prior
        A proper belief, from which every segment draws a fresh value of the unknown.
    data
        The rows, in order.
    hazard
        h, in (0, 1): the probability that a row other than the first starts a segment.
    max_run
        None is exact, takes time in n^2, and is refused past 20,000 rows, or sooner for a large
        belief. Otherwise runs up to this length are exact, and of the longer ones the most
        promising live on.
    progress
        Show a progress bar.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> found = changepoints(GammaPoisson(shape=1, rate=0.1), [2, 1, 3, 2, 14, 11, 15, 12])
    >>> found.starts, round(float(found.probability[4]), 3)
    ([0, 4], 0.998)
    """
    model = Model.read(prior, hazard, max_run)
    rows, present = read_series(prior, data, weights, missing, covariates)
    model.require_feasible(len(rows))
    prior.update(summarize_rows(prior, rows))  # refuses data that overflow
    sweep = _Smoother(model, rows)
    sweep.run(model.no_runs(), progress)
    log_evidence = float(sweep.total[-1]) + model.log_calm(0, len(rows)) if len(rows) else 0.0
    shown = rows.x
    if not present.all():
        shown = np.full((len(present), *rows.x.shape[1:]), np.nan)
        shown[present] = rows.x
    options = prior, model.hazard, model.max_run
    return Segmentation(
        log_evidence, frozen(shown), *options, sweep, np.flatnonzero(present), progress
    )

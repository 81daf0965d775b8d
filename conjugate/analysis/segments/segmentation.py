"""Change points of a whole series, with hindsight."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.result import BY_VALUE, Result, Table, counted, frozen
from conjugate.analysis.segments.model import Model
from conjugate.analysis.segments.recursion import ForwardBackward, Viterbi
from conjugate.analysis.segments.runs import Runs
from conjugate.analysis.series import read_series
from conjugate.errors import ConvergenceError
from conjugate.probability import adapt
from conjugate.statistics import EachGroup
from conjugate.tools import Array

MAX_TOTAL = 1e11  # past this size, a log cannot tell apart two segmentations 1e-5 nats apart


@attrs.frozen(repr=False, slots=False)
class Segmentation(Result):
    """What `changepoints` found. `starts` and `probability` are computed when first read.

    Attributes
    ----------
    log_evidence
        The log probability of the data, summed over all segmentations.
    data
        The caller's rows as floats, with NaN for each that was dropped or has weight 0.
    prior, hazard, max_run
        As given.
    index
        The pandas index of the data, or None.
    """

    log_evidence: float
    data: Array = attrs.field(eq=BY_VALUE, hash=False)
    prior: ConjugatePair
    hazard: float
    max_run: int | None
    index: Any = attrs.field(eq=False)
    library: str | None = attrs.field(eq=False)
    _forward: ForwardBackward = attrs.field(eq=False)

    @property
    def starts(self) -> list[int]:
        """The first position of each segment of the most probable segmentation, 0 included."""
        later = self._forward.rows.positions[self._best_starts[1:]].tolist()
        return [0, *later] if len(self.data) else []

    @property
    def segments(self) -> list[tuple[int, int]]:
        """`(start, stop)` for each segment, so that `data[start:stop]` is its rows."""
        return list(pairwise([*self.starts, len(self.data)]))

    @cached_property
    def probability(self) -> Array:
        """For each row, the probability that a segment starts there, given all the data."""
        self._require_digits()
        found = np.zeros(len(self.data))
        found[self._forward.rows.positions[1:]] = self._forward.start_probabilities()[1:]
        found[:1] = 1.0
        return frozen(found)

    @cached_property
    def posteriors(self) -> ConjugatePair:
        """A batch of beliefs: the posterior of each segment, from its own rows."""
        rows, count = self._forward.rows, len(self.starts)
        codes = np.searchsorted(self._best_starts, np.arange(len(rows)), side="right") - 1
        pooled = tools.summarize_rows(self.prior, rows, EachGroup(codes, count or 1)).statistics
        return tools.absorb(self.prior, pooled.value, (count or 1,))[:count]

    @cached_property
    def fitted(self) -> Array:
        """Each row's expected value at the centre of its segment's posterior. NaN if dropped."""
        rows, found = self._forward.rows, np.full(self.data.shape, np.nan)
        for segment, (start, stop) in enumerate(pairwise([*self._best_starts, len(rows)])):
            belief, own = self.posteriors[segment], rows[start:stop]
            likelihood = adapt(belief.likelihood(belief.parameter.centre(), **own.covariates))
            found[own.positions] = likelihood.mean()
        return frozen(found)

    def columns(self) -> dict[str, Any]:
        starts = self.starts
        lengths = np.diff([*starts, len(self.data)])
        found = {"start": starts, "rows": lengths, "probability": self.probability[starts]}
        if self.index is None:
            return found
        name = "index" if self.index.name in (None, *found) else str(self.index.name)
        return {name: self.index[starts].tolist(), **found}

    def table(self) -> Table:
        columns = self.columns()
        rows = list(zip(*columns.values(), strict=True))
        title = f"{counted(len(rows), 'segment')} in {counted(len(self.data), 'row')}"
        notes = [f"log evidence {self.log_evidence:.6g}, with hazard {self.hazard:g}"]
        if self.max_run is not None and self.max_run < len(self._forward.rows):
            notes.append(f"Runs of more than {self.max_run:,} rows are approximated.")
        return Table(title, [*list(columns)[:-1], "P(a start here)"], rows, notes)

    @cached_property
    def _best_starts(self) -> list[int]:
        self._require_digits()
        forward = self._forward
        return Viterbi(forward.model, forward.rows, progress=forward.progress).starts()

    def _require_digits(self) -> None:
        too_large = np.abs(self._forward.total[:-1]) > MAX_TOTAL
        if too_large.any():
            position = self._forward.rows.positions[too_large.argmax() - 1]
            raise ConvergenceError(
                f"by data[{position}] the log probability is beyond {-MAX_TOTAL:g}, where rounding "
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
    tools.require_single("prior", prior)
    rows = read_series(prior, data, weights, missing, covariates)
    model = Model.read(rows.prior, hazard, max_run)
    model.require_feasible(len(rows))
    model.prior.update(tools.summarize_rows(model.prior, rows))  # refuses data that overflow
    forward = ForwardBackward(model, rows, progress)
    forward.run(Runs.none(model))
    log_evidence = forward.total[-1] + model.log_no_change(0, len(rows)) if len(rows) else 0.0
    given = np.full((rows.given, *rows.x.shape[1:]), np.nan)
    given[rows.positions] = rows.x
    arguments = model.prior, model.hazard, model.max_run
    return Segmentation(
        float(log_evidence), frozen(given), *arguments, rows.index, rows.library, forward
    )

"""Can the model be trusted? The third step, after choosing a prior and conditioning on the data."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.criticism import conflict, verdicts
from conjugate.analysis.criticism.held_out import leave_one_out, sequential_pit
from conjugate.analysis.criticism.replicating import (
    Replicated,
    as_given,
    read_statistics,
    replicate,
)
from conjugate.analysis.criticism.sample import Sample, read_sample
from conjugate.analysis.result import BY_VALUE, Result, Table, counted, frozen
from conjugate.errors import ConjugateError, ConvergenceError, UnsupportedError
from conjugate.tools import Array, Seed, generator, require_room, require_single, whole_number

REPLICATES = 4000
FEWEST_REPLICATES = 50

SIMULATED = 40_000_000
"""Large data get as many replicates as make up this many numbers."""

SIMULATED_TO_DECIDE = 400_000_000
"""Or this many, if the verdict hangs on a statistic that lies beyond all of those."""


@attrs.frozen(repr=False, kw_only=True)
class CheckReport(Result):
    """What `check` found. What has no meaning for this model is None, and ``notes`` says why.

    Attributes
    ----------
    problems, notes
        What looks wrong, and the limits of this check, in plain words.
    tests
        For each concern, a p-value adjusted for all the tests. At most 0.05 is a problem.
    predictive_p, standard_error
        For each statistic T, P(T(replicate) > T(data)) with ties counted half, and its error.
    observed, replicated
        For each statistic, its value for the data, and an array of its values for the replicates.
    replicates
        The number of data sets drawn from the posterior predictive.
    prior_conflict_p
        The prior probability of data that conflict with the prior at least as sharply.
    loo_scores
        Each row's log predictive density, given all the other rows.
    pit, pit_rows
        Where each row fell in the distribution predicted from earlier rows, and its index in
        ``data``. Under the model the values are independent and uniform.
    data, posterior
        The rows that were checked, and the belief after them.
    """

    problems: tuple[str, ...]
    notes: tuple[str, ...]
    tests: dict[str, float]
    predictive_p: dict[str, float]
    standard_error: dict[str, float]
    observed: dict[str, float] = attrs.field(eq=BY_VALUE)
    replicated: dict[str, Array] = attrs.field(eq=BY_VALUE)
    replicates: int
    prior_conflict_p: float | None
    loo_scores: Array | None = attrs.field(eq=BY_VALUE)
    pit: Array | None = attrs.field(eq=BY_VALUE)
    pit_rows: Array = attrs.field(eq=BY_VALUE)
    data: Array = attrs.field(eq=BY_VALUE)
    posterior: ConjugatePair

    @property
    def ok(self) -> bool:
        """Whether every test passed. Data from the model fail at most 5% of the time."""
        return not self.problems

    @property
    def loo_log_score(self) -> float | None:
        """The sum of ``loo_scores``. Of two models of the same data, the higher is better."""
        return None if self.loo_scores is None else float(self.loo_scores.sum())

    @property
    def prior_conflict_standard_error(self) -> float | None:
        """The error that simulation leaves in ``prior_conflict_p``."""
        p = self.prior_conflict_p
        return None if p is None else math.sqrt(p * (1 - p) / conflict.REPLICATES)

    def table(self) -> Table:
        rows = [
            (name, self.observed[name], f"{p:.4f}", f"{self.standard_error[name]:.4f}")
            for name, p in self.predictive_p.items()
        ]
        figures = []
        if (p := self.prior_conflict_p) is not None:
            error = self.prior_conflict_standard_error
            figures.append(f"Prior conflict: p = {p:.4f} (standard error {error:.4f}).")
        if self.loo_log_score is not None:
            figures.append(f"Leave-one-out log score: {self.loo_log_score:.6g}.")
        verdict = "nothing looks wrong" if self.ok else "the model does not fit"
        sizes = f"{counted(len(self.data), 'row')}, with {counted(self.replicates, 'replicate')}"
        title = f"Check of {sizes}: {verdict}"
        header = ["statistic", "data", "P(replicate > data)", "standard error"]
        return Table(title, header, rows, [*self.problems, *figures, *self.notes])


def check(
    prior: ConjugatePair,
    data: Any,
    statistics: Any = None,
    rng: Seed = None,
    *,
    replicates: int | None = None,
    weights: Any = None,
    missing: str = "raise",
    progress: bool = False,
    **covariates: Any,
) -> CheckReport:
    """Test the model against the data, and say what looks wrong.

    predictive_p = P(T(replicate) > T(data)), where theta ~ posterior and replicate ~ p(. | theta)

    Parameters
    ----------
    prior
        One belief. It may be improper, if the posterior is not.
    data
        The rows, in the order in which they arose.
    statistics
        Functions from a data set to a number, in a dict or a list. The names of the defaults,
        "mean", "sd", "min", "max" and "lag1", may stand among them.
    rng
        A seed or a generator.
    replicates
        How many data sets to draw. The default is 4,000, and fewer past 10,000 rows, but more
        if it takes more to decide.
    progress
        Show a progress bar.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> report = check(GammaPoisson(shape=1, rate=0.1), [0, 14, 1, 0, 22, 2, 0, 9, 1, 17], rng=1)
    >>> report.ok, report.predictive_p["sd"], report.tests["spread"] < 0.05
    (False, 0.0, True)
    """
    require_single("prior", prior)
    random, wanted = generator(rng), read_statistics(statistics)
    with np.errstate(all="ignore"):
        sample = read_sample(prior, data, weights, missing, covariates, random)
        rows, notes = sample.rows, list(sample.notes)
        count = max(min(REPLICATES, SIMULATED // rows.x.size), FEWEST_REPLICATES)
        count = count if replicates is None else whole_number("replicates", replicates, least=1)
        require_room("the replicated statistics", count, len(wanted) + 4, rows.x[0].size)
        asked, always = replicate(sample, wanted, count, random, progress)
        conflict_p = _conflict_p(prior, sample, random, notes)
        pit_rows, pit = _calibration(prior, sample, random, notes)
        loo_scores = leave_one_out(prior, attrs.evolve(rows, weights=sample.weights))
        if loo_scores is None:
            notes.append("There is no leave-one-out score: some row is needed for a proper belief.")
        findings = [] if conflict_p is None else [verdicts.of_conflict(conflict_p)]
        if verdicts.problems(findings) and conflict.is_level(prior, sample.posterior):
            findings = []
            notes.append(
                "The prior is so vague that most of its mass is on extreme values, far from the "
                "data. That does not pull the posterior, but it spoils evidence and Bayes factors."
            )
        if pit is not None and len(pit):
            # While a vague prior is still learning each unknown, it predicts far too widely.
            learning = min(_unknowns(sample.posterior.parameter.centre()), len(pit) // 2)
            origins = sample.origins[pit_rows]
            findings += verdicts.of_calibration(origins[learning:], pit[learning:])
        enough = verdicts.replicates_needed(len(asked))
        while (
            replicates is None
            and count < enough <= SIMULATED_TO_DECIDE // rows.x.size
            and any(it.is_beyond() for it in asked.values())
            and not verdicts.problems([*findings, *verdicts.of_replicates(asked, always)])
        ):
            count = min(3 * count, enough)
            asked, always = replicate(sample, wanted, count, random, progress)
        findings += verdicts.of_replicates(asked, always)
        return CheckReport(
            problems=verdicts.problems(findings),
            notes=(*notes, *_doubts(asked, count)),
            tests=verdicts.by_concern(findings),
            predictive_p={name: it.p() for name, it in asked.items()},
            standard_error={name: it.standard_error() for name, it in asked.items()},
            observed={name: float(np.median(it.observed)) for name, it in asked.items()},
            replicated={name: frozen(it.replicated) for name, it in asked.items()},
            replicates=count,
            prior_conflict_p=conflict_p,
            loo_scores=None if loo_scores is None else frozen(loo_scores),
            pit=None if pit is None else frozen(pit),
            pit_rows=frozen(pit_rows),
            data=frozen(as_given(sample, rows.x)),
            posterior=sample.posterior,
        )


def _conflict_p(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator, notes: list[str]
) -> float | None:
    if not prior.is_proper:
        notes.append("The prior is improper, so it cannot be in conflict with the data.")
        return None
    try:
        return conflict.conflict_p(prior, sample, rng)
    except ConjugateError as error:
        notes.append(f"Prior conflict is untested, as data from the prior are too wild: {error}.")
        return None


def _calibration(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator, notes: list[str]
) -> tuple[Array, Array | None]:
    try:
        positions, pit = sequential_pit(prior, sample, rng)
    except (UnsupportedError, ConvergenceError) as error:
        notes.append(f"There are no PIT values: {error}.")
        return np.zeros(0, np.intp), None
    if absent := len(sample.rows) - len(pit):
        reason = (
            "the belief before them is improper"
            if not len(pit) or positions[0] == absent
            else "each takes a quadrature, so evenly spaced rows were used"
        )
        notes.append(f"{absent:,} of the rows have no PIT value: {reason}.")
    return positions, pit


def _unknowns(theta: Any) -> int:
    return sum(map(_unknowns, theta.values())) if isinstance(theta, Mapping) else np.size(theta)


def _doubts(asked: Mapping[str, Replicated], replicates: int) -> list[str]:
    """What the replicates could not decide."""
    doubts, needed = [], verdicts.replicates_needed(len(asked))
    beyond = [str(name) for name, it in asked.items() if it.is_beyond()]
    if beyond and replicates < needed:
        doubts.append(
            f"The data lie beyond every replicate in {', '.join(beyond[:10])}, but so few "
            f"replicates cannot rule out chance: replicates={needed} would decide."
        )
    if undefined := [str(name) for name, it in asked.items() if np.isnan(it.replicated).any()]:
        doubts.append(f"Replicates with no value of {', '.join(undefined)} count as ties.")
    return doubts

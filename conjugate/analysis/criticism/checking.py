"""Can the model be trusted? The third step, after choosing a prior and conditioning on the data."""

from functools import partial
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis.criticism import verdicts
from conjugate.analysis.criticism.conflict import is_merely_vague, prior_conflict
from conjugate.analysis.criticism.held_out import after, leave_one_out, sequential_pit
from conjugate.analysis.criticism.order import Order, tests_of_order
from conjugate.analysis.criticism.replicates import Replicates, read_statistics, replicate
from conjugate.analysis.criticism.sample import Sample
from conjugate.analysis.criticism.verdicts import Finding
from conjugate.analysis.result import BY_VALUE, Result, Table, counted, frozen
from conjugate.analysis.series import read_series
from conjugate.errors import (
    ConjugateError,
    ConvergenceError,
    InvalidDataError,
    TooLargeError,
    UnsupportedError,
)
from conjugate.tools import Array, Rows, Seed

MOST_REPLICATES = 4000

SIMULATED = 50_000_000
"""Large data get as many replicates as make up this many numbers."""

MAX_REPEATS = 10_000_000
"""The most rows that whole-number weights may stand for."""

OVERWHELMING = 1e6
"""Data that weigh as much as this many rows leave a prior no say."""


@attrs.frozen(repr=False, kw_only=True)
class CheckReport(Result):
    """What `check` found. What has no meaning for this model is None, and ``notes`` says why.

    Attributes
    ----------
    problems, notes
        What looks wrong, the likeliest cause first, and the limits of this check.
    tests
        For each concern, a p-value adjusted for all the tests. At most 0.05 is a problem.
    predictive_p, standard_error
        For each statistic T, P(T(replicate) > T(data)) with ties counted half, and its error.
    observed, replicated
        For each statistic, its value for the data, and an array of its values for the replicates.
    replicates
        The number of data sets drawn from the posterior predictive.
    prior_conflict_p, prior_conflict_standard_error
        The prior probability of data that conflict with the prior at least as sharply.
    loo_scores
        For each row of ``data``, its log predictive density given all the other rows.
    pit, pit_rows
        Where each row fell in the distribution predicted from earlier rows, and its position
        among the caller's rows. Under the model the values are independent and uniform.
    data, positions, index
        The rows that were checked, the position of each among the caller's rows, and the caller's
        whole pandas index, or None.
    posterior
        The belief after those rows.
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
    prior_conflict_standard_error: float | None
    loo_scores: Array | None = attrs.field(eq=BY_VALUE)
    pit: Array | None = attrs.field(eq=BY_VALUE)
    pit_rows: Array = attrs.field(eq=BY_VALUE)
    data: Array = attrs.field(eq=BY_VALUE)
    positions: Array = attrs.field(eq=BY_VALUE)
    posterior: ConjugatePair
    index: Any = attrs.field(eq=False)
    library: str | None = attrs.field(eq=False)

    @property
    def ok(self) -> bool:
        """Whether every test passed. Data from the model fail at most 5% of the time."""
        return not self.problems

    @property
    def loo_log_score(self) -> float | None:
        """The sum of ``loo_scores``. Of two models of the same data, the higher is better."""
        return None if self.loo_scores is None else float(self.loo_scores.sum())

    def columns(self) -> dict[str, Any]:
        return {
            "statistic": list(self.observed),
            "observed": list(self.observed.values()),
            "predictive_p": list(self.predictive_p.values()),
            "standard_error": list(self.standard_error.values()),
        }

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
        header = ["statistic", "data", "P(replicate > data)", "standard error"]
        remarks = [*self.problems, *figures, *self.notes]
        return Table(f"Check of {sizes}: {verdict}", header, rows, remarks)


@np.errstate(all="ignore")
def check(
    prior: ConjugatePair,
    data: Any,
    statistics: Any = None,
    rng: Seed = None,
    *,
    replicates: int | None = None,
    vectorized: bool = False,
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
        How many data sets to draw. The default is 4,000, and fewer past 10,000 numbers of data.
    vectorized
        Whether the functions take many data sets at once, along a first axis.
    progress
        Show a progress bar.

    Examples
    --------
    >>> from conjugate_families import GammaPoisson
    >>> report = check(GammaPoisson(shape=1, rate=0.1), [0, 14, 1, 0, 22, 2, 0, 9, 1, 17], rng=1)
    >>> report.ok, report.predictive_p["sd"], report.tests["spread"] < 0.05
    (False, 0.0, True)
    """
    tools.require_single("prior", prior)
    random, wanted, notes = tools.generator(rng), read_statistics(statistics), list[str]()
    given = read_series(prior, data, weights, missing, covariates)
    rows = _with_repeats(given, random, notes)
    prior, unweighted = rows.prior, attrs.evolve(rows, weights=None)
    sample = Sample(unweighted, after(prior, unweighted))
    sample.posterior.require_proper()

    count = max(min(MOST_REPLICATES, SIMULATED // rows.x.size), verdicts.ENOUGH_REPLICATES)
    if replicates is not None:
        count = tools.whole_number("replicates", replicates, least=1)
    tools.require_room("the replicated statistics", count, len(wanted) + 4, rows.x[0].size)
    draw = partial(replicate, wanted, vectorized, count, random, progress)
    drawn = draw(sample)
    notes += _limits(sample, drawn, count)
    conflict_p, conflict_error, conflict = _test_the_prior(prior, sample, random, notes)
    places, pit = _calibrate(prior, sample, random, notes)
    of_pit = verdicts.of_pit(pit, rows[places], sample) if pit is not None and len(pit) else []

    if conflict.fails:
        # The prior has pulled the fit away from the data. Judge the likelihood without it.
        weighty = attrs.evolve(rows, weights=max(OVERWHELMING / len(rows), 1.0))
        fitted = Sample(unweighted, after(prior, weighty))
        findings = verdicts.beside_a_conflict(draw(fitted), fitted, of_pit)
    else:
        fitted, findings = sample, [*verdicts.of_replicates(drawn, sample), *of_pit]
    order = _test_the_order(fitted, random, notes) if rows is given else Order()
    findings += [conflict, *verdicts.of_order(order, sample)]

    if (loo_scores := leave_one_out(prior, rows)) is None:
        notes.append("There is no leave-one-out score: some row is needed for a proper belief.")
    return CheckReport(
        problems=verdicts.problems(findings, order, fitted),
        notes=tuple(notes),
        tests=verdicts.by_concern(findings),
        predictive_p={name: it.p() for name, it in drawn.shown.items()},
        standard_error={name: it.standard_error() for name, it in drawn.shown.items()},
        observed={name: float(np.median(it.observed)) for name, it in drawn.shown.items()},
        replicated={name: frozen(it.replicated) for name, it in drawn.shown.items()},
        replicates=count,
        prior_conflict_p=conflict_p,
        prior_conflict_standard_error=conflict_error,
        loo_scores=None if loo_scores is None else frozen(loo_scores),
        pit=None if pit is None else frozen(pit),
        pit_rows=frozen(rows.positions[places]),
        data=frozen(sample.as_given(rows.x)),
        positions=frozen(rows.positions),
        posterior=sample.posterior,
        index=rows.index,
        library=rows.library,
    )


def _with_repeats(rows: Rows, rng: np.random.Generator, notes: list[str]) -> Rows:
    """The rows with whole-number weights spelt out, in a random order."""
    if not len(rows):
        raise InvalidDataError("`data` has no rows, but a check needs at least one")
    if rows.weights is None:
        return rows
    weights = np.broadcast_to(rows.weights, rows.shape)
    if np.any(weights % 1):
        notes.append(
            "No data are drawn with fractional weights, so the tests count each row once. "
            "Only the leave-one-out score uses the weights."
        )
        return rows
    if (total := weights.sum()) > MAX_REPEATS:
        raise TooLargeError(
            f"`weights` stand for {total:,.0f} rows, but a check takes at most {MAX_REPEATS:,}"
        )
    notes.append("Weights were read as repeats and shuffled, so order could not be checked.")
    repeats = np.repeat(np.arange(len(rows)), weights.astype(np.intp))
    return attrs.evolve(rows, weights=None)[rng.permutation(repeats)]


def _test_the_prior(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator, notes: list[str]
) -> tuple[float | None, float | None, Finding]:
    """The p-value of a conflict with the data, its standard error, and the finding."""
    harmless = verdicts.of_conflict(1.0)
    if not prior.is_proper:
        notes.append("The prior is improper, so it cannot be in conflict with the data.")
        return None, None, harmless
    try:
        p, standard_error = prior_conflict(prior, sample, rng)
    except ConjugateError as error:
        notes.append(f"Prior conflict is untested, as data from the prior are too wild: {error}.")
        return None, None, harmless
    finding = verdicts.of_conflict(p)
    if finding.fails and is_merely_vague(prior, sample.posterior):
        notes.append(
            "The prior is so vague that most of its mass is on extreme values, far from the "
            "data. That does not pull the posterior, but it spoils evidence and Bayes factors."
        )
        finding = harmless
    return p, standard_error, finding


def _calibrate(
    prior: ConjugatePair, sample: Sample, rng: np.random.Generator, notes: list[str]
) -> tuple[Array, Array | None]:
    """The places of the rows that have a PIT value, and those values."""
    try:
        places, pit = sequential_pit(prior, sample, rng)
    except (UnsupportedError, ConvergenceError) as error:
        notes.append(f"There are no PIT values: {error}.")
        return np.zeros(0, np.intp), None
    if absent := len(sample.rows) - len(pit):
        reason = "each takes a quadrature, so evenly spaced rows were used"
        if not len(pit) or places[0] == absent:
            reason = "the belief before them is improper"
        notes.append(f"{absent:,} of the rows have no PIT value: {reason}.")
    return places, pit


def _test_the_order(sample: Sample, rng: np.random.Generator, notes: list[str]) -> Order:
    try:
        return tests_of_order(sample, rng)
    except UnsupportedError as error:
        notes.append(f"The order of the rows is untested: {error}.")
        return Order()


def _limits(sample: Sample, drawn: Replicates, count: int) -> list[str]:
    """What a reader of the table of statistics should know."""
    notes = []
    if sample.censored.any():
        notes.append(
            f"{sample.censored.sum():,} of the rows are censored. Their values were drawn from the "
            "model, which makes the tests milder and assumes that censoring is uninformative."
        )
    if sample.needs_residuals:
        notes.append("The covariates vary, so lag1 and the verdict rest on the residuals.")
    beyond = [str(name) for name, it in drawn.judged.items() if max(it.shares()) == 1]
    if beyond and count < verdicts.ENOUGH_REPLICATES:
        notes.append(
            f"The data lie beyond every replicate in {', '.join(beyond[:10])}, but so few "
            f"cannot rule out chance: give replicates={verdicts.ENOUGH_REPLICATES}."
        )
    undefined = [str(name) for name, it in drawn.shown.items() if np.isnan(it.replicated).any()]
    if undefined:
        notes.append(f"Replicates with no value of {', '.join(undefined)} count as ties.")
    return notes

"""What a stopping rule and an optimal plan have in common: their actions, and their results."""

import math
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table, share_error
from conjugate.domains import Interval
from conjugate.tools import Array

CONTINUE, ACCEPT, REJECT = range(3)
DECISIONS = ("undecided", "accept", "reject")
CONFIDENCE = Interval(0.5, 1.0, open=True)


def verdicts(log_probability: Array, confidence: float) -> Array:
    """The action for each log P(claim). A probability that is short only by rounding is enough."""
    accept = log_probability >= math.log(confidence) * (1 + 1e-13)
    reject = log_probability <= math.log1p(-confidence) * (1 - 1e-13)
    return np.where(accept, ACCEPT, np.where(reject, REJECT, CONTINUE))


@attrs.frozen(repr=False)
class Outcome(Result):
    """How one run on data ended.

    Attributes
    ----------
    decision
        ``"accept"``, ``"reject"``, or ``"undecided"`` if the data or ``max_n`` ran out first.
    n
        How many observations were used.
    path
        A batch of n + 1 beliefs: the prior, then the posterior after each observation.
    totals
        The running total of the observations at those n + 1 points, to draw over a `Boundary`.
    scores
        What was watched at those points: a rule's P(claim), which is nan while the belief is
        improper, or a plan's expected payoff of accepting.
    scores_se
        Their standard errors, which are 0 unless the claim is about a function of the unknown.
    """

    decision: str
    n: int
    path: ConjugatePair
    totals: Array = attrs.field(eq=False)
    scores: Array = attrs.field(eq=False)
    score_name: str
    scores_se: Array = attrs.field(eq=False)

    @property
    def posterior(self) -> ConjugatePair:
        """The belief when the run stopped."""
        return self.path[-1]

    def table(self) -> Table:
        score = float(self.scores[-1])
        rows: list[list[Any]] = [
            ["observations", self.n],
            [self.score_name, score if score == score else "none"],
        ]
        if error := float(self.scores_se[-1]):
            rows.append(["its standard error", error])
        return Table(f"Decision: {self.decision}", ["", ""], rows, [f"Belief: {self.posterior!r}"])


@attrs.frozen(repr=False)
class Boundary(Result):
    """What to do, by the number of observations and their running total.

    Attributes
    ----------
    n
        0, 1, 2, ... observations.
    accept, reject, go_on
        For each n, the lowest and the highest total at which that is done, or nan for none.
    """

    n: Array = attrs.field(eq=BY_VALUE, hash=False)
    accept: Array = attrs.field(eq=BY_VALUE, hash=False)
    reject: Array = attrs.field(eq=BY_VALUE, hash=False)
    go_on: Array = attrs.field(eq=BY_VALUE, hash=False)

    @classmethod
    def of(cls, ranges: Array) -> Self:
        """From the lowest and the highest total, by action and n."""
        return cls(np.arange(ranges.shape[1]), ranges[ACCEPT], ranges[REJECT], ranges[CONTINUE])

    def table(self) -> Table:
        shown = np.unique(np.linspace(0, len(self.n) - 1, SHOWN_ROWS // 2 + 1).round()).astype(int)
        regions = self.accept, self.go_on, self.reject
        rows = [[n, *[_span(*region[n]) for region in regions]] for n in shown]
        notes = [f"{len(shown)} of {len(self.n):,} rows are shown."] * (len(shown) < len(self.n))
        header = ["n", "accept", "go on", "reject"]
        return Table("What to do, by the total of n observations", header, rows, notes)


def _span(low: float, high: float) -> str:
    return "-" if np.isnan(low) else f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"


@attrs.frozen(repr=False)
class OperatingCharacteristics(Result):
    """How a rule or a plan behaves when the unknown has one true value.

    Attributes
    ----------
    prob_accept, prob_reject, prob_undecided
        How often it ends in each way.
    prob_wrong
        How often it accepts when it should reject, or the reverse.
    expected_n
        How many observations it takes on average.
    prob_accept_se, prob_reject_se, prob_undecided_se, prob_wrong_se, expected_n_se
        Their standard errors, which are 0 for an exact result.
    accept_at, reject_at
        The probability of each decision at exactly n observations, for n from 0 to ``max_n``.
    simulations
        How many runs were simulated: 0 for an exact result.
    """

    prob_accept: float
    prob_reject: float
    prob_undecided: float
    prob_wrong: float
    expected_n: float
    prob_accept_se: float
    prob_reject_se: float
    prob_undecided_se: float
    prob_wrong_se: float
    expected_n_se: float
    accept_at: Array = attrs.field(eq=False)
    reject_at: Array = attrs.field(eq=False)
    simulations: int

    @classmethod
    def of(cls, ends: Array, should_accept: bool, simulations: int = 0) -> Self:
        """From the probability of ending with each action (rows) at each n (columns)."""
        undecided, accept, reject = np.minimum([math.fsum(row) for row in ends], 1.0)
        shares = np.array([accept, reject, undecided, reject if should_accept else accept])
        n, errors = np.arange(ends.shape[1]), np.zeros(5)
        mean = float(ends.sum(axis=0) @ n)
        if simulations:
            errors[:4] = share_error(shares, simulations)
            errors[4] = np.sqrt(ends.sum(axis=0) @ (n - mean) ** 2 / simulations)
        numbers: list[Any] = [*shares.tolist(), mean, *errors.tolist(), *ends[1:], simulations]
        return cls(*numbers)

    @property
    def exact(self) -> bool:
        """Whether it came from a recursion, and not from simulation."""
        return not self.simulations

    def table(self) -> Table:
        names = ["prob_accept", "prob_reject", "prob_undecided", "prob_wrong", "expected_n"]
        rows = [[name, getattr(self, name), getattr(self, f"{name}_se")] for name in names]
        how = "exact" if self.exact else f"{self.simulations:,} simulated runs"
        header = ["", "value", "standard error"][: 3 - self.exact]
        shown = [row[: len(header)] for row in rows]
        return Table(f"Operating characteristics ({how})", header, shown)

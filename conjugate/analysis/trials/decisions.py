"""What a stopping rule and an optimal plan have in common: their actions, and their results."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.result import BY_VALUE, SHOWN_ROWS, Result, Table, share_error
from conjugate.analysis.unknowns import function_of, marginal
from conjugate.domains import Interval
from conjugate.errors import TooLargeError
from conjugate.tools import Array, Rows

CONTINUE, ACCEPT, REJECT = range(3)
DECISIONS = ("undecided", "accept", "reject")
CONFIDENCE = Interval(0.5, 1.0, open=True)
FIGURES = ("prob_accept", "prob_reject", "prob_undecided", "prob_wrong", "expected_n")

Layers = Iterable[tuple[Any, Array, Array]]
"""For each look in turn: the states that runs reach, the action in each, and its probability."""


def decide(log_probability: Array, confidence: float) -> Array:
    """The action for each log P(claim). A probability that is short only by rounding is enough."""
    accept = log_probability >= math.log(confidence) * (1 + 1e-13)
    reject = log_probability <= math.log1p(-confidence) * (1 - 1e-13)
    return np.where(accept, ACCEPT, np.where(reject, REJECT, CONTINUE))


def excess(prior: ConjugatePair, on: Any, value: float, other: float) -> float:
    """How far one value of what `on` chooses lies above another. Angles go the short way round."""
    gap = value - other
    if prior.is_proper and not function_of(prior, on) and (period := marginal(prior, on).period):
        return gap - period * round(gap / period)
    return gap


def draws_for(confidence: float) -> int:
    """How many draws put about 100 beyond the threshold, when a probability is borderline."""
    if confidence > 0.999:
        raise TooLargeError(
            f"`confidence` is {confidence}, but must be at most 0.999 where a function of the "
            "unknown is simulated"
        )
    return round(100 / min(1 - confidence, 0.05))


def tally(
    layers: Layers, looks: int, holds: Callable[[Any], Any] = lambda _: 1.0
) -> tuple[Array, float]:
    """The probability of ending with each action (rows) at each look (columns), and of an error.

    `holds` gives the probability that the claim is true in some states.
    """
    ends, errors = np.zeros((2, 3, looks))
    for look, (states, actions, mass) in enumerate(layers):
        ends[:, look] = np.bincount(actions, mass, minlength=3)
        is_true = holds(states)
        is_wrong = np.choose(actions, [0.0, 1.0 - is_true, is_true])
        errors[:, look] = np.bincount(actions, mass * is_wrong, minlength=3)
    ends[CONTINUE, :-1] = 0
    return ends, math.fsum(errors.flat)


@attrs.frozen(repr=False)
class Outcome(Result):
    """How one run on data ended.

    Attributes
    ----------
    decision
        ``"accept"``, ``"reject"``, or ``"undecided"`` if the data or ``max_n`` ran out first.
    n
        How many observations were used. Dropped rows, and rows of weight 0, are not among them.
    path
        A batch of n + 1 beliefs: the prior, then the posterior after each observation.
    totals
        The running total of the observations at those n + 1 points, to draw over a `Boundary`.
    scores
        What was watched at those points: a rule's P(claim), which is nan while the belief is
        improper, or a plan's expected payoff of accepting.
    scores_se
        Their standard errors, which are 0 unless the claim is about a function of the unknown.
    positions
        The row of the data that each of the n observations came from, counting every row from 0.
    """

    decision: str
    n: int
    path: ConjugatePair
    totals: Array = attrs.field(eq=False)
    scores: Array = attrs.field(eq=False)
    score_name: str
    scores_se: Array = attrs.field(eq=False)
    positions: Array = attrs.field(eq=False)
    index: Any = attrs.field(default=None, eq=False)
    library: str | None = attrs.field(default=None, eq=False)

    @classmethod
    def of(cls, action: int, blocks: list[Rows], path: Any, name: str, scores: Array) -> Self:
        """From the rows that were read, the path as far as it went, and its scores and errors."""
        n, source = len(path) - 1, (blocks[0].index, blocks[0].library) if blocks else ()
        terms = [it.x if it.weights is None else (it.x.T * it.weights).T for it in blocks]
        start = np.zeros_like(terms[0][:1]) if terms else [0.0]
        totals = np.concatenate([start, *terms])[: n + 1].cumsum(axis=0)
        rows = np.concatenate([np.arange(0), *(it.positions for it in blocks)])[:n]
        return cls(DECISIONS[action], n, path, totals, scores[0], name, scores[1], rows, *source)

    @property
    def posterior(self) -> ConjugatePair:
        """The belief when the run stopped."""
        return self.path[-1]

    def columns(self) -> dict[str, Any]:
        """A row for each observation used."""
        columns: dict[str, Any] = {"n": np.arange(1, self.n + 1), "row": self.positions}
        if self.index is not None:
            is_taken = self.index.name in (None, "n", "row", "score", "score_se")
            name = "index" if is_taken else str(self.index.name)
            columns[name] = self.index[self.positions].tolist()
        return columns | {"score": self.scores[1:], "score_se": self.scores_se[1:]}

    def table(self) -> Table:
        score, error = float(self.scores[-1]), float(self.scores_se[-1])
        rows: list[list[Any]] = [["observations", self.n]]
        rows.append([self.score_name, "none" if math.isnan(score) else score])
        if error:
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

    def columns(self) -> dict[str, Any]:
        columns = {"n": self.n}
        for name in ("accept", "go_on", "reject"):
            columns[f"{name}_low"], columns[f"{name}_high"] = getattr(self, name).T
        return columns

    def table(self) -> Table:
        shown = np.unique(np.linspace(0, len(self.n) - 1, SHOWN_ROWS // 2 + 1).round()).astype(int)
        rows = [[n, *map(_span, (self.accept[n], self.go_on[n], self.reject[n]))] for n in shown]
        header = ["n", "accept", "go on", "reject"]
        note = f"{len(shown)} of {len(self.n):,} rows are shown."
        notes = [note] if len(shown) < len(self.n) else []
        return Table("What to do, by the total of n observations", header, rows, notes)


def _span(ends: Array) -> str:
    return "-" if np.isnan(ends[0]) else " to ".join(f"{end:.0f}" for end in np.unique(ends))


@attrs.frozen(repr=False)
class OperatingCharacteristics(Result):
    """How a rule or a plan behaves. For an array of true values, each figure is an array.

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
    theta
        A list of the true values, if there were several.
    """

    prob_accept: Any = attrs.field(eq=BY_VALUE, hash=False)
    prob_reject: Any = attrs.field(eq=BY_VALUE, hash=False)
    prob_undecided: Any = attrs.field(eq=BY_VALUE, hash=False)
    prob_wrong: Any = attrs.field(eq=BY_VALUE, hash=False)
    expected_n: Any = attrs.field(eq=BY_VALUE, hash=False)
    prob_accept_se: Any = attrs.field(eq=False)
    prob_reject_se: Any = attrs.field(eq=False)
    prob_undecided_se: Any = attrs.field(eq=False)
    prob_wrong_se: Any = attrs.field(eq=False)
    expected_n_se: Any = attrs.field(eq=False)
    accept_at: Array = attrs.field(eq=False)
    reject_at: Array = attrs.field(eq=False)
    simulations: int
    theta: list[Any] | None = attrs.field(default=None, eq=False)

    @classmethod
    def of(cls, ends: Array, wrong: float, simulations: int = 0) -> Self:
        """From the probability of ending with each action (rows) at each n (columns)."""
        undecided, accept, reject = map(math.fsum, ends)
        shares = np.minimum([accept, reject, undecided, wrong], 1.0)
        mean, mean_se = mean_length(ends, np.arange(ends.shape[1]), simulations)
        errors = standard_error(shares, simulations)
        figures: list[Any] = [
            *shares.tolist(),
            mean,
            *errors.tolist(),
            mean_se,
            *ends[1:],
            simulations,
        ]
        return cls(*figures)

    @classmethod
    def stack(cls, results: list[Self], thetas: list[Any]) -> Self:
        """The results at several true values, as one."""
        *figures, simulations, _ = zip(*map(attrs.astuple, results), strict=True)
        fields: list[Any] = [*map(np.array, figures), max(simulations), thetas]
        return cls(*fields)

    @property
    def exact(self) -> bool:
        """Whether it came from a recursion, and not from simulation."""
        return not self.simulations

    def columns(self) -> dict[str, Any]:
        """A row for each true value."""
        names = FIGURES if self.exact else [*FIGURES, *(f"{name}_se" for name in FIGURES)]
        columns = {name: np.atleast_1d(getattr(self, name)).tolist() for name in names}
        return columns if self.theta is None else {"theta": self.theta, **columns}

    def table(self) -> Table:
        how = "exact" if self.exact else f"{self.simulations:,} simulated runs"
        title, columns = f"Operating characteristics ({how})", self.columns()
        if self.theta is not None:
            return Table(title, list(columns), list(zip(*columns.values(), strict=True)))
        rows = [[name, *columns[name], *columns.get(f"{name}_se", [])] for name in FIGURES]
        return Table(title, ["", "value"] if self.exact else ["", "value", "standard error"], rows)


def standard_error(share: Any, simulations: int) -> Any:
    """That of a share of the simulated runs, or 0 if there were none."""
    return share_error(share, simulations) if simulations else 0 * share


def mean_length(ends: Array, n: Array, simulations: int) -> tuple[float, float]:
    """The average n at which a run ends, and its standard error."""
    shares = ends.sum(axis=0) / ends.sum()
    mean = float(shares @ n)
    return mean, math.sqrt(shares @ (n - mean) ** 2 / simulations) if simulations else 0.0

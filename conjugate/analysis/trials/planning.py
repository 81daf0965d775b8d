"""Planning a comparison of two arms: how long it takes, and how often it is wrong."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from scipy.special import ndtri

from conjugate import ConjugatePair
from conjugate.analysis import unknowns
from conjugate.analysis.arms.reading import ByArm, by_label, require_comparable
from conjugate.analysis.result import BY_VALUE, Result, Table, counted
from conjugate.analysis.trials.decisions import CONFIDENCE, excess, mean_length, standard_error
from conjugate.analysis.trials.experiment import Experiment, outcomes
from conjugate.analysis.trials.two_arms import Rule, TwoArms
from conjugate.domains import open_unit, positive, read_number
from conjugate.errors import InvalidDataError, TooLargeError
from conjugate.tools import Array, Seed, generator, quiet, whole_number

MAX_LOOKS, MAX_SAMPLED_LOOKS, MAX_DRAWS = 20_000_000, 1_000_000, 500_000_000
"""Over all runs: the most looks, looks at a function, and observations drawn one by one."""


@attrs.frozen(repr=False)
class ComparisonPlan(Result):
    """What `plan_comparison` finds.

    Every n counts the observations of one arm. If `max_n` was a mapping, so is every n.

    Attributes
    ----------
    n_needed
        The n by which the right winner is declared with `probability`, or None if `max_n` is
        too small. Without `look_every`, it is the size of a test with one look.
    confidence
        The P(best) at which an arm wins, or None if only the loss stops the test.
    prob_winner
        By label: the probability that each arm is declared the winner by `max_n`.
    prob_false_winner
        The probability that a winner is declared by `max_n` between equal arms.
    expected_n
        The average n at which the test ends.
    n
        The observations at each look.
    decided_by, false_winner_by
        The probability of a winner by each look: at the true values, and between equal arms.
    decided_by_se, false_winner_by_se, prob_winner_se, prob_false_winner_se, expected_n_se
        Their standard errors.
    simulations
        How many runs were simulated: 0 for an exact result.
    """

    n_needed: Any
    confidence: float | None
    prob_winner: Mapping[Any, float]
    expected_n: Any
    expected_n_se: Any
    n: Any = attrs.field(eq=BY_VALUE, hash=False)
    decided_by: Array = attrs.field(eq=BY_VALUE, hash=False)
    false_winner_by: Array = attrs.field(eq=BY_VALUE, hash=False)
    probability: float
    simulations: int
    _test: TwoArms = attrs.field(eq=False)

    def n_for(self, probability: float) -> Any:
        """The n by which the right winner is declared with this probability, or None."""
        return self._test.n_for(read_number("probability", probability, open_unit))

    @property
    def n_needed_range(self) -> tuple[Any, Any]:
        """`n_needed` for a probability two standard errors lower, and two higher."""
        error, rule = standard_error(self.probability, self.simulations), self._test.rule
        if rule.confidence is None and rule.loss_below is None:
            # The confidence was simulated too. A Normal statistic says how far its noise carries.
            z_false, z_right = ndtri([rule.false_winner / 2, self.probability])
            slope = math.exp((z_false**2 - z_right**2) / 2) / 2
            error = math.hypot(error, slope * standard_error(rule.false_winner, self.simulations))
        low, high = self.probability - 2 * error, self.probability + 2 * error
        return self._test.n_for(low), self._test.n_for(high)

    @property
    def prob_false_winner(self) -> float:
        return float(self.false_winner_by[-1])

    @property
    def prob_false_winner_se(self) -> float:
        return float(self.false_winner_by_se[-1])

    @property
    def decided_by_se(self) -> Array:
        return np.asarray(standard_error(self.decided_by, self.simulations))

    @property
    def false_winner_by_se(self) -> Array:
        return np.asarray(standard_error(self.false_winner_by, self.simulations))

    @property
    def prob_winner_se(self) -> Mapping[Any, float]:
        shares = self.prob_winner.items()
        return ByArm({arm: float(standard_error(it, self.simulations)) for arm, it in shares})

    def table(self) -> Table:
        rows = [[f"{arm} wins", p, self.prob_winner_se[arm]] for arm, p in self.prob_winner.items()]
        rows += [["a winner between equal arms", self.prob_false_winner, self.prob_false_winner_se]]
        if isinstance(means := self.expected_n, Mapping):
            rows += [[f"expected n of {arm}", means[arm], self.expected_n_se[arm]] for arm in means]
        else:
            rows += [["expected n per arm", means, self.expected_n_se]]
        how = f"{self.simulations:,} simulated runs" if self.simulations else "exact"
        title = f"Plan for two arms ({counted(len(self.decided_by), 'look')}, {how})"
        return Table(title, ["figure", "value", "standard error"], rows, list(self._notes()))

    def _notes(self) -> Iterator[str]:
        if self.confidence:
            yield f"An arm wins if its P(best) reaches {self.confidence:.6g}."
        if self._test.rule.loss_below:
            yield f"The leader wins if its expected loss is below {self._test.rule.loss_below:g}."
        finding = f"The right winner is declared with probability {self.probability:g}"
        if not self._test.gap:
            yield "The true values are equal, so no winner is right."
        elif self.n_needed is None:
            yield f"{finding} only with more observations: raise `max_n`."
        else:
            size = self.n_needed if self._test.labels else f"{self.n_needed:,} of each arm"
            yield f"{finding} by {'about ' if self.simulations else ''}n = {size}."


@quiet
def plan_comparison(
    prior: ConjugatePair | Mapping[Any, ConjugatePair],
    theta: Any,
    *,
    max_n: int | Mapping[Any, int],
    look_every: int | None = None,
    confidence: float | None = None,
    false_winner: float = 0.05,
    loss_below: float | None = None,
    probability: float = 0.8,
    best: str = "max",
    on: Any = None,
    vectorized: bool = False,
    simulations: int | None = None,
    rng: Seed = None,
    progress: bool = False,
    **covariates: Any,
) -> ComparisonPlan:
    """How a test of two arms will fare, and how many observations it needs.

    Parameters
    ----------
    prior
        The belief that each arm starts from, or a mapping with one for each arm.
    theta
        The two arms' true values: a pair, or a mapping by label. To count false winners, both
        arms are given the first.
    max_n
        The most observations of each arm, or a mapping with a number for each arm.
    look_every
        The observations between looks, counted in the larger arm. By default there is one look.
    confidence
        An arm wins once its P(best) reaches this. By default it is set from `false_winner`.
    false_winner
        How often equal arms may get a winner, over all the looks together.
    loss_below
        The leader wins once its expected loss is under this: its capped loss, if the loss is
        infinite. P(best) then stops the test only if you also give `confidence`.
    probability
        How sure `n_needed` is to give the right winner.
    best, on, vectorized
        As in `compare`.
    simulations
        By default 2,000 runs, or 500 if a function is ranked; more if `false_winner` is small.
    **covariates
        Each is the same for all observations, or has `max_n` rows.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> flat = BetaBernoulli(alpha=1, beta=1)
    >>> plan = plan_comparison(flat, {"A": 0.1, "B": 0.4}, max_n=50)
    >>> plan.n_needed, round(plan.confidence, 3)
    (31, 0.972)
    """
    if len(truths := by_label("theta", theta, "the true values of two arms")) > 2:
        raise InvalidDataError(f"`theta` holds {len(truths):,} values, but a plan is for two arms")
    if confidence is not None:
        confidence = read_number("confidence", confidence, CONFIDENCE)
    if loss_below is not None:
        loss_below = read_number("loss_below", loss_below, positive)
    false_winner = read_number("false_winner", false_winner, open_unit)
    probability = read_number("probability", probability, open_unit)
    rule = Rule(confidence, false_winner, loss_below, unknowns.sign_of(best), on, vectorized)
    priors, sizes = _each_arm("prior", prior, truths), _each_arm("max_n", max_n, truths)
    experiments, thetas = [], []
    for arm, truth in truths.items():
        size = whole_number("max_n", sizes[arm], 1)
        experiments.append(Experiment(priors[arm], size, covariates))
        thetas.append(experiments[-1].read_theta(f"theta[{arm!r}]", truth))
    first = experiments[0].prior
    if all(it.is_proper for it in priors.values()):
        require_comparable(priors, on)
    gap = excess(first, on, *(unknowns.component(first, it, on, vectorized) for it in thetas))
    is_sampled = bool(unknowns.function_of(first, on))
    if simulations is None:
        simulations = math.ceil((25 if is_sampled else 100) / min(false_winner, 0.05))
    runs = whole_number("simulations", simulations, 2)
    rng = generator(int(generator(rng).integers(2**63)))  # its own, since `n_for` may draw later
    every = None if look_every is None else whole_number("look_every", look_every, 1)
    labels = list(truths) if hasattr(max_n, "keys") else None
    test = TwoArms(experiments, thetas, gap, labels, every, rule, runs, rng, progress)
    _require_feasible(test, MAX_SAMPLED_LOOKS if is_sampled else MAX_LOOKS)
    found, looks = test.endings(test.max_n), test.looks(test.max_n).T
    lengths = np.array([mean_length(found.actual, n, found.simulations) for n in looks])
    wins = found.actual[1:]
    return ComparisonPlan(
        n_needed=test.n_for(probability),
        confidence=found.confidence,
        prob_winner=ByArm(zip(truths, wins.sum(axis=1).round(12).tolist(), strict=True)),
        expected_n=test.by_arm(lengths[:, 0].tolist()),
        expected_n_se=test.by_arm(lengths[:, 1].tolist()),
        n=test.by_arm(looks),
        decided_by=wins.sum(axis=0).cumsum().round(12),
        false_winner_by=found.false_winner_by.round(12),
        probability=probability,
        simulations=found.simulations,
        test=test,
    )


def _each_arm(name: str, given: Any, arms: Mapping[Any, Any]) -> Any:
    if not hasattr(given, "keys"):
        return dict.fromkeys(arms, given)
    if set(given.keys()) != set(arms):
        raise InvalidDataError(f"`{name}` must have the arms of `theta`, which are {list(arms)}")
    return given


def _require_feasible(test: TwoArms, limit: int) -> None:
    every, experiment = test.look_every or test.max_n, test.experiments[0]
    looks = -(-test.max_n // every)
    found = [outcomes(experiment.likelihood(theta), every) for theta in test.thetas]
    drawn = max(every if x is None or experiment.varies else len(x) for x in found)
    runs = max(test.runs, 500)  # a look costs about this much however few the runs
    if runs * looks > limit or runs * min(looks * drawn, test.max_n) > MAX_DRAWS:
        raise TooLargeError(
            f"{test.runs:,} simulations of {looks:,} looks at up to {test.max_n:,} observations "
            f"are past the limits of {limit:,} looks and {MAX_DRAWS:,} draws in all: lower "
            "`simulations` or `max_n`, or raise `look_every`"
        )

"""Planning a comparison of two arms: how long it takes, and what looking often costs."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis import unknowns
from conjugate.analysis.arms import sampled
from conjugate.analysis.arms.lines import on_the_line, together
from conjugate.analysis.arms.reading import ByArm, by_label
from conjugate.analysis.extras import tracked
from conjugate.analysis.result import BY_VALUE, Result, Table, counted, share_error
from conjugate.analysis.trials.decisions import (
    CONFIDENCE,
    CONTINUE,
    verdicts,
)
from conjugate.analysis.trials.experiment import Experiment, distinct, outcomes, size
from conjugate.analysis.trials.lead_screen import lead_verdicts
from conjugate.domains import open_unit, read_number
from conjugate.errors import InvalidDataError, TooLargeError
from conjugate.probability import Continuous
from conjugate.statistics import Bundle, Pool
from conjugate.tools import Array, Seed, Shape, generator, proper_members, quiet, whole_number

MAX_LOOKS, MAX_SAMPLED_LOOKS, MAX_DRAWS = 20_000_000, 1_000_000, 500_000_000
"""Over all runs: the most looks, looks at a function, and observations drawn one by one."""


@attrs.frozen(repr=False)
class ComparisonPlan(Result):
    """What `plan_comparison` finds. Every n counts the observations of each arm.

    Attributes
    ----------
    n
        The observations at each look.
    decided_by
        The probability that a winner has been declared by each look.
    false_winner_by
        The same if both arms are like the first.
    n_needed
        The first n at which ``decided_by`` reaches ``probability``, or None if it never does.
    prob_winner
        By label: the probability that each arm is declared the winner by ``max_n``.
    prob_false_winner
        The probability that a winner is declared by ``max_n`` between equal arms.
    expected_n
        The average n at which the comparison ends.
    decided_by_se, false_winner_by_se, prob_winner_se, prob_false_winner_se, expected_n_se
        Their standard errors.
    """

    n: Array = attrs.field(eq=BY_VALUE, hash=False)
    decided_by: Array = attrs.field(eq=BY_VALUE, hash=False)
    false_winner_by: Array = attrs.field(eq=BY_VALUE, hash=False)
    prob_winner: Mapping[Any, float]
    expected_n: float
    expected_n_se: float
    probability: float
    simulations: int

    def n_for(self, probability: float) -> int | None:
        """How many observations until a winner is declared with this probability, if any."""
        reached = self.decided_by >= read_number("probability", probability, open_unit)
        return int(self.n[reached.argmax()]) if reached.any() else None

    @property
    def n_needed(self) -> int | None:
        return self.n_for(self.probability)

    @property
    def n_needed_range(self) -> tuple[int | None, int | None]:
        """``n_needed`` for a probability two standard errors lower, and two higher."""
        margin = 2 * share_error(self.probability, self.simulations)
        low, high = np.clip(self.probability + np.array([-margin, margin]), 1e-12, 1 - 1e-12)
        return self.n_for(low), self.n_for(high)

    @property
    def prob_false_winner(self) -> float:
        return float(self.false_winner_by[-1])

    @property
    def prob_false_winner_se(self) -> float:
        return float(self.false_winner_by_se[-1])

    @property
    def decided_by_se(self) -> Array:
        return np.asarray(share_error(self.decided_by, self.simulations))

    @property
    def false_winner_by_se(self) -> Array:
        return np.asarray(share_error(self.false_winner_by, self.simulations))

    @property
    def prob_winner_se(self) -> Mapping[Any, float]:
        shares = self.prob_winner.items()
        return ByArm({arm: float(share_error(share, self.simulations)) for arm, share in shares})

    def table(self) -> Table:
        rows = [
            *(
                [f"{arm} wins", it, self.prob_winner_se[arm]]
                for arm, it in self.prob_winner.items()
            ),
            ["expected n per arm", self.expected_n, self.expected_n_se],
            ["a winner between equal arms", self.prob_false_winner, self.prob_false_winner_se],
        ]
        note = f"A winner is declared with probability {self.probability:g} "
        if self.n_needed is None:
            note += f"only after more than {self.n[-1]:,} observations of each arm: raise max_n."
        else:
            low, high = self.n_needed_range
            upper = "more than max_n" if high is None else f"{high:,}"
            note += f"within {self.n_needed:,} observations of each arm ({low:,} to {upper})."
        looks = counted(len(self.n), "look")
        title = f"Plan for two arms ({looks}, {self.simulations:,} simulated runs)"
        return Table(title, ["", "value", "standard error"], rows, [note])


def plan_comparison(
    prior: ConjugatePair,
    theta: Any,
    *,
    max_n: int,
    confidence: float = 0.95,
    probability: float = 0.8,
    look_every: int | None = None,
    best: str = "max",
    on: Any = None,
    simulations: int | None = None,
    rng: Seed = None,
    progress: bool = False,
    **covariates: Any,
) -> ComparisonPlan:
    """Simulate a test of two arms that declares a winner once P(it is best) >= confidence.

    Parameters
    ----------
    prior
        The belief that each arm starts from.
    theta
        The two arms' true values: a pair, or a mapping by label. To count false winners, both
        arms are given the first.
    max_n
        The most observations of each arm.
    probability
        How sure ``n_needed`` is to be enough for a decision.
    look_every
        The observations of each arm between looks. By default there are at most 100 looks.
    best, on
        As in `compare`.
    simulations
        By default 2,000 runs, or 500 if a function of the unknown is ranked.
    **covariates
        Each is the same for all observations, or has ``max_n`` rows.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> flat = BetaBernoulli(alpha=1, beta=1)
    >>> plan = plan_comparison(flat, {"A": 0.1, "B": 0.2}, max_n=400, look_every=50, rng=0)
    >>> plan.n_needed
    150
    """
    max_n = whole_number("max_n", max_n, 1)
    every = -(-max_n // 100) if look_every is None else whole_number("look_every", look_every, 1)
    confidence = read_number("confidence", confidence, CONFIDENCE)
    probability = read_number("probability", probability, open_unit)
    sign, random = unknowns.sign_of(best), generator(rng)
    experiment = Experiment(prior, max_n, covariates)
    function = unknowns.function_of(prior, on)
    runs = 500 if function else 2000
    runs = runs if simulations is None else whole_number("simulations", simulations, 2)
    if prior.is_proper and not function:
        unknowns.marginal(prior, on)
    if len(given := by_label("theta", theta, "the true values of two arms")) > 2:
        raise InvalidDataError(f"theta holds {len(given):,} values, but a plan is for two arms")
    truths = {label: experiment.read_theta(f"theta[{label!r}]", it) for label, it in given.items()}
    first, second = truths.values()
    limit = MAX_SAMPLED_LOOKS if function else MAX_LOOKS
    _require_feasible(experiment, [first, second], every, runs, limit)
    looks = np.r_[np.arange(every, max_n, every), max_n]
    race = _Race(experiment, looks, on, confidence, runs, random, progress)
    ends, equal_ends = race.ends(first, second), race.ends(first, first)
    stops = ends.sum(axis=0)
    mean = float(stops @ looks)
    return ComparisonPlan(
        n=looks,
        decided_by=ends[1:].sum(axis=0).cumsum().round(12),
        false_winner_by=equal_ends[1:].sum(axis=0).cumsum().round(12),
        prob_winner=ByArm(
            zip(truths, ends[1:][::sign].sum(axis=1).round(12).tolist(), strict=True)
        ),
        expected_n=mean,
        expected_n_se=float(np.sqrt(stops @ (looks - mean) ** 2 / runs)),
        probability=probability,
        simulations=runs,
    )


def _require_feasible(
    experiment: Experiment, thetas: list[Any], every: int, runs: int, limit: int
) -> None:
    max_n, looks = experiment.max_n, -(-experiment.max_n // every)
    found = [outcomes(experiment.likelihood(theta), every) for theta in thetas]
    drawn = max(every if x is None or experiment.varies else len(x) for x in found)
    weight = max(runs, 500)  # a look costs about this much however few the runs
    if weight * looks > limit or weight * min(looks * drawn, max_n) > MAX_DRAWS:
        raise TooLargeError(
            f"{runs:,} simulations of {looks:,} looks at up to {max_n:,} observations are past "
            f"the limits of {limit:,} looks and {MAX_DRAWS:,} draws in all: lower simulations "
            "or max_n, or raise look_every"
        )


@attrs.frozen
class _Race:
    experiment: Experiment
    looks: Array
    on: Any
    confidence: float
    runs: int
    rng: np.random.Generator
    progress: bool

    def ends(self, *thetas: Any) -> Array:
        """The share of runs that end at each look: undecided, with the first higher, or lower."""
        ends, arms = np.zeros((3, len(self.looks))), [self.experiment.start(self.runs)] * 2
        for look in tracked(range(len(self.looks)), self.progress, "looks"):
            steps = range(self.looks[look - 1] if look else 0, self.looks[look])
            arms = [
                self.experiment.simulate(states, theta, steps, self.rng)
                for states, theta in zip(arms, thetas, strict=True)
            ]
            actions = self._actions(arms)
            ends[1:, look] = np.bincount(actions, minlength=3)[1:]
            arms = [states[actions == CONTINUE] for states in arms]
            if not size(arms[0]):
                break
        ends[CONTINUE, -1] = size(arms[0])
        return ends / self.runs

    @quiet
    def _actions(self, arms: list[Pool]) -> Array:
        """Each run's verdict on the claim that its first arm is the higher."""
        function = unknowns.function_of(self.experiment.prior, self.on)
        firsts, kinds = distinct(Bundle({"first": arms[0], "second": arms[1]}))
        beliefs = [self.experiment.beliefs(states[firsts]) for states in arms]
        proper = proper_members(beliefs[0], len(firsts)) & proper_members(beliefs[1], len(firsts))
        judged, actions = firsts[proper], np.full(len(firsts), CONTINUE)

        def chosen(pairs: Array) -> list[ConjugatePair]:
            return [self.experiment.beliefs(states[judged[pairs]]) for states in arms]

        def lines(pairs: Array) -> list[Continuous]:
            laws = [unknowns.marginal(it, self.on) for it in chosen(pairs)]
            return on_the_line(together(laws))[0]

        def leads(pairs: Array, shape: Shape) -> Array:
            assert function
            first, second = (
                sampled.draws_of(it, function, shape, self.rng) for it in chosen(pairs)
            )
            return np.asarray((first > second) + (first == second) / 2)

        if function:
            shares, _ = sampled.sampled_probabilities(leads, len(judged), self.confidence)
            actions[proper] = verdicts(np.log(shares), self.confidence)
        else:
            actions[proper] = lead_verdicts(lines, len(judged), self.confidence)
        return np.asarray(actions[kinds])

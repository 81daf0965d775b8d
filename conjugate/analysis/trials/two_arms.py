"""How a test of two arms ends, over all the data that it could see.

The claim is that the first arm is the better: ACCEPT declares it the winner, and REJECT the other.
"""

from functools import partial
from itertools import count
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.random import Generator

from conjugate.analysis.arms.reading import ByArm, ranked
from conjugate.analysis.extras import tracked
from conjugate.analysis.trials.decisions import ACCEPT, CONTINUE, REJECT, decide, draws_for, tally
from conjugate.analysis.trials.experiment import Experiment, distinct
from conjugate.analysis.trials.simulation import Runs, simulate
from conjugate.analysis.trials.totals import Totals
from conjugate.analysis.unknowns import function_of
from conjugate.errors import InvalidDataError
from conjugate.statistics import Pool
from conjugate.tools import Array, proper_members, quiet

MAX_PAIRS = 10_000  # of the arms' totals, for an exact result
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Rule(NamedTuple):
    """When a test names a winner. `sign` is -1 if smaller is better."""

    confidence: float | None
    false_winner: float
    loss_below: float | None
    sign: int
    on: Any
    vectorized: bool


class Tests(NamedTuple):
    """Many runs of the two arms, with the probability of each."""

    arms: list[Runs]
    mass: Array
    is_exact: bool = False


class Endings(NamedTuple):
    """`actual` has the probability of ending with each action (rows) at each look (columns)."""

    actual: Array
    false_winner_by: Array
    confidence: float | None
    simulations: int


@attrs.frozen(eq=False)
class TwoArms:
    """A test under a rule, at any size n up to `max_n`. A lone n counts the larger arm."""

    experiments: list[Experiment]
    thetas: list[Any]
    gap: float  # the first arm's true value, less the second's
    labels: list[Any] | None  # if sizes are to be reported by arm
    look_every: int | None
    rule: Rule
    runs: int
    rng: Generator
    progress: bool
    _endings: dict[int, Endings] = attrs.field(factory=dict)
    _reached: dict[int, list[Runs]] = attrs.field(factory=dict)

    @property
    def max_n(self) -> int:
        return max(it.max_n for it in self.experiments)

    def looks(self, n: int) -> Array:
        """At each look (rows), the observations of each arm, in the proportion of their `max_n`."""
        times = np.append(np.arange(0, n, self.look_every or n)[1:], n)
        shares = [it.max_n / self.max_n for it in self.experiments]
        return np.maximum(np.outer(times, shares).round(), 1).astype(int)

    def by_arm(self, values: Any) -> Any:
        """A figure of each arm, as the caller gave `max_n`: by label, or as one."""
        return values[0] if self.labels is None else ByArm(zip(self.labels, values, strict=True))

    def n_for(self, probability: float) -> Any:
        """The first look, or with one look the size, that gives the right winner so often."""

        def is_enough(n: int) -> Any:
            right = ACCEPT if self.rule.sign * self.gap > 0 else REJECT
            return self.endings(n).actual[right].cumsum().round(12) >= probability

        low, high = 0, self.max_n
        if not (self.gap and is_enough(high).any()):
            return None
        for _ in tracked(count(), self.progress, "sizes"):
            tolerance = high // 200 if self.endings(high).simulations else 1
            if self.look_every or high - low <= max(tolerance, 1):
                break
            middle = min((low + high) // 2, 100 * low + 100_000)  # `max_n` may be far too large
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return self.by_arm(self.looks(high)[is_enough(high).argmax()].tolist())

    @quiet
    def endings(self, n: int) -> Endings:
        """How a test of size n ends."""
        if n not in self._endings:
            looks, confidence = self.looks(n), self.rule.confidence
            actual, equal = self._first_look(n, looks)
            if confidence is None and self.rule.loss_below is None:
                confidence, false_wins = self._calibrate(equal, looks)
            else:
                ends = self._follow(equal, looks, partial(self._actions, confidence))
                false_wins = ends[1:].sum(axis=0).cumsum()
            ends = self._follow(actual, looks, partial(self._actions, confidence))
            simulations = 0 if actual.is_exact and equal.is_exact else self.runs
            self._endings[n] = Endings(ends, false_wins, confidence, simulations)
        return self._endings[n]

    def _first_look(self, n: int, looks: Array) -> list[Tests]:
        """The tests at the true values, and those in which the second arm is like the first."""
        (a, b), (theta_a, theta_b) = self.experiments, self.thetas
        arms, sizes = [(a, theta_a), (b, theta_b), (b, theta_a)], looks[0, [0, 1, 1]].tolist()
        totals = [Totals.of(*arm) if len(looks) == 1 else None for arm in arms]
        found: list[Any] = [it and it.distribution(k) for it, k in zip(totals, sizes, strict=True)]
        if all(found):
            return [self._pairs(found[0], second) for second in found[1:]]
        # A search asks about many sizes, and each can go on from the runs of a smaller one.
        fresh = [Runs(experiment, theta, experiment.start(self.runs)) for experiment, theta in arms]
        start = self._reached.get(max((it for it in self._reached if it < n), default=0), fresh)
        self._reached[n] = [it.advanced(k, self.rng) for it, k in zip(start, sizes, strict=True)]
        first, *seconds = self._reached[n]
        return [Tests([first, second], np.full(self.runs, 1 / self.runs)) for second in seconds]

    def _pairs(self, first: tuple[Runs, Array], second: tuple[Runs, Array]) -> Tests:
        """Every pair of the arms' totals if they are few, or else an evenly spread sample."""
        (a, a_mass), (b, b_mass) = first, second
        if len(a_mass) * len(b_mass) <= MAX_PAIRS and not self._draws:
            i, j = np.nonzero(np.outer(a_mass, b_mass) > 1e-14)
            return Tests([a[i], b[j]], a_mass[i] * b_mass[j], is_exact=True)
        # Quantiles on a randomly shifted lattice have far less error than independent draws.
        lattice = np.outer([1 / self.runs, GOLDEN_RATIO], np.arange(self.runs))
        u, v = (lattice + self.rng.random((2, 1))) % 1
        i, j = a_mass[:-1].cumsum().searchsorted(u), b_mass[:-1].cumsum().searchsorted(v)
        return Tests([a[i], b[j]], np.full(self.runs, 1 / self.runs))

    def _follow(self, tests: Tests, looks: Array, policy: Any) -> Array:
        layers = simulate(tests.arms, tests.mass, looks, policy, self.rng)
        return tally(tracked(layers, self.progress and len(looks) > 1, "looks"), len(looks))[0]

    def _calibrate(self, equal: Tests, looks: Array) -> tuple[float, Array]:
        """The confidence that equal arms reach at some look with probability `false_winner`."""
        if not equal.is_exact and self.runs * self.rule.false_winner < 1:
            raise InvalidDataError(f"{self.runs} `simulations` cannot measure `false_winner`")
        leads = []

        def watch(*arms: Pool) -> Array:
            leads.append(self._compare(*arms)[0])
            return np.full(len(equal.mass), CONTINUE)

        self._follow(equal, looks, watch)
        peaks = np.maximum.accumulate(0.5 + np.abs(np.array(leads) - 0.5))
        level = 1 - self.rule.false_winner
        too_low = np.quantile(peaks[-1], level, method="inverted_cdf", weights=equal.mass)
        if too_low > 1 - 1e-7:
            raise InvalidDataError(
                "no confidence keeps equal arms within `false_winner`: they reach certainty too "
                "often, as when the priors alone name a winner. Give `confidence`"
            )
        # Halfway to the next peak, so that rounding cannot tip a count to the wrong side.
        confidence = float(too_low + peaks[-1, peaks[-1] > too_low + 1e-7].min(initial=1.0)) / 2
        return confidence, (peaks >= confidence) @ equal.mass

    def _actions(self, confidence: float | None, *arms: Pool) -> Array:
        lead, loss = self._compare(*arms)
        actions = decide(np.log(lead), confidence) if confidence else CONTINUE
        leader = np.where(lead < 0.5, REJECT, ACCEPT)
        return np.where(loss < (self.rule.loss_below or 0), leader, actions)

    @property
    def _draws(self) -> int | None:
        """Of each arm in each comparison, if a function is ranked."""
        is_sampled = function_of(self.experiments[0].prior, self.rule.on)
        return draws_for(self.rule.confidence or 0.95) if is_sampled else None

    def _compare(self, *arms: Pool) -> tuple[Array, Array]:
        """In each run: P(the first arm is better), and the leader's loss. Improper arms tie."""
        (firsts, kinds), rule = distinct(*arms), self.rule
        beliefs = [it.beliefs(arm[firsts]) for it, arm in zip(self.experiments, arms, strict=True)]
        proper = np.flatnonzero(np.all([proper_members(it, len(firsts)) for it in beliefs], axis=0))
        lead, losses = np.full(len(firsts), 0.5), np.full((2, len(firsts)), np.inf)
        compare = partial(ranked, on=rule.on, vectorized=rule.vectorized, draws=self._draws)
        step = 2**21 // (self._draws or 1)
        for block in (proper[start : start + step] for start in range(0, len(proper), step)):
            pairs = compare([it[block] for it in beliefs], rng=self.rng)
            (lead[block], _), losses[:, block] = pairs.prob_best_and_loss(rule.sign, 1e-3)[0]
            if rule.loss_below and (infinite := np.isinf(losses[:, block]).any(axis=0)).any():
                losses[:, block[infinite]] = pairs.capped_loss(rule.sign, floor=1e-3)[:, infinite]
        # Small counts can give a lead of exactly 0.95, which must not fall short by rounding.
        return lead.round(8)[kinds], np.where(lead < 0.5, losses[1], losses[0])[kinds]

"""Stop as soon as the posterior is sure enough, and know beforehand what that costs."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis import unknowns
from conjugate.analysis.extras import tracked
from conjugate.analysis.result import share_error
from conjugate.analysis.series import each_row, no_data
from conjugate.analysis.trials import decisions
from conjugate.analysis.trials.decisions import Boundary, OperatingCharacteristics, Outcome
from conjugate.analysis.trials.experiment import Experiment, distinct, require_few_moves, size
from conjugate.analysis.trials.reading import read_in_order
from conjugate.analysis.trials.recursion import recurse
from conjugate.analysis.trials.simulation import Runs, simulate
from conjugate.analysis.trials.totals import Totals
from conjugate.domains import read_number, real
from conjugate.errors import InvalidDataError, KeywordError, TooLargeError, UnsupportedError
from conjugate.statistics import Pool
from conjugate.tools import Array, Seed, quiet, whole_number

METHODS = ("auto", "exact", "simulate")
MAX_LOOKS, MAX_SAMPLED_LOOKS = 200_000_000, 2_000_000
"""The most looks over all simulated runs, and the most if each look is simulated too."""


@attrs.frozen(kw_only=True)
class StoppingRule:
    """Accept a claim once P(claim) >= confidence, and reject it once P(not claim) is.

    The rule looks after each observation, but not while the belief is still improper.

    Parameters
    ----------
    below, above
        The claim: that the unknown is below, or above, this number. Give one.
    confidence
        Above 0.5 and below 1.
    max_n
        The most observations to take. With None, `run` goes on to the end of the data.
    on, vectorized
        What the claim is about, as in `compare`: a marginal, or a function of the unknown, whose
        P(claim) is then simulated.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> rule = StoppingRule(below=0.3, confidence=0.95, max_n=100)
    >>> outcome = rule.run(BetaBernoulli(alpha=5, beta=5), [0] * 100)
    >>> outcome.decision, outcome.n
    ('accept', 19)
    """

    below: float | None = None
    above: float | None = None
    confidence: float = 0.95
    max_n: int | None = None
    on: Any = None
    vectorized: bool = False

    def __attrs_post_init__(self) -> None:
        if (self.below is None) == (self.above is None):
            raise KeywordError("give exactly one of `below` and `above`")
        side = "below" if self.above is None else "above"
        checked = {
            side: read_number(side, getattr(self, side), real),
            "confidence": read_number("confidence", self.confidence, decisions.CONFIDENCE),
            "max_n": None if self.max_n is None else whole_number("max_n", self.max_n, least=1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def threshold(self) -> float:
        """The number in the claim."""
        return float(self.below if self.above is None else self.above)  # type: ignore[arg-type]

    @quiet
    def run(
        self,
        prior: ConjugatePair,
        data: Any,
        *,
        weights: Any = None,
        missing: str = "raise",
        rng: Seed = None,
        **covariates: Any,
    ) -> Outcome:
        """Follow the rule through the rows in order, until it decides.

        A row is one look, whatever its weight. `data` may be an endless generator.
        `rng` is the seed, if there is a function to simulate.
        """
        tools.require_single("prior", prior)
        claims, max_n = partial(self._claims, rng=tools.generator(rng)), self.max_n or sys.maxsize
        blocks, path, scores, total, n = [], [], [], no_data(prior), 0
        for rows in read_in_order(prior, data, weights, missing, covariates):
            prior, n = rows.prior, n + len(rows)
            states = total.merge(each_row(prior, rows).scan(len(rows)))
            blocks.append(rows)
            path.append(tools.absorb(prior, states.value, rows.shape))
            scores.append(claims(path[-1], len(rows)))
            if n >= max_n or decisions.decide(scores[-1][0], self.confidence).any():
                break
            total = states[-1:]
            # Each block also takes the room of about 300 numbers.
            tools.require_room("the run's path", n * (4 + tools.cells(prior)) + 300 * len(path))
        found = np.hstack([claims(prior[None], 1), *scores])
        actions = np.append(decisions.CONTINUE, decisions.decide(found[0, 1:], self.confidence))
        n = np.flatnonzero(actions).min(initial=min(n, max_n))
        found[0], walked = np.exp(found[0]), tools.concatenate([prior[None], *path])
        steps = ["f(theta)"] if callable(self.on) else unknowns.path_of(self.on)
        subject = " ".join(map(str, steps)) or "theta"
        claim = f"P({subject} {'<' if self.above is None else '>'} {self.threshold:g})"
        return Outcome.of(actions[n], blocks, walked[: n + 1], claim, found[:, : n + 1])

    @quiet
    def operating_characteristics(
        self,
        prior: ConjugatePair,
        theta: Any,
        rng: Seed = None,
        *,
        method: str = "auto",
        simulations: int | None = None,
        progress: bool = False,
        **covariates: Any,
    ) -> OperatingCharacteristics:
        """How often the rule accepts and rejects, and how long it takes.

        Parameters
        ----------
        theta
            The true value of the unknown; an array of such values; or a belief to average over.
        method
            ``"exact"`` is a recursion, for discrete observations. ``"simulate"`` takes `rng`
            and `simulations`. ``"auto"`` is exact wherever that is within its limits.
        simulations
            By default 10,000 runs, or 1,000 if the claim is about a function of the unknown.
        **covariates
            Each is the same for all observations, or has `max_n` rows.
        """
        if not isinstance(method, str) or method not in METHODS:
            raise InvalidDataError(f"`method` is {method!r}, but must be one of {METHODS}")
        experiment, rng = self._experiment(prior, covariates), tools.generator(rng)
        prior, is_sampled = experiment.prior, bool(unknowns.function_of(prior, self.on))
        if is_sampled and method == "exact":
            raise UnsupportedError('the claim is about a function: use method="simulate"')
        runs = 1000 if is_sampled else 10_000
        runs = runs if simulations is None else whole_number("simulations", simulations, least=2)
        policy = partial(self._actions, experiment, rng)

        def at(truth: Any) -> OperatingCharacteristics:
            def measure(layers: decisions.Layers, runs: int) -> OperatingCharacteristics:
                layers, holds = tracked(layers, progress, "looks"), self._holds(prior, truth, rng)
                ends, wrong = decisions.tally(layers, experiment.max_n, holds)
                return OperatingCharacteristics.of(np.pad(ends, [(0, 0), (1, 0)]), wrong, runs)

            if method != "simulate" and not is_sampled:
                try:
                    return measure(recurse(experiment, policy, truth, self.above is None), 0)
                except TooLargeError as error:
                    if method == "exact":
                        raise TooLargeError(f'{error}: use method="simulate"') from None
            limit = MAX_SAMPLED_LOOKS if is_sampled else MAX_LOOKS
            if runs * max(experiment.max_n, 20) > limit:
                raise TooLargeError(f"`simulations` times `max_n` must be at most {limit:,}")
            is_belief = isinstance(truth, ConjugatePair)
            thetas = truth.parameter.draw((runs,), rng) if is_belief else truth
            arm = Runs(experiment, thetas, experiment.start(runs), own_thetas=is_belief)
            looks = np.arange(1, experiment.max_n + 1)[:, None]
            return measure(simulate([arm], np.full(runs, 1 / runs), looks, policy, rng), runs)

        if isinstance(theta, ConjugatePair):
            tools.require_single("theta", theta)
            theta.require_proper()
            if difference := prior.signature.difference(theta.signature):
                raise InvalidDataError(f"`theta` must share the likelihood: it is for {difference}")
            return at(theta)
        theta = experiment.read_theta("theta", theta, many=True)
        if isinstance(theta, list):
            return OperatingCharacteristics.stack(list(map(at, theta)), theta)
        return at(theta)

    @quiet
    def boundary(self, prior: ConjugatePair, **covariates: Any) -> Boundary:
        """The totals of n counts at which the rule accepts, rejects and goes on."""
        experiment = self._experiment(prior, covariates)
        if self.on is not None or unknowns.function_of(prior, None):
            raise UnsupportedError("a boundary needs a claim about a scalar unknown itself")
        totals = Totals.of(experiment, experiment.read_theta("the threshold", self.threshold))
        if totals is None:
            raise UnsupportedError(
                "a boundary needs observations that are single counts, whose number and total "
                "always give a proper posterior"
            )
        ranges = np.full((3, experiment.max_n + 1, 2), np.nan)
        ranges[decisions.CONTINUE, 0] = 0
        regions = totals.regions(partial(self._actions, experiment, None), self.above is None)
        for n, (actions, edges) in enumerate(regions, start=1):
            spans = np.column_stack([edges[:-1], edges[1:] - 1])
            ranges[actions, n] = np.where((edges[:-1] < edges[1:])[:, None], spans, np.nan)
        return Boundary.of(ranges)

    def _experiment(self, prior: ConjugatePair, covariates: dict[str, Any]) -> Experiment:
        if self.max_n is None:
            raise InvalidDataError("`max_n` is None, but must be set to work out what a rule does")
        require_few_moves(0, self.max_n)
        experiment = Experiment(prior, self.max_n, covariates)
        # Report a wrong `on` before a wrong theta.
        self._claims(experiment.prior[None], 1, tools.generator(0))
        return experiment

    def _holds(self, prior: ConjugatePair, theta: Any, rng: Any) -> Callable[[Pool], Any]:
        """The probability that the claim is true, as a function of the states of some runs."""
        if isinstance(theta, ConjugatePair):
            return lambda it: np.exp(self._claims(theta.absorb(**it.value), size(it), rng)[0])
        value = unknowns.component(prior, theta, self.on, self.vectorized)
        gap = decisions.excess(prior, self.on, value, self.threshold)
        return lambda _: gap < 0 if self.above is None else gap > 0

    def _actions(self, experiment: Experiment, rng: Any, states: Pool) -> Array:
        kinds: Any = slice(None)
        if unknowns.function_of(experiment.prior, self.on):  # simulate each posterior only once
            firsts, kinds = distinct(states)
            states = states[firsts]
        log_claims = self._claims(experiment.beliefs(states), size(states), rng)[0]
        return decisions.decide(log_claims[kinds], self.confidence)

    def _claims(self, beliefs: ConjugatePair, count: int, rng: Any) -> Array:
        """For a flat batch: log P(claim), nan while improper, and the standard error of P."""
        proper, found = tools.proper_members(beliefs, count), np.repeat([[np.nan], [0.0]], count, 1)
        if not proper.any():
            return found
        beliefs = beliefs if proper.all() else beliefs[proper]
        if not unknowns.function_of(beliefs, self.on):
            unknown = unknowns.marginal(beliefs, self.on).near(self.threshold)
            # A discrete unknown may equal the threshold, and is then neither below nor above it.
            is_strict = unknown.discrete and self.above is None
            edge = np.nextafter(self.threshold, -np.inf) if is_strict else self.threshold
            found[0, proper] = unknown.log_tail(edge, self.above is not None)
            return found
        draws, shares = decisions.draws_for(self.confidence), []
        step = 2**20 // draws
        for block in (beliefs[start : start + step] for start in range(0, len(beliefs), step)):
            values = unknowns.draws_of(block, self.on, (draws, len(block)), rng, self.vectorized)
            holds = values < self.threshold if self.above is None else values > self.threshold
            shares.extend(holds.mean(axis=0))
        found[:, proper] = np.log(shares), share_error(np.array(shares), draws)
        return found

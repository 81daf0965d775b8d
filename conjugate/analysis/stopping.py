"""Stop as soon as the posterior is sure enough, and know beforehand what that costs."""

import math
from typing import Any

import attrs
import numpy as np

from conjugate import batches, forgetting
from conjugate.analysis import operating, unknowns
from conjugate.analysis.decisions import (
    ACCEPT,
    CONTINUE,
    DECISIONS,
    REJECT,
    Boundary,
    OperatingCharacteristics,
    Outcome,
    arriving_rows,
    running_totals,
)
from conjugate.analysis.experiment import MAX_STEPS, Experiment, proper_members
from conjugate.domains import Interval, read_number, real
from conjugate.errors import InvalidDataError, KeywordError, TooLargeError, UnsupportedError
from conjugate.numeric import Array, Seed, generator, require_room, whole_number
from conjugate.pair import ConjugatePair

CONFIDENCE = Interval(0.5, 1.0, open=True)
METHODS = ("auto", "exact", "simulate")


def verdicts(log_probability: Array, confidence: float) -> Array:
    """The action for each log P(claim). A probability that is short only by rounding is enough."""
    accept = log_probability >= math.log(confidence) * (1 + 1e-13)
    reject = log_probability <= math.log1p(-confidence) * (1 - 1e-13)
    return np.where(accept, ACCEPT, np.where(reject, REJECT, CONTINUE))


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
    on
        For a joint unknown, the marginal that the claim is about.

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

    def __attrs_post_init__(self) -> None:
        if (self.below is None) == (self.above is None):
            raise KeywordError(
                f"below is {self.below} and above is {self.above}, but exactly one must be given"
            )
        if callable(self.on):
            raise UnsupportedError("on is a function, but a stopping rule needs a marginal's name")
        side = "below" if self.above is None else "above"
        checked = {
            side: read_number(side, getattr(self, side), real),
            "confidence": read_number("confidence", self.confidence, CONFIDENCE),
            "max_n": None if self.max_n is None else whole_number("max_n", self.max_n, least=1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def threshold(self) -> float:
        """The number in the claim."""
        return float(self.below if self.above is None else self.above)  # type: ignore[arg-type]

    def run(
        self,
        prior: ConjugatePair,
        data: Any,
        *,
        weights: Any = None,
        missing: str = "raise",
        **covariates: Any,
    ) -> Outcome:
        """Follow the rule through the rows in order, and read no further than it needs to.

        A row is one look, whatever its weight. ``data`` may be an endless generator.
        """
        unknowns.require_single("prior", prior)
        path, blocks, n, action = [prior[None]], [], 0, CONTINUE
        scores = [self._log_claim(path[0], 1)]
        memory = forgetting.blank_memory(prior, None, None)
        arriving = arriving_rows(prior, data, weights, missing, covariates)
        for rows, beliefs, _ in forgetting.follow(prior, memory, arriving):
            log_claim = self._log_claim(beliefs, len(rows))[: self.max_n and self.max_n - n]
            actions = verdicts(log_claim, self.confidence)
            used = int(actions.astype(bool).argmax()) + 1 if actions.any() else len(actions)
            path.append(beliefs[:used])
            blocks.append(rows[:used])
            scores.append(log_claim[:used])
            n, action = n + used, actions[used - 1]
            if action != CONTINUE or n == self.max_n:
                break
            require_room("the path of the run", n, 4 + batches.cells(prior))
        walked, totals = batches.concatenate(path), running_totals(blocks)
        claim = f"P({'theta' if self.on is None else self.on} {'<>'[self.below is None]} "
        claim += f"{self.threshold:g})"
        return Outcome(DECISIONS[action], n, walked, totals, np.exp(np.concatenate(scores)), claim)

    def operating_characteristics(
        self,
        prior: ConjugatePair,
        theta: Any,
        rng: Seed = None,
        *,
        method: str = "auto",
        simulations: int = 10_000,
        progress: bool = False,
        **covariates: Any,
    ) -> OperatingCharacteristics:
        """How often the rule accepts and rejects, and how long it takes, if ``theta`` is true.

        Parameters
        ----------
        method
            ``"exact"`` is a recursion, for discrete observations. ``"simulate"`` takes ``rng``
            and ``simulations``. ``"auto"`` is exact wherever that is within its limits.
        **covariates
            Each is the same for all observations, or has ``max_n`` rows.
        """
        if not isinstance(method, str) or method not in METHODS:
            raise InvalidDataError(f"method is {method!r}, but must be one of {METHODS}")
        experiment, random = self._experiment(prior, covariates), generator(rng)
        runs = whole_number("simulations", simulations, least=2)
        theta, ends = experiment.read_theta("theta", theta), None
        if method == "exact" or (method == "auto" and experiment.likelihood(theta).discrete):
            try:
                ends, runs = operating.exact_ends(experiment, self._actions, theta, progress), 0
            except TooLargeError:
                if method == "exact":
                    raise
        if ends is None:
            ends = operating.simulated_ends(
                experiment, self._actions, theta, runs, random, progress
            )
        truth = unknowns.component(prior, theta, self.on)
        holds = truth < self.threshold if self.above is None else truth > self.threshold
        return OperatingCharacteristics.of(ends, holds, runs)

    def boundary(self, prior: ConjugatePair, **covariates: Any) -> Boundary:
        """The totals of n counts at which the rule accepts, rejects and goes on."""
        experiment = self._experiment(prior, covariates)
        if self.on is not None:
            raise UnsupportedError(f"on is {self.on!r}, but a boundary needs a scalar unknown")
        theta = experiment.read_theta("the threshold", self.threshold)
        return Boundary.of(operating.boundary_layers(experiment, self._actions, theta))

    def _experiment(self, prior: ConjugatePair, covariates: dict[str, Any]) -> Experiment:
        if self.max_n is None:
            raise InvalidDataError("max_n is None, but must be set to work out what a rule will do")
        if self.max_n > MAX_STEPS:
            raise TooLargeError(
                f"max_n is {self.max_n:,}, but must be at most {MAX_STEPS:,} to work out what a "
                "rule will do. Look less often, with more trials or exposure in each observation"
            )
        experiment = Experiment(prior, self.max_n, covariates)
        self._log_claim(prior[None], 1)  # a wrong `on` is better reported than a wrong theta
        return experiment

    def _actions(self, beliefs: ConjugatePair, count: int) -> Array:
        return verdicts(self._log_claim(beliefs, count), self.confidence)

    def _log_claim(self, beliefs: ConjugatePair, count: int) -> Array:
        """log P(claim) for each of a flat batch: nan for an improper one."""
        proper, log_claim = proper_members(beliefs, count), np.full(count, np.nan)
        if proper.any():
            chosen = beliefs if proper.all() else beliefs[proper]
            unknown = unknowns.marginal(chosen, self.on)
            log_claim[proper] = unknown.log_tail(self.threshold, self.above is not None)
        return log_claim

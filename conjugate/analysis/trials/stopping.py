"""Stop as soon as the posterior is sure enough, and know beforehand what that costs."""

from functools import partial
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, tools
from conjugate.analysis import unknowns
from conjugate.analysis.arms import sampled
from conjugate.analysis.trials import operating
from conjugate.analysis.trials.arriving import arriving_rows
from conjugate.analysis.trials.decisions import (
    CONFIDENCE,
    CONTINUE,
    DECISIONS,
    Boundary,
    OperatingCharacteristics,
    Outcome,
    verdicts,
)
from conjugate.analysis.trials.experiment import MAX_STEPS, Experiment
from conjugate.analysis.trials.totals import Totals
from conjugate.domains import read_number, real
from conjugate.errors import InvalidDataError, KeywordError, TooLargeError, UnsupportedError
from conjugate.streams import forgetting
from conjugate.tools import (
    Array,
    Rows,
    Seed,
    Shape,
    generator,
    proper_members,
    quiet,
    require_room,
    require_single,
    whole_number,
)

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
    on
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

    def __attrs_post_init__(self) -> None:
        if (self.below is None) == (self.above is None):
            raise KeywordError(
                f"below is {self.below} and above is {self.above}, but exactly one must be given"
            )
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
        rng: Seed = None,
        **covariates: Any,
    ) -> Outcome:
        """Follow the rule through the rows in order, until it decides.

        A row is one look, whatever its weight. ``data`` may be an endless generator.
        ``rng`` is the seed, if there is a function to simulate.
        """
        require_single("prior", prior)
        path, blocks, n, action = [prior[None]], [], 0, CONTINUE
        claims = partial(self._claims, rng=generator(rng), draws=1024)
        scores = [claims(path[0], 1)]
        clock, memory = forgetting.start(prior, None, None, None)
        arriving = arriving_rows(prior, data, weights, missing, covariates)
        for block, times, _ in clock.follow(
            (it if it.shape else it[None] for it in arriving), None
        ):
            rows, new = block, tools.row_statistics(prior, block)
            totals = memory.totals(new.expanded(rows.shape), times)
            beliefs, memory = (
                tools.absorb(prior, totals[1:].value, rows.shape),
                memory.merged(new, times),
            )
            found = claims(beliefs, len(rows))[:, : self.max_n and self.max_n - n]
            actions = verdicts(found[0], self.confidence)
            used = int(actions.astype(bool).argmax()) + 1 if actions.any() else len(actions)
            path.append(beliefs[:used])
            blocks.append(rows[:used])
            scores.append(found[:, :used])
            n, action = n + used, actions[used - 1]
            if action != CONTINUE or n == self.max_n:
                break
            require_room("the path of the run", n, 4 + tools.cells(prior))
        walked, totals = tools.concatenate(path), _running_totals(blocks)
        log_claim, errors = np.concatenate(scores, axis=1)
        subject = "theta" if self.on is None else self.on
        subject = "f(theta)" if unknowns.function_of(prior, self.on) else subject
        claim = f"P({subject} {'<>'[self.below is None]} {self.threshold:g})"
        return Outcome(DECISIONS[action], n, walked, totals, np.exp(log_claim), claim, errors)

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
        """How often the rule accepts and rejects, and how long it takes, if ``theta`` is true.

        Parameters
        ----------
        method
            ``"exact"`` is a recursion, for discrete observations. ``"simulate"`` takes ``rng``
            and ``simulations``. ``"auto"`` is exact wherever that is within its limits.
        simulations
            By default 10,000 runs, or 1,000 if the claim is about a function of the unknown.
        **covariates
            Each is the same for all observations, or has ``max_n`` rows.
        """
        if not isinstance(method, str) or method not in METHODS:
            raise InvalidDataError(f"method is {method!r}, but must be one of {METHODS}")
        experiment, random = self._experiment(prior, covariates), generator(rng)
        is_sampled = bool(unknowns.function_of(prior, self.on))
        runs = 1000 if is_sampled else 10_000
        runs = runs if simulations is None else whole_number("simulations", simulations, least=2)
        theta, policy = experiment.read_theta("theta", theta), partial(self._actions, rng=random)
        holds = self._holds(prior, theta)
        if method == "exact" and is_sampled:
            raise UnsupportedError('the claim is about a function: use method="simulate"')
        can_be_exact = experiment.likelihood(theta).discrete and not is_sampled
        if method == "exact" or (method == "auto" and can_be_exact):
            try:
                ends = operating.exact_ends(experiment, policy, theta, progress)
                return OperatingCharacteristics.of(ends, holds)
            except TooLargeError as error:
                if method == "exact":
                    raise TooLargeError(f'{error}. Or use method="simulate"') from None
        limit = MAX_SAMPLED_LOOKS if is_sampled else MAX_LOOKS
        if runs * max(experiment.max_n, 20) > limit:
            raise TooLargeError(
                f"simulations is {runs:,} and max_n is {self.max_n:,}, but their product must be "
                f"at most {limit:,}"
            )
        ends = operating.simulated_ends(experiment, policy, theta, runs, random, progress)
        return OperatingCharacteristics.of(ends, holds, runs)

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
        return totals.boundary(partial(self._actions, rng=generator(None)))

    def _experiment(self, prior: ConjugatePair, covariates: dict[str, Any]) -> Experiment:
        if self.max_n is None:
            raise InvalidDataError("max_n is None, but must be set to work out what a rule will do")
        if self.max_n > MAX_STEPS:
            raise TooLargeError(
                f"max_n is {self.max_n:,}, but must be at most {MAX_STEPS:,} to work out what a "
                "rule will do. Look less often, with more trials or exposure in each observation"
            )
        experiment = Experiment(prior, self.max_n, covariates)
        self._claims(prior[None], 1, generator(0))  # a wrong `on` is reported before a wrong theta
        return experiment

    def _holds(self, prior: ConjugatePair, theta: Any) -> bool:
        """Whether the claim is true of this value of the unknown."""
        truth = unknowns.component(prior, theta, self.on)
        if self.on is None and prior.is_proper and unknowns.is_angle(prior.parameter):
            truth = unknowns.nearest_turn(truth, self.threshold)
        return truth < self.threshold if self.above is None else truth > self.threshold

    def _actions(self, beliefs: ConjugatePair, count: int, rng: np.random.Generator) -> Array:
        return verdicts(self._claims(beliefs, count, rng)[0], self.confidence)

    @quiet
    def _claims(
        self, beliefs: ConjugatePair, count: int, rng: np.random.Generator, draws: int = 64
    ) -> Array:
        """For a flat batch: log P(claim), nan while improper, and the standard error of P."""
        proper, found = proper_members(beliefs, count), np.zeros((2, count))
        found[0] = np.nan
        if not proper.any():
            return found
        chosen = beliefs if proper.all() else beliefs[proper]
        if function := unknowns.function_of(chosen[0], self.on):

            def holds(members: Array, shape: Shape) -> Array:
                values = sampled.draws_of(chosen[members], function, shape, rng)
                return values < self.threshold if self.above is None else values > self.threshold

            shares, found[1, proper] = sampled.sampled_probabilities(
                holds, len(chosen), self.confidence, draws
            )
            found[0, proper] = np.log(shares)
        else:
            unknown = unknowns.turned(unknowns.marginal(chosen, self.on), self.threshold)
            found[0, proper] = unknown.log_tail(self.threshold, self.above is not None)
        return found


def _running_totals(blocks: list[Rows]) -> Array:
    """0, and then the weighted sum of the observations after each row."""
    terms = [rows.x if rows.weights is None else (rows.x.T * rows.weights).T for rows in blocks]
    if not terms:
        return np.zeros(1)
    with np.errstate(all="ignore"):
        return np.cumsum(np.concatenate([0 * terms[0][:1], *terms]), axis=0)

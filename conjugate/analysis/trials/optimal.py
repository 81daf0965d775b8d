"""The best plan for deciding when to stop, by backward induction."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.extras import tracked
from conjugate.analysis.functions import Map, evaluate
from conjugate.analysis.result import Result, Table
from conjugate.analysis.trials.arriving import arriving_rows
from conjugate.analysis.trials.decisions import (
    ACCEPT,
    CONTINUE,
    DECISIONS,
    REJECT,
    Boundary,
    OperatingCharacteristics,
    Outcome,
)
from conjugate.analysis.trials.experiment import (
    MAX_OUTCOMES,
    Experiment,
    outcomes,
    require_tractable,
    size,
)
from conjugate.analysis.trials.payoffs import expected_payoffs
from conjugate.domains import non_negative, read_number
from conjugate.errors import InvalidDataError, TooLargeError, UnsupportedError
from conjugate.probability import Continuous, Univariate
from conjugate.tools import Array, Rows, log_scores, whole_number


@attrs.frozen(eq=False)
class _Layer:
    """The states after n observations."""

    actions: Array
    payoffs: Array  # of accepting now
    children: Array  # the state in the next layer, by state and outcome


@attrs.frozen(repr=False)
class Plan(Result):
    """What `optimal_stopping` finds.

    Attributes
    ----------
    value
        The expected payoff of following the plan, less the cost of its observations.
    value_without_data
        The same for deciding at once.
    boundary
        What the plan does, by the number of observations and their running total.
    prior, cost, max_n
        As given.
    """

    value: float
    value_without_data: float
    boundary: Boundary
    prior: ConjugatePair
    cost: float
    max_n: int
    _experiment: Experiment = attrs.field(eq=False)
    _outcomes: Array = attrs.field(eq=False)
    _layers: list[_Layer] = attrs.field(eq=False)
    _payoff: Map = attrs.field(eq=False)

    def run(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> Outcome:
        """Follow the plan through the rows in order. It may decide before the first.

        Covariates must be those that it was made for, and a weight is a number of repeats.
        """
        planned, used, state = self._experiment.covariates(0), list[float](), 0
        scores = [self._layers[0].payoffs[0]]
        blocks = arriving_rows(self.prior, data, weights, missing, planned | covariates)
        arriving = (x for rows in blocks for x in self._observations(rows, planned))
        while (layer := self._layers[len(used)]).actions[state] == CONTINUE:
            if (x := next(arriving, None)) is None:
                break
            state = layer.children[state, int(x - self._outcomes[0])]
            used.append(x)
            scores.append(self._layers[len(used)].payoffs[state])
        labels = self.prior.known.get("labels")
        observed = used if labels is None else [labels[int(index)] for index in used]
        path, totals = self.prior.trajectory(observed, **planned), np.cumsum([0.0, *used])
        decision, name = DECISIONS[layer.actions[state]], "expected payoff of accepting"
        return Outcome(
            decision, len(used), path, totals, np.array(scores), name, np.zeros(len(scores))
        )

    def _observations(self, rows: Rows, planned: Mapping[str, Any]) -> Array:
        for name, given in rows.covariates.items():
            if (differs := np.ravel(given != planned[name])).any():
                raise InvalidDataError(
                    f"{name} is {np.ravel(given)[differs][0]:g}, but the plan was made for "
                    f"{planned[name]:g}: give the covariates to optimal_stopping"
                )
        repeats = np.broadcast_to(1.0 if rows.weights is None else rows.weights, rows.shape)
        if (broken := repeats % 1 != 0).any():
            raise InvalidDataError(
                f"weights holds {repeats[broken][0]:g}, but a plan needs whole numbers of repeats"
            )
        ends = np.minimum(np.cumsum(np.minimum(repeats, self.max_n)), self.max_n)
        return np.repeat(rows.x, np.diff(ends, prepend=0).astype(int))

    def operating_characteristics(self, theta: float) -> OperatingCharacteristics:
        """How often the plan accepts and rejects, and how long it takes, if ``theta`` is true."""
        theta = self._experiment.read_theta("theta", theta)
        shares = np.exp(self._experiment.likelihood(theta).log_density(self._outcomes))
        mass: Array = np.ones(1)
        ends = np.zeros((3, self.max_n + 1))
        for n, layer in enumerate(self._layers):
            ends[1:, n] = np.bincount(layer.actions, mass, minlength=3)[1:]
            if n < self.max_n:
                moving = np.outer(mass * (layer.actions == CONTINUE), shares)
                mass = np.bincount(layer.children.ravel(), moving.ravel())
        pays = evaluate("payoff", self._payoff, np.array([theta]), 1)[0] > 0
        return OperatingCharacteristics.of(ends, pays)

    def table(self) -> Table:
        boundary = self.boundary.table()
        title = (
            f"Optimal plan: worth {self.value:.6g}, against {self.value_without_data:.6g} for "
            f"deciding at once. {boundary.title}"
        )
        return attrs.evolve(boundary, title=title)


def optimal_stopping(
    prior: ConjugatePair,
    payoff: Map,
    cost: float,
    max_n: int,
    *,
    progress: bool = False,
    **covariates: Any,
) -> Plan:
    """The plan of greatest expected profit: accept, reject, or pay for one more observation.

    V(belief) = max(0, E payoff(theta), E V(next belief) - cost), with no last term at ``max_n``.

    Parameters
    ----------
    prior
        A belief about a scalar unknown, whose observations have finitely many values.
    payoff
        What accepting earns, as a function of theta. Rejecting earns 0.
    cost
        The price of each observation.
    max_n
        The most observations to take.
    **covariates
        One number each, for every observation.

    Examples
    --------
    >>> from conjugate_families import BetaBernoulli
    >>> prior = BetaBernoulli(alpha=5, beta=5)
    >>> plan = optimal_stopping(prior, lambda theta: 1e6 * (0.3 - theta), cost=20, max_n=200)
    >>> round(plan.value, 4)
    4520.2245
    """
    cost, max_n = read_number("cost", cost, non_negative), whole_number("max_n", max_n)
    if not callable(payoff):
        raise InvalidDataError(f"payoff is {payoff!r:.80}, but must be a function of theta")
    experiment = Experiment(prior, max_n, covariates)
    x = _possible_values(experiment)
    states, totals, children, visited = [experiment.start()], [np.zeros(1)], [], [1]
    for step in range(max_n):
        require_tractable(visited, len(x), max_n)
        following, moves = experiment.advance(states[-1], x, step)
        states.append(following)
        totals.append(np.empty(size(following)))
        totals[-1][moves] = totals[-2][:, None] + x
        children.append(moves.astype(np.int32))
        visited.append(visited[-1] + size(following))

    # Only the last layer needs integrals: today's expected payoff is the average of tomorrow's.
    payoffs = expected_payoffs(experiment, states.pop(), payoff)
    values, rows = np.maximum(payoffs, 0.0), experiment.rows(x, 0)
    layers = [_layer(payoffs, False, np.zeros((0, 0), int))]
    for _ in tracked(range(max_n), progress, "observations"):
        moves = children.pop()
        shares = np.exp(log_scores(experiment.beliefs(states.pop()[:, None]), rows))
        shares /= shares.sum(axis=1, keepdims=True)
        scale = np.einsum("sx,sx->s", shares, np.abs(payoffs[moves]))
        payoffs = np.einsum("sx,sx->s", shares, payoffs[moves])
        onward = np.einsum("sx,sx->s", shares, values[moves]) - cost
        goes_on = onward - np.maximum(payoffs, 0.0) > 1e-13 * scale  # a tie stops
        values = np.where(goes_on, onward, np.maximum(payoffs, 0.0))
        layers.append(_layer(payoffs, goes_on, moves))
    layers.reverse()
    boundary = _boundary(totals, layers)
    worth = float(values[0]), max(float(payoffs[0]), 0.0)
    return Plan(*worth, boundary, prior, cost, max_n, experiment, x, layers, payoff)


def _layer(payoffs: Array, goes_on: Any, children: Array) -> _Layer:
    actions = np.where(goes_on, CONTINUE, np.where(payoffs > 0, ACCEPT, REJECT))
    return _Layer(actions.astype(np.int8), payoffs, children)


def _boundary(totals: list[Array], layers: list[_Layer]) -> Boundary:
    ranges = np.full((3, len(layers), 2), np.nan)
    for n, layer in enumerate(layers):
        for action in CONTINUE, ACCEPT, REJECT:
            if len(chosen := totals[n][layer.actions == action]):
                ranges[action, n] = chosen.min(), chosen.max()
    return Boundary.of(ranges)


def _possible_values(experiment: Experiment) -> Array:
    unknown, family = experiment.prior.parameter, experiment.prior.schema.name
    if not isinstance(unknown, Continuous):
        raise UnsupportedError(f"optimal_stopping needs a scalar unknown, which {family} has not")
    if experiment.varies:
        raise InvalidDataError("each covariate of a plan must be one number, for every observation")
    law = experiment.likelihood(unknown.centre())
    if not (law.discrete and isinstance(law, Univariate) and np.isfinite(law.support()).all()):
        raise UnsupportedError(
            f"optimal_stopping needs observations with finite support, but those of {family} "
            "have infinitely many values. A StoppingRule works for any family"
        )
    if (x := outcomes(law, whole=True)) is None:
        raise TooLargeError(f"an observation has more than {MAX_OUTCOMES:,} possible values")
    return x

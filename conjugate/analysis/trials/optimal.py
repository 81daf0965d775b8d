"""The best plan for deciding when to stop, by backward induction."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np
from scipy.special import softmax

from conjugate import ConjugatePair, tools
from conjugate.analysis.extras import tracked
from conjugate.analysis.result import Result, Table
from conjugate.analysis.trials import decisions
from conjugate.analysis.trials.decisions import ACCEPT, CONTINUE, REJECT, OperatingCharacteristics
from conjugate.analysis.trials.experiment import Experiment, require_few_moves, size
from conjugate.analysis.trials.reading import read_in_order
from conjugate.analysis.unknowns import marginal
from conjugate.domains import non_negative, read_number
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.probability import Univariate
from conjugate.tools import Array, Rows, quiet

BLOCK = 256  # posteriors whose expected payoffs are integrated together


@attrs.frozen(eq=False)
class Layer:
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
    boundary: decisions.Boundary
    prior: ConjugatePair
    cost: float
    max_n: int
    _experiment: Experiment = attrs.field(eq=False)
    _outcomes: Array = attrs.field(eq=False)
    _layers: list[Layer] = attrs.field(eq=False)
    _payoff: Callable[[Array], Array] = attrs.field(eq=False)

    def run(
        self, data: Any, *, weights: Any = None, missing: str = "raise", **covariates: Any
    ) -> decisions.Outcome:
        """Follow the plan through the rows in order. It may decide before the first.

        Covariates must be those that it was made for, and a weight is a number of repeats.
        """
        planned, layers = self._experiment.covariates(0), self._layers
        blocks = read_in_order(self.prior, data, weights, missing, planned | covariates)
        states, read, observed = [0], [], list[float]()

        def arriving() -> Iterator[float]:
            for rows in blocks:
                read.append(self._repeated(rows))
                yield from read[-1].x

        values, layer = arriving(), layers[0]
        while layer.actions[states[-1]] == CONTINUE and (x := next(values, None)) is not None:
            states.append(layer.children[states[-1], int(x - self._outcomes[0])])
            observed.append(x)
            layer = layers[len(observed)]
        labels = self.prior.known.get("labels")
        given = observed if labels is None else [labels[int(x)] for x in observed]
        path, action = self.prior.trajectory(given, **planned), layer.actions[states[-1]]
        scores = np.array([layers[n].payoffs[state] for n, state in enumerate(states)])
        name = "expected payoff of accepting"
        return decisions.Outcome.of(action, read, path, name, np.array([scores, 0 * scores]))

    def _repeated(self, rows: Rows) -> Rows:
        """Each row as often as its weight says, up to `max_n` rows in all."""
        for name, planned in self._experiment.covariates(0).items():
            if len(others := np.setdiff1d(rows.covariates[name], planned)):
                raise InvalidDataError(
                    f"`{name}` is {others[0]:g}, but the plan was made for {planned}: give the "
                    "covariates to `optimal_stopping`"
                )
        repeats = np.broadcast_to(1.0 if rows.weights is None else rows.weights, rows.shape)
        if len(broken := repeats[repeats % 1 != 0]):
            raise InvalidDataError(f"`weights` holds {broken[0]:g}, but a plan needs whole numbers")
        ends = np.cumsum(repeats)
        chosen = ends.searchsorted(np.arange(min(ends[-1], self.max_n)), side="right")
        return attrs.evolve(rows[chosen], weights=None)

    @quiet
    def operating_characteristics(self, theta: Any) -> OperatingCharacteristics:
        """How often the plan accepts and rejects, and how long it takes, at each true `theta`."""
        theta = self._experiment.read_theta("theta", theta, many=True)
        if isinstance(theta, list):
            results = [self.operating_characteristics(it) for it in theta]
            return OperatingCharacteristics.stack(results, theta)
        shares = np.exp(self._experiment.likelihood(theta).log_density(self._outcomes))
        pays = self._payoff(np.array([theta]))[0] > 0
        found = decisions.tally(self._reached(shares), self.max_n + 1, lambda _: pays)
        return OperatingCharacteristics.of(*found)

    def _reached(self, shares: Array) -> decisions.Layers:
        mass: Array = np.ones(1)
        for layer in self._layers:
            yield None, layer.actions, mass
            if layer.children.size:
                moving = np.outer(mass * (layer.actions == CONTINUE), shares)
                mass = np.bincount(layer.children.ravel(), moving.ravel())

    def columns(self) -> dict[str, Any]:
        return self.boundary.columns()

    def table(self) -> Table:
        boundary = self.boundary.table()
        title = f"Optimal plan: worth {self.value:.6g}, against {self.value_without_data:.6g}"
        return attrs.evolve(boundary, title=f"{title} for deciding at once. {boundary.title}")


@quiet
def optimal_stopping(
    prior: ConjugatePair,
    payoff: Callable[[Any], Any],
    cost: float,
    max_n: int,
    *,
    breakpoints: Any = (),
    vectorized: bool = False,
    progress: bool = False,
    **covariates: Any,
) -> Plan:
    """The plan of greatest expected profit: accept, reject, or pay for one more observation.

    V(belief) = max(0, E payoff(theta), E V(next belief) - cost), with no last term at `max_n`.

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
    breakpoints, vectorized
        As in ``expect``: where the payoff jumps, and whether it takes an array of thetas.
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
    cost, max_n = read_number("cost", cost, non_negative), tools.whole_number("max_n", max_n)
    experiment = Experiment(prior, max_n, covariates)
    x = _possible_values(experiment)
    evaluate = partial(tools.evaluate, payoff, vectorized=vectorized, name="payoff")
    evaluate(marginal(prior, None).ppf(np.linspace(0.01, 0.99, 9)))  # a faulty payoff shows at once
    states, totals, children, moves = [experiment.start()], [np.zeros(1)], [], 0
    for step in range(max_n):
        moves += size(states[-1]) * len(x)
        require_few_moves(moves, max_n)
        following, leads_to = experiment.branch(states[-1], x, step)
        states.append(following)
        totals.append(np.empty(size(following)))
        totals[-1][leads_to] = totals[-2][:, None] + x
        children.append(leads_to.astype(np.int32))

    # Only the last layer needs integrals: today's expected payoff is the average of tomorrow's.
    last = experiment.beliefs(states.pop())
    options = {"breakpoints": breakpoints, "vectorized": vectorized}
    blocks = (last[start : start + BLOCK] for start in range(0, len(last), BLOCK))
    payoffs = np.hstack([block.parameter.expect(payoff, **options) for block in blocks])
    if not np.isfinite(payoffs).all():
        raise InvalidDataError("`payoff` has no finite expected value, so no plan is best")
    values, layers = np.maximum(payoffs, 0.0), [_layer(payoffs, False, np.zeros((0, 0), int))]
    for _ in tracked(range(max_n), progress, "observations"):
        beliefs, leads_to = experiment.beliefs(states.pop()[:, None]), children.pop()
        shares = softmax(tools.log_scores(beliefs, experiment.rows(x, 0)), axis=1)
        rounding = 1e-13 * np.vecdot(shares, np.abs(payoffs[leads_to]))
        payoffs = np.vecdot(shares, payoffs[leads_to])
        now, later = np.maximum(payoffs, 0.0), np.vecdot(shares, values[leads_to]) - cost
        goes_on = later - now > rounding  # a tie stops
        values = np.where(goes_on, later, now)
        layers.append(_layer(payoffs, goes_on, leads_to))
    layers.reverse()
    worth = float(values[0]), max(float(payoffs[0]), 0.0)
    boundary = _boundary(totals, layers)
    return Plan(*worth, boundary, prior, cost, max_n, experiment, x, layers, evaluate)


def _layer(payoffs: Array, goes_on: Any, children: Array) -> Layer:
    actions = np.where(goes_on, CONTINUE, np.where(payoffs > 0, ACCEPT, REJECT))
    return Layer(actions.astype(np.int8), payoffs, children)


def _boundary(totals: list[Array], layers: list[Layer]) -> decisions.Boundary:
    ranges = np.full((3, len(layers), 2), np.nan)
    for n, layer in enumerate(layers):
        for action in CONTINUE, ACCEPT, REJECT:
            if len(chosen := totals[n][layer.actions == action]):
                ranges[action, n] = chosen.min(), chosen.max()
    return decisions.Boundary.of(ranges)


def _possible_values(experiment: Experiment) -> Array:
    unknown, family = experiment.prior.parameter, type(experiment.prior).__name__
    if not isinstance(unknown, Univariate):
        raise UnsupportedError(f"`optimal_stopping` needs a scalar unknown, unlike {family}'s")
    if experiment.varies:
        raise InvalidDataError("each covariate of a plan must be one number, for every observation")
    observation = experiment.likelihood(unknown.centre())
    is_count = observation.discrete and isinstance(observation, Univariate)
    if not (is_count and np.isfinite(observation.support()).all()):
        raise UnsupportedError(
            f"`optimal_stopping` needs observations with finite support, but those of {family} "
            "have infinitely many values. A `StoppingRule` works for any family"
        )
    low, high = observation.without_labels().support()
    # There is a state for each total of n observations, at least, so this refuses early.
    fewest_states = (high - low) * math.comb(experiment.max_n, 2) + 1
    require_few_moves(fewest_states * (high - low + 1), experiment.max_n)
    return np.arange(low, high + 1)

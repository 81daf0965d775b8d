"""How a stopping rule will behave: exactly, by a recursion, or by simulation.

Each function gives the probability of ending with each action (rows) at each n (columns).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate.analysis.extras import tracked
from conjugate.analysis.trials.decisions import CONTINUE
from conjugate.analysis.trials.experiment import (
    MAX_MOVES,
    MAX_OUTCOMES,
    Experiment,
    outcomes,
    require_tractable,
    size,
)
from conjugate.analysis.trials.totals import Policy, Totals
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.tools import Array

MAX_PRODUCTS = 50_000_000_000
"""The most multiplications in the convolutions of one recursion over totals."""

_FAINT = 1e-30  # a state this improbable is dropped


def exact_ends(experiment: Experiment, policy: Policy, theta: Any, progress: bool) -> Array:
    """By a recursion over totals if they are all that matters, and else over states of belief."""
    observations = _observations(experiment, theta, progress)
    if totals := Totals.of(experiment, theta):
        layers = _over_totals(totals, policy, observations)
    else:
        layers = _over_states(experiment, policy, observations)
    ends = np.zeros((3, experiment.max_n + 1))
    for n, masses in enumerate(layers, start=1):
        ends[1:, n], ends[CONTINUE, -1] = masses[1:], masses[CONTINUE]
        if not masses[CONTINUE]:
            break
    return ends


def _observations(
    experiment: Experiment, theta: Any, progress: bool
) -> Iterator[tuple[Array, ...]]:
    """The values of each observation in turn, and their probabilities."""
    for step in tracked(range(experiment.max_n), progress, "observations"):
        if step == 0 or experiment.varies:
            law = experiment.likelihood(theta, step)
            if not law.discrete:
                raise UnsupportedError('the observations are not discrete: use method="simulate"')
            if (x := outcomes(law)) is None:
                raise TooLargeError(f"an observation has over {MAX_OUTCOMES:,} likely values")
            observation = x, np.exp(law.log_density(x))
        yield observation


def _over_totals(
    totals: Totals, policy: Policy, observations: Iterator[tuple[Array, ...]]
) -> Iterator[Array]:
    """The probability of reaching each n and taking each action there."""
    mass: Array = np.ones(1)  # of the totals from `lowest` up
    lowest, products = 0.0, 0
    for (x, shares), (below, start, stop, above) in zip(
        observations, totals.cuts(policy), strict=True
    ):
        if (products := products + len(mass) * len(x)) > MAX_PRODUCTS:
            raise TooLargeError(f"the recursion takes over {MAX_PRODUCTS:,} multiplications")
        mass, lowest = np.convolve(mass, shares), lowest + x[0]
        total = lowest + np.arange(len(mass))
        actions = np.where(total < start, below, np.where(total < stop, CONTINUE, above))
        going = np.flatnonzero((actions == CONTINUE) & (mass > _FAINT))
        yield _by_action(actions, mass)
        mass, lowest = mass[going[0] : going[-1] + 1], total[going[0]]


def _over_states(
    experiment: Experiment, policy: Policy, observations: Iterator[tuple[Array, ...]]
) -> Iterator[Array]:
    """The same for any statistic. Histories that lead to equal posteriors are merged."""
    mass: Array = np.ones(1)
    states, visited = experiment.start(), [1]
    for step, (x, shares) in enumerate(observations):
        if len(x) * visited[-1] > MAX_MOVES / 20:  # until then, most runs may yet stop
            require_tractable(visited, len(x), experiment.max_n)
        states, children = experiment.advance(states, x, step)
        mass = np.bincount(children.ravel(), np.outer(mass, shares).ravel())
        actions = policy(experiment.beliefs(states), len(mass))
        yield _by_action(actions, mass)
        going = (actions == CONTINUE) & (mass > _FAINT)
        states, mass = states[going], mass[going]
        visited.append(visited[-1] + len(mass))


def _by_action(actions: Array, mass: Array) -> Array:
    return np.bincount(actions, mass * ((actions != CONTINUE) | (mass > _FAINT)), minlength=3)


def simulated_ends(
    experiment: Experiment,
    policy: Policy,
    theta: Any,
    runs: int,
    rng: np.random.Generator,
    progress: bool,
) -> Array:
    """By following many simulated runs at once."""
    ends, states = np.zeros((3, experiment.max_n + 1)), experiment.start(runs)
    for step in tracked(range(experiment.max_n), progress, "observations"):
        states = experiment.simulate(states, theta, range(step, step + 1), rng)
        actions = policy(experiment.beliefs(states), size(states))
        ends[1:, step + 1] = np.bincount(actions, minlength=3)[1:]
        states = states[actions == CONTINUE]
        if not size(states):
            break
    ends[CONTINUE, -1] = size(states)
    return ends / runs

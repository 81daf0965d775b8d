"""How a stopping rule will behave: exactly, by a recursion over states, or by simulation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from conjugate.analysis.decisions import ACCEPT, CONTINUE, REJECT
from conjugate.analysis.experiment import (
    MAX_MOVES,
    MAX_OUTCOMES,
    Experiment,
    outcomes,
    require_tractable,
    size,
)
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.extras import tracked
from conjugate.numeric import Array
from conjugate.pair import ConjugatePair
from conjugate.probability import Univariate

Policy = Callable[[ConjugatePair, int], Array]
"""The action for each of a batch of so many beliefs."""

MAX_SIMULATED = 200_000_000
"""The most looks, over all runs, that a simulation may have to take."""

_FAINT = 1e-30  # a state this improbable is dropped


def exact_ends(experiment: Experiment, policy: Policy, theta: Any, progress: bool) -> Array:
    """The probability of ending with each action at each n. Equal posteriors are merged."""
    ends, moves = np.zeros((3, experiment.max_n + 1)), 0
    mass: Array = np.ones(1)
    states = experiment.start()
    for step in tracked(range(experiment.max_n), progress, "observations"):
        if step == 0 or experiment.varies:
            law = experiment.likelihood(theta, step)
            if not law.discrete:
                raise UnsupportedError('the observations are not discrete: use method="simulate"')
            if (x := outcomes(law)) is None:
                raise TooLargeError(
                    f'an observation has over {MAX_OUTCOMES:,} likely values: use method="simulate"'
                )
            shares = np.exp(law.log_density(x))
        assert x is not None
        moves += len(mass) * len(x)
        if moves > MAX_MOVES or len(mass) * len(x) > MAX_MOVES / 20:
            raise TooLargeError(
                f"the recursion has {len(mass):,} states and {len(x):,} outcomes at observation "
                f'{step + 1}, which is past its limit: use method="simulate"'
            )
        states, children = experiment.advance(states, x, step)
        mass = np.bincount(children.ravel(), np.outer(mass, shares).ravel())
        actions = policy(experiment.beliefs(states), len(mass))
        ends[1:, step + 1] = mass[actions == ACCEPT].sum(), mass[actions == REJECT].sum()
        going = (actions == CONTINUE) & (mass > _FAINT)
        states, mass = states[going], mass[going]
        if not len(mass):
            break
    ends[CONTINUE, -1] = mass.sum()
    return ends


def simulated_ends(
    experiment: Experiment,
    policy: Policy,
    theta: Any,
    runs: int,
    rng: np.random.Generator,
    progress: bool,
) -> Array:
    """The share of simulated runs that end with each action at each n."""
    if runs * max(experiment.max_n, 20) > MAX_SIMULATED:
        raise TooLargeError(
            f"simulations is {runs:,} and max_n is {experiment.max_n:,}, but their product must "
            f"be at most {MAX_SIMULATED:,}"
        )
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


def boundary_layers(
    experiment: Experiment, policy: Policy, theta: float
) -> Iterator[tuple[Array, Array]]:
    """The totals and the actions at each n.

    A count with no upper limit goes as high as is at all likely at ``theta``. A decision that has
    taken over by then is taken to hold for all higher totals.
    """
    states, totals, sizes = experiment.start(), np.zeros(1), [1]
    actions = np.array([CONTINUE])
    yield totals, actions
    for step in range(experiment.max_n):
        if step == 0 or experiment.varies:
            law = experiment.likelihood(theta, step)
            if not (law.discrete and isinstance(law, Univariate)):
                raise UnsupportedError("a boundary needs observations that are single counts")
            low, high = law.support()
            values = int(min(high, law.isf(1e-12) + 1) if np.isinf(high) else high) - int(low) + 1
        require_tractable(sizes, values, experiment.max_n)
        x = low + np.arange(values)
        states, children = experiment.advance(states, x, step)
        totals = next_totals(totals, x, children)
        actions = policy(experiment.beliefs(states), len(totals))
        last = actions[totals.argmax()]
        if np.isinf(high) and last != CONTINUE and (actions != last).any():
            yield np.r_[totals, np.inf], np.r_[actions, last]
            kept = totals <= totals[actions != last].max() + values
            states, totals = states[kept], totals[kept]
        else:
            yield totals, actions
        sizes.append(len(totals))


def next_totals(totals: Array, x: Array, children: Array) -> Array:
    """The running total of the observations in each state of the next layer."""
    following = np.empty(children.max() + 1)
    following[children] = totals[:, None] + x
    return following

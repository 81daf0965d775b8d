"""How a stopping rule will behave, exactly: probabilities carried forward look by look."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.trials.decisions import CONTINUE, Layers
from conjugate.analysis.trials.experiment import Experiment, Policy, outcomes, require_few_moves
from conjugate.analysis.trials.totals import Totals
from conjugate.errors import TooLargeError
from conjugate.tools import Array, log_scores, predictive

MAX_PRODUCTS = 50_000_000_000  # the multiplications in the convolutions of one recursion
IMPROBABLE = 1e-30  # a state with less probability is dropped


def recurse(experiment: Experiment, policy: Policy, theta: Any, is_below: bool) -> Layers:
    """Over totals if they are all that matters, or else over states. `theta` may be a belief."""
    if not isinstance(theta, ConjugatePair) and (totals := Totals.of(experiment, theta)):
        return _over_totals(totals, totals.regions(policy, is_below))
    return _over_states(experiment, policy, theta)


def _observations(experiment: Experiment, theta: Any) -> Iterator[tuple[Array, Array]]:
    """The values of each observation in turn, and their probabilities."""
    for step in range(experiment.max_n):
        if step == 0 or experiment.varies:
            if isinstance(theta, ConjugatePair):
                observation = predictive(theta, experiment.covariates(step))
            else:
                observation = experiment.likelihood(theta, step)
            if (values := outcomes(observation)) is None:
                raise TooLargeError("an observation is continuous, or has too many likely values")
            likely = values, np.exp(observation.log_density(values))
        yield likely


def _over_totals(totals: Totals, regions: Iterator[tuple[Array, Array]]) -> Layers:
    mass: Array = np.ones(1)  # of the totals from `lowest` up
    lowest, products = 0.0, 0
    observations = _observations(totals.experiment, totals.theta)
    for (x, shares), (order, edges) in zip(observations, regions, strict=True):
        products += len(mass) * len(x)
        if products > MAX_PRODUCTS:
            raise TooLargeError(f"the recursion takes over {MAX_PRODUCTS:,} multiplications")
        mass = np.convolve(mass, shares)
        total = lowest + x[0] + np.arange(len(mass))
        actions = order[edges[1:3].searchsorted(total, side="right")]
        yield None, actions, mass
        if not len(going := np.flatnonzero((actions == CONTINUE) & (mass > IMPROBABLE))):
            return
        mass, lowest = mass[going[0] : going[-1] + 1], total[going[0]]


def _over_states(experiment: Experiment, policy: Policy, theta: Any) -> Layers:
    """Histories that lead to the same state are merged."""
    mass: Array = np.ones(1)
    states, moves = experiment.start(), 0
    for step, (x, shares) in enumerate(_observations(experiment, theta)):
        moves += len(mass) * len(x)
        # Once it is costly, give up at once if the states of today would outlast the limit.
        to_come = len(mass) * len(x) * (experiment.max_n - step - 1) if moves > 1e6 else 0
        require_few_moves(moves + to_come, experiment.max_n)
        if isinstance(theta, ConjugatePair):  # what was seen so far changes what is likely next
            posteriors = theta.absorb(**states[:, None].value)
            shares = np.exp(log_scores(posteriors, experiment.rows(x, step)))
        states, children = experiment.branch(states, x, step)
        mass = np.bincount(children.ravel(), (mass[:, None] * shares).ravel())
        actions = policy(states)
        yield states, actions, mass
        if not (going := (actions == CONTINUE) & (mass > IMPROBABLE)).any():
            return
        states, mass = states[going], mass[going]

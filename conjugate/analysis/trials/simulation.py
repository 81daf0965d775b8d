"""Simulated runs of an experiment, all followed at once."""

from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np
from numpy.random import Generator

from conjugate.analysis.series import parts_of
from conjugate.analysis.trials.decisions import CONTINUE, Layers
from conjugate.analysis.trials.experiment import Experiment, member, outcomes, size
from conjugate.errors import InvalidDataError
from conjugate.statistics import AllRows, Pool
from conjugate.tools import Array, row_statistics

BLOCK = 2**17  # observations drawn at a time


@attrs.frozen(eq=False)
class Runs:
    """The states of many runs, each after `n` observations drawn under the true value `theta`."""

    experiment: Experiment
    theta: Any
    states: Pool
    n: int = 0
    own_thetas: bool = False  # whether `theta` holds a value for each run

    def __getitem__(self, index: Array) -> Self:
        theta = member(self.theta, index) if self.own_thetas else self.theta
        return attrs.evolve(self, theta=theta, states=self.states[index])

    def advanced(self, n: int, rng: Generator) -> Self:
        """The same runs after `n` observations in all."""
        experiment, states, step, count = self.experiment, self.states, self.n, size(self.states)
        while step < n:
            observation = experiment.likelihood(self.theta, step)
            steps = 1 if experiment.varies else n - step
            if steps > 1 and (x := outcomes(observation, steps)) is not None:
                # Only how often each value comes up matters, and that is one multinomial draw.
                shares = np.exp(observation.log_density(x))
                weights = 1.0 * rng.multinomial(steps, shares / shares.sum(), count).T
                x = np.broadcast_to(x[:, None], (len(x), count, *x.shape[1:]))
            else:
                steps = min(steps, max(BLOCK // count, 1))
                x, weights = observation.draw((steps, count), rng), None
            each = row_statistics(experiment.prior, experiment.rows(x, step, weights, axes=2))
            states = states.merge(each.pooled(AllRows(len(x))).expanded((count,)))
            step += steps
        if not all(np.all(part < np.inf) for part in parts_of(states)):
            raise InvalidDataError("`theta` gives observations whose statistics overflow a float")
        return attrs.evolve(self, states=states, n=n)


def simulate(
    arms: list[Runs], mass: Array, looks: Array, policy: Callable[..., Array], rng: Generator
) -> Layers:
    """Follow each run, which has this probability, until `policy(*states of the arms)` stops it.

    `looks` has a row for each look, which holds the observations of each arm by then.
    """
    for sizes in looks.tolist():
        arms = [runs.advanced(n, rng) for runs, n in zip(arms, sizes, strict=True)]
        actions = policy(*(runs.states for runs in arms))
        yield arms[0].states, actions, mass
        if not (going := actions == CONTINUE).any():
            return
        arms, mass = [runs[going] for runs in arms], mass[going]

"""Counts whose posterior depends only on how many there are and on their total.

The posterior then moves one way as the total grows. So a rule comes down to two cuts at each n,
which a search finds, and the distribution of the total moves on by a convolution.
"""

from collections.abc import Callable, Iterator
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.trials.decisions import CONTINUE, Boundary
from conjugate.analysis.trials.experiment import Experiment
from conjugate.probability import Univariate
from conjugate.statistics import Bundle, Sum
from conjugate.tools import Array, first_integer, proper_members, quiet

Policy = Callable[[ConjugatePair, int], Array]
"""The action for each of a batch of so many beliefs."""

_PROBES = np.array([0, 1, 2, 3, 5, 100, 1e4, 1e9])[:, None]
_HIGHEST = 1e20  # stands in for an unbounded total


@attrs.frozen
class Totals:
    """By n from 0: the lowest, expected and highest total, and each statistic at a total of 0."""

    experiment: Experiment
    low: Array
    expected: Array
    high: Array
    intercepts: dict[str, Array]
    slopes: dict[str, float]

    @classmethod
    @quiet
    def of(cls, experiment: Experiment, theta: Any) -> Self | None:
        """None unless each statistic is a `Sum` that is a straight line in the count."""
        prior, covariates, steps = experiment.prior, experiment.all_covariates, experiment.max_n
        law = experiment.likelihood(theta, None)
        if not (law.discrete and isinstance(law, Univariate) and isinstance(theta, float)):
            return None
        low, high = law.support()
        x = np.minimum(low + _PROBES, high)
        pools, intercepts, slopes = prior.statistics(x, **covariates), {}, {}
        for name, pool in pools.items():
            if type(pool) is not Sum or np.ndim(pool.value) > 2:
                return None
            values, x = np.broadcast_arrays(pool.value, x)
            slope = (values[1] - values[0])[np.argmax(x[1] - x[0])]
            if not np.allclose(values, values[0] + slope * (x - x[0]), rtol=1e-12, atol=0):
                return None
            intercepts[name], slopes[name] = _running(values[0] - slope * x[0], steps), slope
        lowest, expected, highest = (_running(it, steps) for it in (low, law.mean(), high))
        found = cls(experiment, lowest, expected, highest, intercepts, slopes)
        n = np.arange(1, steps + 1)
        ends = (found.beliefs(n, end[n]) for end in (lowest, highest))
        return found if all(proper_members(it, steps).all() for it in ends) else None

    def beliefs(self, n: Array, total: Array) -> ConjugatePair:
        """The batch of posteriors after n counts with these totals."""
        total = np.where(total < np.inf, total, _HIGHEST)
        sums = {
            name: Sum(self.intercepts[name][n] + it * total) for name, it in self.slopes.items()
        }
        return self.experiment.beliefs(Bundle(sums))

    def cuts(self, policy: Policy) -> Iterator[tuple[int, float, float, int]]:
        """For each n from 1: the action below a start, that start, a stop, and the action from it.

        The rule goes on from the start to just before the stop.
        """
        for first in range(1, len(self.low), 2048):
            yield from self._cuts(policy, np.arange(first, min(first + 2048, len(self.low))))

    def _cuts(self, policy: Policy, n: Array) -> Iterator[tuple[int, float, float, int]]:
        def actions(total: Array) -> Array:
            return policy(self.beliefs(n, total), len(n))

        low, high = self.low[n], self.high[n]
        below, above = actions(low), actions(high)
        high = np.where(below == above, low, high)
        start = first_integer(lambda total: actions(total) != below, self.expected[n], low, high)
        stop = first_integer(lambda total: actions(total) == above, start, start, high)
        return zip(below.tolist(), start.tolist(), stop.tolist(), above.tolist(), strict=True)

    def boundary(self, policy: Policy) -> Boundary:
        """The totals at which each action is taken."""
        ranges = np.full((3, len(self.low), 2), np.nan)
        ranges[CONTINUE, 0] = 0
        for n, (below, start, stop, above) in enumerate(self.cuts(policy), start=1):
            edges = self.low[n], start, stop, self.high[n] + 1
            for action, first, end in zip((below, CONTINUE, above), edges, edges[1:], strict=False):
                if first < end:
                    ranges[action, n] = first, end - 1
        return Boundary.of(ranges)


def _running(each: Array, steps: int) -> Array:
    return np.append(0.0, np.cumsum(np.broadcast_to(each, steps)))

"""Counts whose posterior depends only on how many there are and on their total.

The posterior then moves one way as the total grows. So a rule comes down to two cuts at each n,
which a search finds, and the distribution of the total moves on by a convolution.
"""

from collections.abc import Iterator
from typing import Any, Self

import attrs
import numpy as np

from conjugate.analysis.trials.decisions import ACCEPT, CONTINUE, REJECT
from conjugate.analysis.trials.experiment import Experiment, Policy, outcomes
from conjugate.analysis.trials.simulation import Runs
from conjugate.probability import Univariate
from conjugate.statistics import Bundle, Sum
from conjugate.tools import Array, first_integer, proper_members

OFFSETS = np.array([0, 1, 2, 3, 5, 100, 1e4, 1e9])[:, None]  # where the statistics are checked
LEVELS = np.linspace(0.001, 0.999, 21)[:, None]  # of the quantiles where theta is checked
HIGHEST = 2.0**52  # stands in for an unbounded total


@attrs.frozen(eq=False)
class Totals:
    """Each count's lowest, expected and highest value, and its statistics as straight lines."""

    experiment: Experiment
    theta: float
    low: Any
    expected: Any
    high: Any
    lines: dict[str, tuple[Array, Array]]  # the intercept for each count, and the slope
    rises: bool = True  # whether a larger total speaks for a larger theta

    @classmethod
    def of(cls, experiment: Experiment, theta: Any) -> Self | None:
        """None unless each statistic is a `Sum` that is a straight line in the count."""
        prior, covariates, lines = experiment.prior, experiment.all_covariates, {}
        count = experiment.likelihood(theta, None)
        if not (count.discrete and isinstance(count, Univariate) and isinstance(theta, float)):
            return None
        (low, high), mean = count.without_labels().support(), count.without_labels().mean()
        if np.max(mean) > HIGHEST:
            return None
        x = np.minimum(low + OFFSETS, high)
        for name, pool in prior.statistics(x, **covariates).items():
            if type(pool) is not Sum or np.ndim(pool.value) > 2:
                return None
            values, x = np.broadcast_arrays(pool.value, x)
            slope = (values[1] - values[0])[np.argmax(x[1] - x[0])]
            if not np.allclose(values, values[0] + slope * (x - x[0]), rtol=1e-12, atol=0):
                return None
            lines[name] = values[0] - slope * x[0], slope
        found = cls(experiment, theta, low, mean, high, lines)
        n = np.arange(1, experiment.max_n + 1 if experiment.varies else 2)
        low, high = found.support(n)
        extremes = found.states(n, np.array([low, np.where(high < HIGHEST, high, low)]))
        if not proper_members(experiment.beliefs(extremes), (2, len(n))).all():
            return None
        # The posterior moves one way only if the expected count moves one way with theta.
        thetas = experiment.beliefs(found.states(1, low[0])).parameter.ppf(LEVELS)
        means = experiment.likelihood(thetas, None).without_labels().mean().sum(axis=1)
        rises, falls = (np.diff(means) > 0).any(), (np.diff(means) < 0).any()
        return None if rises and falls else attrs.evolve(found, rises=rises)

    def _summed(self, each: Array, n: Any) -> Any:
        """The sum over the first n counts."""
        return np.cumsum(each)[n - 1] if np.size(each) > 1 else np.squeeze(each) * n

    def support(self, n: Any) -> tuple[Array, Array]:
        """The lowest and the highest total of n counts."""
        return self._summed(self.low, n), np.minimum(self._summed(self.high, n), HIGHEST)

    def states(self, n: Any, total: Array) -> Bundle:
        """The states after n counts with these totals."""
        lines = self.lines.items()
        return Bundle({name: Sum(self._summed(a, n) + b * total) for name, (a, b) in lines})

    def regions(self, policy: Policy, is_below: bool) -> Iterator[tuple[Array, Array]]:
        """For each n from 1: the actions as the total grows, and the four edges of their regions.

        A region ends just before the next edge. `is_below` says which way the claim points.
        """
        order, last = np.array([ACCEPT, CONTINUE, REJECT]), self.experiment.max_n
        actions = order if self.rises == is_below else order[::-1]
        for first in range(1, last + 1, 2048):
            edges = self._edges(policy, actions, np.arange(first, min(first + 2048, last + 1)))
            yield from ((actions, row) for row in edges)

    def _edges(self, policy: Policy, actions: Array, n: Array) -> Array:
        def action(total: Array) -> Array:
            return policy(self.states(n, np.minimum(total, high)))

        (low, high), guess = self.support(n), self._summed(self.expected, n)
        start = first_integer(lambda total: action(total) != actions[0], guess, low, high + 1)
        stop = first_integer(lambda total: action(total) == actions[2], start, start, high + 1)
        edges = np.column_stack([low, start, stop, high + 1])
        return np.where(edges > HIGHEST, np.inf, edges)

    def distribution(self, n: int) -> tuple[Runs, Array] | None:
        """A run for each likely total of n counts, and its probability. None if they are many."""
        count = self.experiment.likelihood(self.theta)
        if self.experiment.varies or (x := outcomes(count)) is None:
            return None
        shares = np.exp(count.log_density(x))
        mean = shares @ x
        reach = int(10 * np.sqrt(n * shares @ (x - mean) ** 2)) + len(x) + 20
        if reach > 10**6 or n * mean > HIGHEST:
            return None
        totals = np.arange(-reach, reach) + np.round(n * mean)
        # A convolution is a product of Fourier transforms. It wraps round, but only in the tails.
        transform = np.fft.rfft(shares, len(totals))
        wrapped = np.fft.irfft((transform / transform[0]) ** n)
        mass = wrapped[((totals - n * x[0]) % len(totals)).astype(int)]
        likely = (mass > 1e-12) & (totals >= n * x[0]) & (totals <= n * x[-1])
        return Runs(self.experiment, self.theta, self.states(n, totals[likely]), n), mass[likely]

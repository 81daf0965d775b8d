"""The evidence of many groups, as a function of the prior that they share.

At any value t of the unknown, a group's evidence is p(x | t) p(t) / p(t | x). The first factor
has no prior in it. So priors can be compared by the other two, which need only the group's
sufficient statistics: the rows are never read again.
"""

from collections.abc import Callable
from typing import Any, Self

import attrs
import numpy as np

from conjugate import Real
from conjugate.analysis.series import parts_of
from conjugate.analysis.shrinkage.coordinates import Coordinates
from conjugate.errors import ConjugateError
from conjugate.statistics import Pool
from conjugate.tools import Array

Gain = Callable[[Array], float]
"""How much higher the log evidence per group is at a point than at some fixed origin."""


@attrs.frozen(eq=False)
class MarginalLikelihood:
    """The mean log evidence per group. Groups with equal statistics are held once."""

    coordinates: Coordinates
    statistics: Pool
    shares: Array  # the fraction of all groups that each one stands for

    @classmethod
    def of(cls, coordinates: Coordinates, statistics: Pool, repeats: Array) -> Self:
        """From the statistics of each group, and the positive number of times that it counts."""
        parts = [part.reshape(len(repeats), -1) for part in parts_of(statistics)]
        table = np.ascontiguousarray(np.hstack(parts), float)
        as_bytes = table.view(np.dtype((np.void, table[0].nbytes))).ravel()
        _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
        totals = np.bincount(kinds, repeats / repeats.max())
        return cls(coordinates, statistics[firsts], totals / totals.sum())

    def distributions(self, point: Array) -> tuple[Any, Any]:
        """The distribution of the unknown before the data, and after each group's."""
        prior = self.coordinates.belief(point)
        return prior.parameter, prior.absorb(**self.statistics.value).parameter

    def gain_from(self, origin: Array) -> tuple[Gain, float]:
        """The gain over `origin`, and the size of its terms, which sets its rounding error.

        A point whose evidence cannot be computed, such as an improper prior, has a gain of -inf.
        """
        try:
            here = self.distributions(origin)
            theta = here[1].centre()
            base = _log_ratio(*here, theta)
        except (ConjugateError, ArithmeticError):
            return (lambda _: -np.inf), np.inf

        def gain(point: Array) -> float:
            try:
                there = self.distributions(point)
                gains = _log_ratio(*there, theta) - base
                if not np.isfinite(gains).all():  # the support has moved, and left `theta` outside
                    inside = there[1].centre()
                    again = _log_ratio(*there, inside) - _log_ratio(*here, inside)
                    gains = np.where(np.isfinite(gains), gains, again)
            except (ConjugateError, ArithmeticError):
                return -np.inf
            total = float(self.shares @ gains)
            return total if np.isfinite(total) else -np.inf

        return gain, float(self.shares @ np.abs(base)) + 1

    def gain_between(self, origin: Array, end: Array) -> float:
        """The gain over a long way, as far as both ends agree: rounding can spoil either's view."""
        forward, back = self.gain_from(origin)[0](end), self.gain_from(end)[0](origin)
        return float(np.median([forward, -back, 0.0])) if np.isfinite(back) else forward


def _log_ratio(prior: Any, posterior: Any, theta: Real) -> Real:
    return prior.log_density(theta) - posterior.log_density(theta)

"""The evidence of many groups as a function of the prior that they share.

At any value t of the unknown, a group's evidence is p(x | t) p(t) / p(t | x). The first factor
has no prior in it. So priors can be compared by the other two, which need only the group's
statistics: the rows are never looked at again.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.series import parts_of
from conjugate.analysis.shrinkage.hyperspace import Hyperspace
from conjugate.errors import ConjugateError
from conjugate.statistics import AllRows, Pool
from conjugate.tools import Array


@attrs.frozen(eq=False)
class Marginal:
    """The mean log evidence per group. Groups with equal statistics are held once."""

    space: Hyperspace
    statistics: Pool
    shares: Array  # the fraction of all groups that each one stands for

    @classmethod
    def of(cls, space: Hyperspace, statistics: Pool, repeats: Array) -> Marginal:
        """From expanded statistics, each repeated a positive number of times."""
        parts = [part.reshape(len(repeats), -1) for part in parts_of(statistics)]
        table = np.ascontiguousarray(np.hstack(parts), float)
        as_bytes = table.view(np.dtype((np.void, table[0].nbytes))).ravel()
        _, first, alike = np.unique(as_bytes, return_index=True, return_inverse=True)
        totals = np.bincount(alike, repeats / repeats.max())
        return cls(space, statistics[first], totals / totals.sum())

    def sample(self, size: int) -> Marginal:
        """About this many of the groups, the same ones each time."""
        counts = np.random.default_rng(0).multinomial(size, self.shares)
        return Marginal(self.space, self.statistics[counts > 0], counts[counts > 0] / size)

    def typical(self) -> Pool:
        """The statistic of all the data, scaled down to the size of one group."""
        return self.statistics.scaled(self.shares).pooled(AllRows(len(self.shares)))

    def gains_from(self, origin: Array) -> tuple[Callable[[Array], float], float]:
        """How much higher the evidence is at another point; and the size of the terms in that.

        A point whose evidence cannot be worked out has a gain of -inf.
        """
        try:
            here = self.laws(origin)
            anchors = here[1].centre()
            base = _log_ratio(here, anchors)
        except (ConjugateError, ArithmeticError):
            return (lambda _: -np.inf), np.inf

        def gain(point: Array) -> float:
            try:
                there = self.laws(point)
                gains = _log_ratio(there, anchors) - base
                if not np.isfinite(gains).all():  # the support has moved, and left some behind
                    others = there[1].centre()
                    again = _log_ratio(there, others) - _log_ratio(here, others)
                    gains = np.where(np.isfinite(gains), gains, again)
            except (ConjugateError, ArithmeticError):
                return -np.inf
            return total if np.isfinite(total := float(self.shares @ gains)) else -np.inf

        return gain, float(self.shares @ np.abs(base)) + 1

    def rise(self, origin: Array, end: Array) -> float:
        """The gain over a long way, as far as both ends agree: rounding can spoil either's view."""
        forward, back = self.gains_from(origin)[0](end), self.gains_from(end)[0](origin)
        return float(np.median([forward, -back, 0.0])) if np.isfinite(back) else forward

    def laws(self, point: Array) -> tuple[Any, Any]:
        """The distribution of the unknown before the data, and after each group's."""
        prior: ConjugatePair = self.space.belief(point)
        return prior.parameter, prior.absorb(**self.statistics.value).parameter


def _log_ratio(laws: tuple[Any, Any], theta: Real) -> Real:
    return laws[0].log_density(theta) - laws[1].log_density(theta)

"""Each arm's probability of being best and its expected loss, by quadrature.

With densities f and distribution functions F of the coordinate u, and x(u) the map back,

    P(i is best) = integral of f_i prod_{j != i} F_j du
    loss of i    = integral of F_i (1 - prod_{j != i} F_j) dx(u)

The fixed rule tries first. What it cannot vouch for goes to the adaptive quadrature.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, stack
from conjugate.analysis import unknowns
from conjugate.analysis.arms import adaptive, fixed_rule
from conjugate.analysis.arms.scales import cap_bounds, centred, on_the_line
from conjugate.errors import InvalidPriorError, TooLargeError
from conjugate.tools import Array, Shape, quiet

MAX_CAPPED_ARMS = 200
SMALLEST = 1e-296
_BLOCK = 2**15
_CANCELLATION = 2e-6
"""A loss that is a smaller share of the mean than this is not trusted to a difference of means."""


def infinite_losses(heavy: Array, sign: int) -> Array:
    """A loss is infinite if the arm's bad tail has no mean, or a rival's good tail has none.

    ``heavy`` says which lower tails have no mean, and which upper ones, by arm.
    """
    bad, good = heavy[::sign]
    return np.asarray(bad | (good.sum(axis=0) > good))


@attrs.frozen
class ExactArms:
    """Beliefs of one batch shape, ranked by the scalar unknown or by the marginal ``on``."""

    beliefs: Sequence[ConjugatePair]
    on: Any
    batch_shape: Shape
    distributions: list[Any] = attrs.field(init=False, eq=False)
    draws = 0

    @distributions.default
    def _marginals(self) -> list[Any]:
        arms = [unknowns.marginal(belief, self.on) for belief in self.beliefs]
        if arms[0].period is None:
            return arms
        centres = np.array([arm.centre() for arm in arms])
        direction = centres[0] + np.angle(np.exp(1j * (centres - centres[0])).sum(axis=0))
        return [arm.near(direction) for arm in arms]

    @cached_property
    def means(self) -> Array:
        """By arm: inf or nan where there is none."""
        return np.array([arm.mean() for arm in self.distributions])

    def members(self, index: Any) -> "ExactArms":
        """The comparisons at these flat positions of the batch. A lone one is all of its own."""
        if not self.batch_shape:
            return self
        chosen = np.unravel_index(index, self.batch_shape)
        return ExactArms(tuple(it[chosen] for it in self.beliefs), self.on, np.shape(index))

    @quiet
    def prob_best_and_loss(self, sign: int, floor: float = SMALLEST) -> tuple[Array, Array]:
        """Both by arm, to a relative error of 1e-9; and their standard errors, which are 0.

        ``sign`` is -1 if smaller is better. A higher ``floor`` is quicker: a probability of that
        size then has only four digits, and so has a loss that is that share of all the losses.
        """
        figures = self._integrate(sign, floor, is_capped=False)
        return figures, np.zeros(figures.shape)

    @quiet
    def capped_loss(self, sign: int, floor: float = SMALLEST) -> Array:
        """The loss with each arm clipped to its own central 99.99%."""
        if len(self.beliefs) > MAX_CAPPED_ARMS:
            raise TooLargeError(f"the capped loss takes at most {MAX_CAPPED_ARMS} arms")
        return np.asarray(self._integrate(sign, floor, is_capped=True)[1])

    def _integrate(self, sign: int, floor: float, is_capped: bool) -> Array:
        count, size = len(self.beliefs), math.prod(self.batch_shape)
        figures, pending = np.empty((2, count, size)), np.arange(size)
        # The figures that need no integral: infinite losses, or P(best) beside a capped loss.
        unwanted = np.zeros(figures.shape, bool)
        if is_capped:
            unwanted[0] = True
        elif not np.isfinite(self.means).all():
            ends = np.array([arm.support() for arm in self.distributions]).swapaxes(0, 1)
            heavy = np.isinf(ends) & ~np.isfinite(self.means)
            unwanted[1] = infinite_losses(heavy, sign).reshape(count, size)

        # One comparison pays for each attempt more than for its nodes, so it starts finer.
        # So do many arms, since a product of many cdfs rises steeply.
        first = 2 if count > 8 else 0 if self.batch_shape else 1
        for grid in fixed_rule.GRIDS[first:]:
            nodes = count * fixed_rule.NODE_COUNT * len(grid.edges)
            if not grid.is_shared:
                nodes *= count
            if nodes > fixed_rule.MAX_NODES or not len(pending):
                continue
            step, is_done = max(_BLOCK // nodes, 1), np.empty(len(pending), bool)
            for start in range(0, len(pending), step):
                block = pending[start : start + step]
                lines, scale = on_the_line(self.members(block).distributions)
                found, errors = fixed_rule.integrate(lines, scale, sign, grid, is_capped)
                skipped = unwanted[..., block]
                total = np.where(skipped, 0.0, found).sum(axis=1, keepdims=True)
                is_good = errors - fixed_rule.TOLERANCE * found <= 1e-4 * floor * total
                is_done[start : start + step] = (is_good | skipped).all(axis=(0, 1))
                figures[..., block] = np.where(found > SMALLEST * total, found, 0.0)
            pending = pending[~is_done]
        for member in pending:
            is_infinite = unwanted[1, :, member]
            figures[..., member] = self.members(member)._adaptively(sign, is_infinite, is_capped)
        figures[0] /= figures[0].sum(axis=0)
        figures[unwanted] = np.inf
        return figures.reshape(2, count, *self.batch_shape)

    def _adaptively(self, sign: int, is_infinite: Array, is_capped: bool) -> tuple[Real, Real]:
        """Two arms' losses differ as their means do, so most need no integral of their own."""
        means = sign * self.means
        top = np.where(is_infinite, -np.inf, np.where(np.isnan(means), np.inf, means)).argmax()
        gaps = means[top] - means
        wanted = ~is_infinite & (is_capped | ~(gaps > _CANCELLATION * abs(means[top])))
        arms = self._stacked()
        lines, scale = on_the_line(arms)
        # All that matters happens above the best of the arms' worst cases.
        safest = np.argmax(sign * np.hstack([line.quantile(1e-9, sign < 0) for line in lines]))
        lines, unit = centred(arms, self.distributions[safest])
        bounds = cap_bounds(lines, scale, sign).reshape(2, -1, 1) if is_capped else None
        prob_best, found = adaptive.integrate(lines, scale, sign, np.flatnonzero(wanted), bounds)
        gaps[wanted] = unit * found
        return prob_best, np.where(wanted, gaps, gaps + gaps[top])

    def _stacked(self) -> list[Any]:
        """The distributions as one batch, which is quicker to ask, if they are of one kind."""
        if len(self.beliefs) > 2 and self.distributions[0].period is None:
            with suppress(InvalidPriorError):
                return [unknowns.marginal(stack(self.beliefs), self.on)]
        return self.distributions

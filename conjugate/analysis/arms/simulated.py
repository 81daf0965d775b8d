"""Arms that are known by their draws: a function of the unknown, such as revenue per visitor."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from math import inf, isqrt
from typing import Any, Self

import attrs
import numpy as np

from conjugate import ConjugatePair, Real, notation
from conjugate.analysis import unknowns
from conjugate.analysis.arms.prob_best import infinite_losses
from conjugate.analysis.arms.scales import CAPPED_TAIL
from conjugate.analysis.result import frozen, share_error
from conjugate.domains import probability, read_number
from conjugate.errors import UnsupportedError
from conjugate.probability import Continuous
from conjugate.tools import Array, Shape, evaluate, quiet, require_room

HUGE = 1e300
HEAVY_TAIL = (
    "the draws have a heavy tail, so a mean or a loss may not exist, and its standard error "
    "cannot be trusted. Probabilities and quantiles are not affected."
)


@quiet
def has_heavy_tail(draws: Array) -> Array:
    """Whether the largest draws fall off too slowly for a variance, by Hill's estimator."""
    count = isqrt(len(draws))
    distances = np.partition(abs(draws - np.median(draws, axis=0)), -count - 1, axis=0)
    largest, threshold = distances[-count:], distances[-count - 1]
    # If P(distance > y) falls like y^-k, then this mean is 1 / k, and a variance needs k > 2.
    slope = np.log(largest / threshold).mean(axis=0)
    return np.asarray(((slope > 0.5) & (threshold > 0)) | ~np.isfinite(largest).all(axis=0))


@attrs.frozen(repr=False, eq=False, slots=False)
class Sampled(Continuous):
    """The distribution of some draws, which prints as its ``name``.

    Attributes
    ----------
    draws
        Along the first axis, in the order drawn, so that those of different arms pair up.
    infinite_mean
        inf, -inf or nan where the true mean is known to be that, and otherwise 0.

    Examples
    --------
    >>> Sampled(np.arange(100.0)).interval(0.5)
    (24.0, 75.0)
    """

    draws: Array = attrs.field(converter=frozen)
    infinite_mean: Real = 0.0
    name: str = "a function of theta"
    parameters = ("draws", "infinite_mean")

    @property
    def batch_shape(self) -> Shape:
        return self.draws.shape[1:]

    @property
    def notes(self) -> tuple[str, ...]:
        """A remark, if the mean of the draws cannot be trusted."""
        return (f"For {self.name}, {HEAVY_TAIL}",) if has_heavy_tail(self.draws).any() else ()

    def __repr__(self) -> str:
        return "\n".join([f"<{len(self.draws):,} draws of {self.name}>", *self.notes])

    def _notation_(self) -> notation.Math:
        return notation.typed(self.name)

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self.draws, axis=0)

    def _at_rank(self, rank: Real) -> Array:
        rank = np.clip(rank, 0, len(self.draws) - 1).astype(int)
        return np.asarray(self._ordered[rank, *np.indices(self.batch_shape, sparse=True)])

    def _count_up_to(self, x: Real) -> Array:
        """A binary search, for every member of the batch at once."""
        count = np.zeros(np.broadcast_shapes(np.shape(x), self.batch_shape), int)
        for step in 2 ** np.arange(len(self.draws).bit_length())[::-1]:
            count += step * (
                (count + step <= len(self.draws)) & (self._at_rank(count + step - 1) <= x)
            )
        return count

    def support(self) -> tuple[Real, Real]:
        return self._ordered[0], self._ordered[-1]

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        count, below = len(self.draws), self._count_up_to(x)
        return np.log((count - below if upper else below) / count)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        rank = np.ceil(p * len(self.draws))
        return self._at_rank(len(self.draws) - rank if upper else rank - 1)

    @quiet
    def log_density(self, x: Real) -> Real:
        """An estimate from the spacing of the draws around ``x``, good enough to plot."""
        count, rank, (least, most) = len(self.draws), self._count_up_to(x), self.support()
        reach = np.minimum(rank, count - rank) ** 0.7 + 1
        low, high = np.clip([rank - reach, rank + reach], 0, count - 1).astype(int)
        density = (high - low) / count / (self._at_rank(high) - self._at_rank(low))
        return np.log(np.where((x >= least) & (x <= most), np.fmax(density, 0.0), 0.0))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return np.clip(self._at_rank(rng.integers(len(self.draws), size=shape)), -HUGE, HUGE)

    def centre(self) -> Real:
        return self.median()

    @quiet
    def mean(self) -> Real:
        return np.where(self.infinite_mean == 0, self.draws.mean(axis=0), self.infinite_mean)[()]

    @quiet
    def var(self) -> Real:
        return np.where(self.infinite_mean == 0, self.draws.var(axis=0), inf)[()]

    def expect(
        self,
        f: Callable[[Any], Real] | None = None,
        *,
        breakpoints: Any = (),
        vectorized: bool = False,
    ) -> Real:
        """The mean of ``f`` over the draws, which need no ``breakpoints``."""
        if f is None:
            return self.mean()
        values = evaluate(f, self.draws.ravel(), vectorized=vectorized, name="f")
        return Sampled(values.reshape(self.draws.shape)).mean()

    def entropy(self) -> Real:
        raise UnsupportedError("draws give no reliable entropy")

    @quiet
    def hdi(self, mass: Any = 0.95) -> list[tuple[Real, Real]]:
        """The shortest single interval that holds ``mass`` of the draws."""
        ordered, count = self._ordered, len(self.draws)
        held = max(int(np.ceil(read_number("mass", mass, probability) * count)) - 1, 0)
        start = np.nan_to_num(ordered[held:] - ordered[: count - held], nan=inf).argmin(axis=0)
        return [(self._at_rank(start)[()], self._at_rank(start + held)[()])]

    def mode(self) -> Real:
        """The middle of the shortest interval that holds a tenth of the draws."""
        return np.mean(self.hdi(0.1)[0], axis=0)

    def capped_draws(self) -> Array:
        """The draws, clipped to the central 99.99% of those that are finite."""
        first, last = self._count_up_to(-inf), self._count_up_to(HUGE) - 1
        tail = np.floor(CAPPED_TAIL * (last - first))
        caps = self._at_rank(np.array([first + tail, last - tail]))
        return np.asarray(self.draws.clip(*caps.clip(-HUGE, HUGE)))

    def cdf_se(self, x: Any) -> Real:
        """The standard error of ``cdf(x)``, and of ``sf(x)``."""
        return share_error(self.cdf(x), len(self.draws))

    def mean_se(self) -> Real:
        """The standard error of ``mean()``."""
        return np.sqrt(self.var() / len(self.draws))


@attrs.frozen(eq=False)
class SimulatedArms:
    """The draws of each arm, with the methods of `ExactArms`.

    Attributes
    ----------
    means
        By arm: exact where they are known, and otherwise those of the draws.
    """

    distributions: list[Sampled]
    means: Array

    @classmethod
    def simulate(
        cls,
        beliefs: Sequence[ConjugatePair],
        on: Any,
        vectorized: bool,
        shape: Shape,
        rng: np.random.Generator,
    ) -> Self:
        """Draw each arm. ``shape`` is the number of draws, and then the batch shape."""
        require_room("the draws", len(beliefs) + 8, *shape)
        arms, means = [], np.empty((len(beliefs), *shape[1:]))
        for position, belief in enumerate(beliefs):
            exact = unknowns.exact_mean(belief, on)
            draws = unknowns.draws_of(belief, on, shape, rng, vectorized)
            infinite = 0.0 if exact is None else np.where(np.isfinite(exact), 0.0, exact)
            arms.append(Sampled(draws, infinite + np.zeros(shape[1:])))
            means[position] = arms[-1].mean() if exact is None else exact
        return cls(arms, means)

    @property
    def draws(self) -> int:
        return len(self.distributions[0].draws)

    @property
    def batch_shape(self) -> Shape:
        return self.means.shape[1:]

    def members(self, position: int) -> "SimulatedArms":
        """The comparison at one position of a flat batch."""
        arms = self.distributions
        chosen = [Sampled(it.draws[:, position], it.infinite_mean[position]) for it in arms]
        return SimulatedArms(chosen, self.means[:, position])

    def capped_loss(self, sign: int, floor: float = 0.0) -> Array:
        """The loss with each arm clipped to the central 99.99% of its finite draws."""
        clipped = [sign * arm.capped_draws() for arm in self.distributions]
        best = reduce(np.maximum, clipped)
        return np.array([((best - draws) / self.draws).sum(axis=0) for draws in clipped])

    def best_and_winners(self, sign: int) -> tuple[Array, Array]:
        """In each draw, the highest of sign * arm, and how many arms reach it."""
        best = reduce(np.maximum, (sign * arm.draws for arm in self.distributions))
        return best, np.asarray(sum(sign * arm.draws == best for arm in self.distributions))

    @quiet
    def prob_best_and_loss(self, sign: int, floor: float = 0.0) -> tuple[Array, Array]:
        """Both by arm, and their standard errors. Arms that are equally best share the win."""
        count, arms, (best, winners) = self.draws, self.distributions, self.best_and_winners(sign)
        figures, errors = np.empty((2, 2, *self.means.shape))
        for position, arm in enumerate(arms):
            wins = sign * arm.draws == best
            shortfall = np.where(wins, 0.0, best - sign * arm.draws)
            figures[:, position] = (wins / winners).mean(axis=0), shortfall.mean(axis=0)
            # Who won is unknown where several overflowed, and a loss never seen may still be there.
            unknown = (wins & (winners > 1) & np.isinf(best)).mean(axis=0) / 2
            unseen = abs(arm.draws[:100] - arm.draws[0]).mean(axis=0) / count
            spread = shortfall.std(axis=0) / np.sqrt(count)
            errors[0, position] = np.hypot(share_error(figures[0, position], count), unknown)
            errors[1, position] = np.where(spread == 0, unseen, spread)
        is_heavy = np.array([arm.infinite_mean != 0 for arm in arms])
        lows = np.array([arm.draws.min(axis=0) for arm in arms])
        highs = np.array([arm.draws.max(axis=0) for arm in arms])
        figures[1, infinite_losses(is_heavy & [lows < 0, highs > 0], sign)] = inf
        errors[1, ~np.isfinite(figures[1] + errors[1])] = inf
        return figures, errors

    @quiet
    def contrast(self, kind: str, pair: tuple[int, int], name: str) -> Sampled:
        """The draws of a "difference", "ratio" or "lift". Two that overflow alike are equal."""
        first, second = (self.distributions[position] for position in pair)
        a, b = first.draws, second.draws
        if kind == "difference":
            infinite = first.infinite_mean - second.infinite_mean
            return Sampled(np.where(a == b, 0.0, a - b), infinite, name)
        ratios = np.where(a == b, 1.0, np.nan_to_num(a / b, nan=-1.0, posinf=inf, neginf=-inf))
        draws = ratios if kind == "ratio" else (ratios - 1) * np.copysign(1.0, b)
        return Sampled(draws, first.infinite_mean * np.copysign(1.0, second.median()), name)

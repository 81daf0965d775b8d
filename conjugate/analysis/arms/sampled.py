"""Arms that are known by their draws: a function of the unknown, such as revenue per visitor."""

from collections.abc import Callable
from functools import cached_property
from math import inf, nan, prod
from typing import Any

import attrs
import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.arms.contest import infinite_losses
from conjugate.analysis.arms.tail_index import TailIndices, hill_index, tail_indices
from conjugate.analysis.functions import Map, evaluate, map_values, require_numbers
from conjugate.analysis.result import share_error
from conjugate.analysis.unknowns import expected_quantity, function_of
from conjugate.errors import TooLargeError, UnsupportedError
from conjugate.probability import Continuous
from conjugate.tools import HUGE, Array, Shape, plain, probabilities, quiet

MAX_CONFIDENCE = 0.999
_BLOCK = 2**17


class Sampled(Continuous):
    """The distribution of some draws. Its moments are inf or nan where the true ones are.

    Attributes
    ----------
    draws
        In the order drawn, so that those of different arms pair up.
    tails
        How heavy the true tails are.

    Examples
    --------
    >>> Sampled(np.arange(100.0), TailIndices(inf, inf, inf)).interval(0.5)
    (24.0, 75.0)
    """

    def __init__(self, draws: Array, tails: TailIndices) -> None:
        draws.setflags(write=False)
        self.draws, self.tails = draws, tails

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self.draws)

    def __repr__(self) -> str:
        return f"Sampled({len(self.draws):,} draws, median {self.median():.6g})"

    def support(self) -> tuple[Real, Real]:
        return float(self.draws.min()), float(self.draws.max())

    @quiet
    def log_tail(self, x: Real, upper: bool) -> Real:
        count, below = len(self.draws), np.searchsorted(self._ordered, x, side="right")
        return np.log((count - below if upper else below) / count)

    def tail_quantile(self, p: Real, upper: bool) -> Real:
        rank = np.ceil(p * len(self.draws)).astype(int) - 1
        return self._ordered[-1 - rank if upper else rank]

    @quiet
    def log_density(self, x: Real) -> Real:
        """An estimate from the spacing of the draws around ``x``, good enough to plot."""
        ordered, count = self._ordered, len(self.draws)
        rank = np.searchsorted(ordered, x)
        reach = np.minimum(rank, count - rank) ** 0.7 + 1
        low, high = np.clip([rank - reach, rank + reach], 0, count - 1).astype(int)
        density = np.nan_to_num((high - low) / count / (ordered[high] - ordered[low]), posinf=inf)
        return np.log(np.where((x >= ordered[0]) & (x <= ordered[-1]), density, 0.0))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Real:
        return np.clip(rng.choice(self.draws, shape), -HUGE, HUGE)

    def centre(self) -> Real:
        return self.median()

    @quiet
    def mean(self) -> Real:
        below, above = self.tails.lower <= 1, self.tails.upper <= 1
        if below or above:
            return nan if below and above else inf if above else -inf
        return float(self.draws.mean())

    @quiet
    def var(self) -> Real:
        return inf if min(self.tails.lower, self.tails.upper) <= 2 else float(self.draws.var())

    def expect(self, f: Map | None = None) -> Real:
        if not callable(f):
            return super().expect(f)
        values = evaluate("f", f, self.draws, len(self.draws))
        require_numbers("f", values, self.draws)
        return Sampled(values, TailIndices(hill_index(-values), hill_index(values), inf)).mean()

    def entropy(self) -> Real:
        raise UnsupportedError("draws give no reliable entropy")

    @quiet
    def hdi(self, mass: Any = 0.95) -> list[tuple[Real, Real]]:
        """The shortest single interval that holds ``mass`` of the draws."""
        if type(mass := probabilities("mass", mass)) is not float:
            raise UnsupportedError("mass must be one number for a distribution of draws")
        ordered, count = self._ordered, len(self.draws)
        held = max(int(np.ceil(mass * count)) - 1, 0)
        start = np.nan_to_num(ordered[held:] - ordered[: count - held], nan=inf).argmin()
        return [(float(ordered[start]), float(ordered[start + held]))]

    def mode(self) -> Real:
        """The middle of the shortest interval that holds a tenth of the draws."""
        return float(np.mean(self.hdi(0.1)))

    def cdf_se(self, x: Any) -> Real:
        """The standard error of ``cdf(x)``, and of ``sf(x)``."""
        return plain(share_error(self.cdf(x), len(self.draws)))

    def mean_se(self) -> float:
        """The standard error of ``mean()``."""
        return float(np.sqrt(self.var() / len(self.draws)))


def sample(belief: ConjugatePair, on: Map | None, count: int, rng: np.random.Generator) -> Sampled:
    """Draws of the function ``on`` of the unknown, or else of the belief's own quantity."""
    function: Any = function_of(belief, on)
    draws = draws_of(belief, function, (count,), rng)
    tails = tail_indices(belief.parameter, function, draws)
    if on is None and expected_quantity(belief) == inf:
        tails = attrs.evolve(tails, upper=min(tails.upper, 1.0))
    return Sampled(draws, tails)


def draws_of(beliefs: ConjugatePair, on: Map, shape: Shape, rng: np.random.Generator) -> Array:
    """Draws of a function of the unknown. ``shape`` ends in the batch shape."""
    thetas = beliefs.parameter.draw(shape, rng)
    thetas = map_values(lambda part: part.reshape(-1, *part.shape[len(shape) :]), thetas)
    draws = evaluate("on", on, thetas, prod(shape))
    require_numbers("on", draws, thetas)
    return draws.reshape(shape)


def sampled_probabilities(
    happens: Callable[[Array, Shape], Array], count: int, confidence: float, least: int = 64
) -> tuple[Array, Array]:
    """The probabilities of ``count`` events, and their standard errors, for a stopping decision.

    ``happens(events, (draws, len(events)))`` simulates those with these indices. Each gets
    ``least`` draws, and more while it is too near ``confidence``, or its complement, to call.
    """
    if confidence > MAX_CONFIDENCE:
        raise TooLargeError(
            f"confidence is {confidence}, but must be at most {MAX_CONFIDENCE} where a function "
            "of the unknown is simulated"
        )
    hits, tried, unsettled = np.zeros(count), np.zeros(count), np.arange(count)
    done, wanted = 0, least
    while len(unsettled) and done < 3 * least / min(1 - confidence, 0.05):
        draws = min(wanted - done, _BLOCK)
        for block in np.array_split(unsettled, -(-len(unsettled) // (_BLOCK // draws))):
            hits[block] += happens(block, (draws, len(block))).sum(axis=0)
        tried[unsettled] = done = done + draws
        margin = np.abs(np.abs(hits[unsettled] / done - 0.5) + 0.5 - confidence)
        unsettled = unsettled[margin < 4 * np.sqrt(confidence * (1 - confidence) / done) + 1 / done]
        wanted = 4 * done
    return hits / tried, share_error(hits / tried, tried)


@quiet
def sampled_contest(arms: list[Sampled], sign: int) -> tuple[Array, Array, float]:
    """P(best) and the loss of each arm; their standard errors; the share of tied draws."""
    count = len(arms[0].draws)
    best, winners = np.full(count, -inf), np.zeros(count)
    for arm in arms:
        best = np.maximum(best, sign * arm.draws)
    for arm in arms:
        winners += sign * arm.draws == best
    indices = np.array([(arm.tails.lower, arm.tails.upper) for arm in arms]).T[::sign]
    values, errors = np.zeros((2, 2, len(arms)))
    for number, arm in enumerate(arms):
        wins = sign * arm.draws == best
        shortfall = np.where(wins, 0.0, best - sign * arm.draws)
        values[:, number] = (wins / winners).mean(), shortfall.mean()
        # Who won is unknown where several overflowed, and a loss never seen may still be there.
        unknown = np.mean(wins & (winners > 1) & np.isinf(best)) / 2
        unseen = abs(arm.draws[:100] - arm.draws[0]).mean() / count
        errors[0, number] = np.hypot(share_error(values[0, number], count), unknown)
        errors[1, number] = shortfall.std() / np.sqrt(count) or unseen
    values[1, infinite_losses(*indices <= 1)] = inf
    errors[1, infinite_losses(*indices <= 2) | ~np.isfinite(errors[1])] = inf
    return values, errors, float(np.mean(winners > 1))


@quiet
def sampled_difference(first: Sampled, second: Sampled) -> Sampled:
    """The draws of A - B. Two that overflow alike count as equal."""
    draws = np.where(first.draws == second.draws, 0.0, first.draws - second.draws)
    a, b = first.tails, second.tails
    return Sampled(draws, TailIndices(min(a.lower, b.upper), min(a.upper, b.lower), 1.0))


@quiet
def sampled_ratio(first: Sampled, second: Sampled) -> Sampled:
    """The draws of A / B. Two that overflow or underflow alike count as equal."""
    draws = np.where(first.draws == second.draws, 1.0, first.draws / second.draws)
    draws = np.where(np.isnan(draws), -1.0, draws)
    index = min(first.tails.lower, first.tails.upper, second.tails.reciprocal)
    lower, upper = (index if side.any() else inf for side in (draws < 0, draws > 0))
    return Sampled(draws, TailIndices(lower, upper, 1.0))

"""Each arm's probability of being best and its expected loss, by quadrature.

With densities f and distribution functions F on the real line, and x(u) the map back,

    P(i is best) = integral of f_i prod_{j != i} F_j du
    loss of i    = integral of F_i (1 - prod_{j != i} F_j) dx(u)

Two arms' losses differ as their means do, so only the loss of the highest mean needs its integral.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from conjugate.analysis.arms.contest_grid import quick_contest
from conjugate.analysis.arms.lines import LOG_SLOPES, near_zero, on_the_line
from conjugate.analysis.arms.panels import UNDERFLOW, log_integrals
from conjugate.analysis.functions import Map
from conjugate.errors import ConvergenceError
from conjugate.probability import Continuous, Distribution
from conjugate.tools import Array, identity, log_complement, quantile_edges, quiet

_CANCELLATION = 2e-6
"""A loss that is a smaller share of the mean than this is not trusted to a difference of means."""


@quiet
def contest(laws: list[Continuous], sign: int) -> tuple[Array, Array, list[int]]:
    """P(best), the expected losses, and the arms with no finite mean. ``sign`` is -1 for least."""
    lines, back = on_the_line(laws)
    means = sign * np.array([law.mean() for law in laws])
    heavy = [] if np.isfinite(means.sum()) else np.flatnonzero(~np.isfinite(means)).tolist()
    infinite = np.zeros(len(laws), bool)
    if heavy:
        ends = np.zeros((2, len(laws)), bool)
        ends[:, heavy] = np.isinf([laws[arm].support() for arm in heavy]).T
        infinite = infinite_losses(*ends[::sign])
    top = int(np.where(infinite, -np.inf, np.where(means == means, means, np.inf)).argmax())
    gaps = means[top] - means
    gaps[top] = 0.0
    trusted = _CANCELLATION * abs(means[top])
    if not heavy and (quick := quick_contest(lines, back, sign, top)):
        probabilities, losses = quick[0], quick[1] + gaps
        if losses[gaps > 0].min(initial=np.inf) > trusted and (losses < trusted).sum() < 2:
            return probabilities, losses, heavy
    direct = ~infinite & ~(gaps > trusted)
    lines, unit = near_zero(laws, lines, Lineup(lines, sign).safest())
    arms = Lineup(lines, sign)
    probabilities, found = _carefully(arms, back, np.flatnonzero(direct))
    losses = np.where(infinite, np.inf, gaps)
    losses[direct] = unit * found
    losses[~direct] += losses[top]
    return probabilities, losses, heavy


def infinite_losses(heavy_below: Array, heavy_above: Array) -> Array:
    """A loss is infinite if the arm may be infinitely bad on average, or a rival as good."""
    return np.asarray(heavy_below | (heavy_above.sum() - heavy_above > 0))


class Lineup:
    """The arms' laws on the line, turned so that larger is better, and asked all at once."""

    def __init__(self, lines: list[Continuous], sign: int) -> None:
        self.sign, self.count = sign, len(lines)
        batch = _stacked(lines)
        self.batches = lines if batch is None else [batch]

    def log_density(self, u: Array) -> Array:
        """Arms by points."""
        return self._ask(lambda line, column: line.log_density(column), u)

    def log_tail(self, u: Array, upper: bool) -> Array:
        """Arms by points."""
        return self._ask(lambda line, column: line.log_tail(column, upper == (self.sign > 0)), u)

    def _ask(self, question: Callable[[Continuous, Array], Array], u: Array) -> Array:
        return np.concatenate([question(line, self.sign * u[:, None]).T for line in self.batches])

    def safest(self) -> int:
        """The arm whose worst case is best. All that decides the contest happens from there up."""
        worst = [line.quantile(1e-9, self.sign < 0) for line in self.batches]
        return int(np.argmax(self.sign * np.hstack(worst)))

    def edges(self) -> list[Array]:
        """For each arm, points that cut its density into simple pieces."""
        found = []
        for line in self.batches:
            marks = np.sort(line.landmarks(), axis=0)[::6] if not line.unimodal else None
            points = quantile_edges(line)
            points = points if marks is None else np.concatenate([points, marks])
            ends = np.reshape(line.support(), (2, -1))
            for inner, jumps in zip(points.reshape(len(points), -1).T, ends.T, strict=True):
                rounded = _on_lattice(np.unique(np.clip(inner, -1e150, 1e150)))
                found.append(self.sign * np.r_[rounded, jumps[np.isfinite(jumps)]])
        return found


def _stacked(parts: Sequence[Any]) -> Any:
    """One batch from laws of one kind whose parameters are floats or such laws; else None."""
    first = parts[0]
    if any(type(part) is not type(first) for part in parts):
        return None
    if type(first) is float:
        return np.array(parts)
    if not isinstance(first, Distribution) or type(first).__module__.split(".")[0] != "conjugate":
        return None
    columns = [_stacked([getattr(part, name) for part in parts]) for name in first.parameters]
    return None if any(column is None for column in columns) else type(first)(*columns)


def _on_lattice(points: Array) -> Array:
    """Move each point a little, to a round number that similar arms will share."""
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    step = 2.0 ** np.floor(np.log2(np.minimum(gaps[:-1], gaps[1:])))
    return np.asarray(np.round(points / step) * step) if len(points) > 1 else points


def _carefully(arms: Lineup, back: Map, direct: Array) -> tuple[Array, Array]:
    """Every probability, and the losses of the ``direct`` arms, from exact tails in logs."""

    def integrands(u: Array) -> Array:
        log_slope = LOG_SLOPES[back](arms.sign * u)
        return _integrands(arms.log_density(u), arms.log_tail(u, False), log_slope, direct)

    edges, centre = _first_edges(arms, back, direct)
    count = arms.count + len(direct)
    parts = [log_integrals(integrands, edges, count)]
    if back is identity:
        parts += [_beyond(arms, end, centre, direct) for end in edges[[0, -1]]]
    totals = np.exp(logsumexp(parts, axis=0))
    probabilities, losses = totals[: arms.count], totals[arms.count :]
    if not abs(probabilities.sum() - 1) < 2e-9:
        raise ConvergenceError(
            f"the probabilities of being best add up to {probabilities.sum():.12g}: "
            "an arm is too narrow for a float to resolve, or has mass beyond the floats"
        )
    return probabilities / probabilities.sum(), losses


def _integrands(log_f: Array, log_cdf: Array, log_slope: Array, direct: Array) -> Array:
    # Sums from either end leave each arm out with no subtraction, which would lose the small terms.
    rivals = np.zeros_like(log_cdf)
    rivals[1:] = np.cumsum(log_cdf[:-1], axis=0)
    rivals[:-1] += np.cumsum(log_cdf[:0:-1], axis=0)[::-1]
    beaten = log_cdf[direct] + log_complement(np.minimum(rivals[direct], 0.0)) + log_slope
    return np.concatenate([log_f + rivals, beaten])


def _first_edges(arms: Lineup, back: Map, direct: Array) -> tuple[Array, float]:
    """The arms' own edges, and a ladder from the narrowest arm's centre to far beyond them all."""
    each = arms.edges()
    edges = np.unique(np.concatenate(each))
    narrowest = np.unique(min(each, key=np.ptp))
    centre, unit = float(np.median(narrowest)), np.diff(narrowest, append=np.inf).min()
    unit = float(np.clip(unit, 1e-300, 1e150))
    reach = np.arcsinh(max(1e6 * np.abs(edges - centre).max() / unit, 1e6))
    ladder = centre + unit * np.sinh(np.linspace(-reach, reach, 2 * int(reach / 1.5)))
    if len(edges) > 100:  # arms far below the leaders need no detail where they cannot win
        log_best = partial(arms.log_tail, upper=False)
        first = bisect_left(edges, UNDERFLOW, key=lambda u: log_best(np.array([u])).sum())
        edges = np.concatenate([edges[max(first - 1, 0) :], *[each[arm] for arm in direct]])
    bends = [] if back is identity else [-36, -4, 0, 4, 36]
    return np.unique(np.r_[edges, ladder, bends]), centre


def _beyond(arms: Lineup, end: float, centre: float, direct: Array) -> Array:
    """What lies past an end of the grid, where each tail is a power of the distance.

    A Student t of 0.002 degrees of freedom has a quarter of its mass beyond the largest float.
    """
    at, upper, log_distance = np.array([end]), bool(end > centre), np.log(abs(end - centre))
    log_start = arms.log_tail(at, upper)
    power = np.exp(arms.log_density(at) + log_distance - log_start)
    power = np.where(log_start > 10 * UNDERFLOW, power, 1e3)

    def integrands(t: Array) -> Array:  # t is the log of the distance, in units of the end's
        log_outer = log_start - power * t
        log_cdf = log_complement(log_outer) if upper else log_outer
        rows = _integrands(log_outer + np.log(power), log_cdf, log_distance + t, direct)
        if upper:  # once the tails underflow, P(some rival is above) is their sum
            for row, arm in enumerate(direct, start=arms.count):
                faint = logsumexp(np.delete(log_outer, arm, axis=0), axis=0)
                rows[row] = np.where(
                    faint < -40, faint + log_cdf[arm] + log_distance + t, rows[row]
                )
        return rows

    if (log_start + max(log_distance, 0) < UNDERFLOW).all():
        return np.full(arms.count + len(direct), -np.inf)
    return log_integrals(
        integrands, np.r_[0, np.geomspace(1e-2, 1e9, 30)], arms.count + len(direct)
    )

"""P(best) and the loss from the arms' exact tails, in logs, by adaptive quadrature.

It is slower than the fixed rule, but serves arms of any shape: tiny, huge or heavy-tailed.
"""

from bisect import bisect_left

import numpy as np

from conjugate import Real
from conjugate.analysis.arms.scales import LOG_SLOPES, of_rivals
from conjugate.errors import ConvergenceError
from conjugate.probability import Continuous
from conjugate.tools import Array, log_complement, log_integral, quantile_edges

UNDERFLOW = -800.0
"""The log of a number that is 0 as a float, with some room for a peak between two nodes."""


def integrate(
    lines: list[Continuous], scale: str, sign: int, wanted: Array, bounds: Array | None
) -> tuple[Array, Array]:
    """Every P(best), and the losses of the arms at the positions ``wanted``.

    Each of ``lines`` is one arm, or a batch of arms. The losses are capped if there are ``bounds``.
    """
    edges, centre, reach = _edges(lines, scale, sign, wanted)

    def log_integrands(u: Array) -> Array:
        # Past the reach, u stands for a log distance, and the tails go on as powers. A Student t
        # of 0.002 degrees of freedom has a quarter of its mass beyond the largest float.
        near = np.clip(u, centre - reach, centre + reach) if scale == "linear" else u
        log_density, log_cdf, log_sf = _logs(lines, sign, near)
        log_slope = LOG_SLOPES[scale](sign * u)
        if (far := u != near).any():
            log_distance, is_above = abs(u - near) / reach, u > centre
            log_outer = np.where(is_above, log_sf, log_cdf)
            power = np.where(log_outer > -1e4, reach * np.exp(log_density - log_outer), 1e3)
            log_density = log_density - power * log_distance
            log_outer = log_outer - power * log_distance
            log_inner, log_slope = log_complement(log_outer), log_distance
            log_cdf = np.where(far, np.where(is_above, log_inner, log_outer), log_cdf)
            log_sf = np.where(far, np.where(is_above, log_outer, log_inner), log_sf)
        log_wins = log_density + of_rivals(log_cdf)
        if bounds is not None:
            below, above = u < bounds[0], u > bounds[1]
            log_cdf, log_sf = np.where(
                below | above, np.log([1.0 * above, below]), [log_cdf, log_sf]
            )
        # Where the rivals' tails are faint, the chance that one is above is their sum.
        faint = of_rivals(log_sf, np.logaddexp)[wanted]
        log_beaten = np.where(faint < -40, faint, log_complement(of_rivals(log_cdf)[wanted]))
        return np.concatenate([log_wins, log_cdf[wanted] + log_beaten + log_slope]).T

    if bounds is not None:
        edges = np.union1d(edges, bounds)
    count = sum(int(np.prod(line.batch_shape)) for line in lines)
    totals = np.exp(log_integral(log_integrands, edges, shared=True, log_floor=UNDERFLOW))
    if not abs((total := totals[:count].sum()) - 1) < 2e-9:
        raise ConvergenceError(
            f"the probabilities of being best add up to {total:.12g}: "
            "an arm is too narrow for a float to resolve, or has mass beyond the floats"
        )
    return totals[:count] / total, totals[count:]


def _logs(lines: list[Continuous], sign: int, u: Array) -> tuple[Array, Array, Array]:
    """The log density, cdf and survival function of sign * U, each by arm and point."""
    x = sign * u[:, None]
    logs: Real = [
        [it.log_density(x), it.log_tail(x, sign < 0), it.log_tail(x, sign > 0)] for it in lines
    ]
    log_density, log_cdf, log_sf = np.concatenate(logs, axis=-1).swapaxes(1, 2)
    # How far a cdf is short of 1 must come from the other tail, which keeps its digits.
    log_cdf = np.where(log_sf < log_cdf, log_complement(log_sf), log_cdf)
    return log_density, np.asarray(log_cdf), log_sf


def _edges(
    lines: list[Continuous], scale: str, sign: int, wanted: Array
) -> tuple[Array, float, float]:
    """The arms' quantiles, and a ladder from the narrowest arm's centre to far beyond them all.

    Also that centre, and how far the ladder reaches.
    """
    each = []
    for line in lines:
        quantiles, ends = quantile_edges(line), np.array(line.support()).reshape(2, -1)
        for inner, jumps in zip(quantiles.reshape(len(quantiles), -1).T, ends.T, strict=True):
            each.append(sign * np.r_[_rounded(np.unique(inner)), jumps[np.isfinite(jumps)]])
    edges, narrowest = np.unique(np.concatenate(each)), np.unique(min(each, key=np.ptp))
    centre = float(np.median(narrowest))
    unit = float(np.clip(np.diff(narrowest, append=np.inf).min(), 1e-140, 1e150))
    unit = min(unit, *[np.exp(-it.log_density(it.centre())).min() for it in lines])
    reach = 1e6 * max(np.abs(edges - centre).max(), unit)
    if len(edges) > 100:  # arms far below the leaders need no detail where they cannot win
        first = bisect_left(edges, UNDERFLOW, key=lambda u: _logs(lines, sign, u[None])[1].sum())
        edges = np.concatenate([edges[max(first - 1, 0) :], *[each[arm] for arm in wanted]])
    steps = np.geomspace(unit, reach, 2 + int((np.log(reach) - np.log(unit)) / 1.5))
    if scale == "linear":
        steps = np.r_[steps, reach * (1 + np.geomspace(1e-2, 1e9, 20))]
    else:
        edges = np.r_[edges, -36, -4, 0, 4, 36]  # where dx/du bends
    return np.unique(np.r_[edges, centre - steps, centre + steps]), centre, reach


def _rounded(points: Array) -> Array:
    """Move each point a little, to a round number that similar arms will share."""
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    step = 2.0 ** np.floor(np.log2(np.minimum(gaps[:-1], gaps[1:])))
    return np.asarray(np.round(points / step) * step) if len(points) > 1 else points

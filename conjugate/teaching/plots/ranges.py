"""The part of the number line that is worth showing."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from conjugate.analysis import unknowns
from conjugate.analysis.unknowns import nearest_turn
from conjugate.probability import Continuous
from conjugate.tools import Array

Span = tuple[float, float]

ROOM = 12
"""A view is at most this many times as wide as its subject."""

_FARTHEST = 1e300
_FARTHEST_LOG = 1e100  # matplotlib's log ticks overflow well before a float does


def atom(law: Any) -> float:
    """The probability of exactly 0, for a law that has a density everywhere else."""
    if law.discrete or isinstance(law, Continuous):
        return 0.0
    return float(np.mean(law.cdf(0.0) - law.cdf(-1e-300)))


def quantiles(law: Any, levels: Any) -> Array:
    """Quantiles, an atom aside. Those of a batch are roughly those of its members' average."""
    levels = np.asarray(levels, float)
    if law.batch_shape:
        each = law.ppf(levels.reshape(-1, *[1] * len(law.batch_shape))).reshape(len(levels), -1)
        rank = np.round(levels * (each.shape[1] - 1)).astype(int)
        found = np.sort(each)[np.arange(len(levels)), rank]
    else:
        if 0 < (mass := atom(law)) < 1:
            levels = levels * (1 - mass)
            levels = levels + mass * (levels > law.cdf(-1e-300))
        found = law.ppf(levels)
    return np.asarray(np.clip(found, -_FARTHEST, _FARTHEST))


def support(law: Any) -> Span:
    """The lowest and the highest value that any member allows."""
    low, high = law.support()
    return float(np.min(low)), float(np.max(high))


def is_angle(law: Any) -> bool:
    """Whether the density repeats after a full turn."""
    return unknowns.is_angle(law)


def on_one_turn(law: Any, spans: Iterable[Span]) -> list[Span]:
    """Spans of angles, moved into the turn that this law takes as its support."""
    limits = support(law)
    moved = [np.add(it, nearest_turn(np.mean(it), np.mean(limits)) - np.mean(it)) for it in spans]
    return [tuple(np.clip(it, *limits)) for it in moved]


def needs_log_axis(law: Any) -> bool:
    """Whether the tail is so long that a linear axis would squeeze the peak into a line."""
    if law.discrete or support(law)[0] < 0 or support(law)[1] <= 1:
        return False
    median, high = quantiles(law, [0.5, 0.95])
    return bool(high > 30 * median or high == _FARTHEST)


def bulk(law: Any, log: bool = False) -> Span:
    """The central 99.8%, less the far part of a heavy tail."""
    points = quantiles(law, [0.001, 0.05, 0.5, 0.95, 0.999])
    if log:
        low, high = np.exp(fenced(*np.log(_loggable(np.delete(points, 2)))))
        return low, high
    least, low, median, high, most = points.tolist()
    low, high = fenced(least, low, high, most, slack=10.0 * law.discrete)
    if law.batch_shape or hasattr(law, "components") or np.isfinite(support(law)).all():
        return low, high
    # Under the heaviest tails, even the central 90% would squeeze the peak into a line.
    reach = float(6 * np.exp(-law.log_density(median))) or math.inf
    return max(low, median - reach), min(high, median + reach)


def _loggable(values: Any) -> Array:
    return np.asarray(np.clip(values, 1 / _FARTHEST_LOG, _FARTHEST_LOG))


def of_sample(values: Array, tail: float = 0.0) -> Span:
    """The range of some numbers, less any that lie far from the rest."""
    least, low, high, most = np.quantile(values, [tail, 0.05, 0.95, 1 - tail], method="nearest")
    return fenced(least, low, high, most) if low < high else (least, most)


def is_resolved(low: float, high: float) -> bool:
    """Whether a span holds enough floats for a grid."""
    return high - low > 1000 * math.ulp(max(-low, high, 1e-150))


def fenced(least: float, low: float, high: float, most: float, slack: float = 0.0) -> Span:
    """From ``least`` to ``most``, but no further outside ``low`` to ``high`` than 3/4 of that."""
    reach = 0.75 * (high - low) + slack
    return max(least, low - reach), min(most, high + reach)


def hull(spans: Iterable[Span]) -> Span:
    """The least span that holds them all."""
    lows, highs = zip(*spans, strict=True)
    return float(min(lows)), float(max(highs))


def view(
    subject: Span,
    others: Iterable[Span] = (),
    limits: Span = (-math.inf, math.inf),
    log: bool = False,
) -> Span:
    """The subject with a margin, and each other span that fits without dwarfing it.

    The view stays within the limits, and runs up to one that is near.
    """
    if log:
        ends = np.log(_loggable([subject, *others]))
        low, high = view(tuple(ends[0]), map(tuple, ends[1:]))
        return max(math.exp(low), limits[0]), math.exp(high)
    low, high = subject
    most = ROOM * (high - low)
    for other in others:
        wider = hull([(low, high), other])
        low, high = wider if wider[1] - wider[0] <= most else (low, high)
    margin = max(0.05 * (high - low), 1e-13 * abs(high)) or 1.0
    return (
        limits[0] if low - limits[0] < 5 * margin else low - margin,
        limits[1] if limits[1] - high < 5 * margin else high + margin,
    )


def spaced(span: Span, count: int, log: bool = False) -> Array:
    """Points that look evenly spaced on the axis."""
    return np.asarray((np.geomspace if log else np.linspace)(*span, count))

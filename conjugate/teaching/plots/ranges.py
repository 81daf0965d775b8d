"""The part of the number line that is worth showing."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugate.tools import Array

Span = tuple[float, float]

ROOM = 12
"""A view is at most this many times as wide as its subject."""

FARTHEST = 1e300
_FARTHEST_LOG = 1e100  # matplotlib's log ticks overflow well before a float does


def logs(values: ArrayLike) -> Array:
    """Logarithms, of the values as far as a log axis can show them."""
    return np.asarray(np.log(np.clip(values, 1 / _FARTHEST_LOG, _FARTHEST_LOG)))


def nearest_turn(angles: Any, near: ArrayLike, period: float | None) -> Any:
    """The same angles, within half a period of ``near``. With no period, they are no angles."""
    return angles - period * np.round(np.subtract(angles, near) / period) if period else angles


def of_sample(values: Array, tail: float = 0.0) -> Span:
    """The range of some numbers, less any that lie far from the rest."""
    least, low, high, most = np.quantile(values, [tail, 0.05, 0.95, 1 - tail], method="nearest")
    return fenced(least, low, high, most) if low < high else (least, most)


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
        ends = logs([subject, *others])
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

"""Root finding over whole arrays, which cannot leave its bracket or run for ever."""

from collections.abc import Callable

import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import Array, Real
from conjugate.numerics.elementwise import HUGE, quiet

MAX_STEPS = 300


@quiet
def find_root(
    function: Callable[[Array], tuple[Real, Real]],
    start: Real,
    low: Real,
    high: Real,
    tolerance: float = 1e-11,
) -> Array:
    """Where an increasing function comes within `tolerance` of zero, or jumps across it.

    `function` returns its value and its slope, or None for the slope to have secants used.
    A Newton step is taken if it stays in the bracket and the last one helped. If not, the bracket
    is halved or, while it is still open, widened. A root beyond the floats is infinite.
    """
    x = np.asarray(start, dtype=float)
    last_x = last_value = np.full((), np.nan)
    done, reach = np.False_, np.ones(())
    for _ in range(MAX_STEPS):
        value, slope = function(x)
        if np.any(np.isnan(value) & ~done):
            break
        if slope is None:
            slope = (value - last_value) / (x - last_x)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        newton, middle = x - value / slope, halfway(low, high)
        inside = (low < newton) & (newton < high)
        escaped = (low >= HUGE) | (high <= -HUGE)
        close = abs(value) <= tolerance
        x = np.where(done, x, np.where(close & inside, newton, np.where(escaped, x * np.inf, x)))
        # A step too small to change x ends the search, unless a secant or a pole made it so.
        stalled = (newton == x) & (abs(value) < 1e-6)
        done = done | close | escaped | stalled | (middle == low) | (middle == high)
        if done.all():
            return x
        trusted = inside & ~(np.abs(value) > 0.7 * abs(last_value))
        widen = ~trusted & np.isinf(high - low)
        outward = np.clip(x - np.sign(value) * reach * (1 + 1e-3 * abs(x)), -HUGE, HUGE)
        reach = np.where(widen, 2 * reach**1.5, reach)
        last_x, last_value = x, value
        x = np.where(done, x, np.where(trusted, newton, np.where(widen, outward, middle)))
    raise ConvergenceError("the search for a quantile or a level of the density did not settle")


def halfway(low: Real, high: Real) -> Array:
    """The float with as many floats below it as above, so that 64 halvings close any bracket."""
    below, above = (np.sign(x).astype(np.int64) * np.abs(x).view(np.int64) for x in (low, high))
    rank = (below >> 1) + (above >> 1) + (below & above & 1)
    return np.asarray(np.copysign(np.abs(rank).view(float), rank))


@quiet
def first_integer(reached: Callable[[Array], Real], start: Real, low: Real, high: Real) -> Array:
    """The least whole number from `low` to `high` at which `reached` turns true, and stays so."""
    x = np.clip(np.floor(start), low, high)
    low, stride = low - 1.0, 1.0
    for step in range(MAX_STEPS):
        yes = reached(x) | (x >= high)
        low, high = np.where(yes, low, x), np.where(yes, x, high)
        wide = (low > 0) & (high > 4 * low)
        middle = np.floor(np.where(wide, np.sqrt(low) * np.sqrt(high), low / 2 + high / 2))
        done = (low >= HUGE) | (np.isfinite(middle) & ((middle <= low) | (middle >= high)))
        if done.all():
            return np.asarray(high)
        # Stride away from the start until the answer is bracketed, and then bisect.
        ahead = np.clip(np.where(yes, x - stride, x + stride), -HUGE, HUGE)
        ahead = np.where(yes, np.maximum(ahead, middle), np.minimum(ahead, middle))
        x = np.where(done, x, ahead)
        stride *= 4.0 if step < 24 else stride
    raise ConvergenceError("the search for a quantile did not settle")

"""Root finding over whole arrays, which cannot leave its bracket or run for ever."""

from collections.abc import Callable
from math import nan

import numpy as np

from conjugate.errors import ConvergenceError
from conjugate.numerics.arrays import HUGE, Array, Real, plain
from conjugate.numerics.branches import some, where
from conjugate.numerics.elementwise import clip, divide, quiet

MAX_STEPS = 300


@quiet
def find_root(
    function: Callable[[Real], tuple[Real, Real]],
    start: Real,
    low: Real,
    high: Real,
    tolerance: Real = 1e-11,
    first_slope: Real = nan,
) -> Real:
    """Where an increasing function comes within `tolerance` of zero, or jumps across it.

    `function` returns its value and its slope. If the slope is None, secants are used, after a
    step by `first_slope`. A Newton step is taken if it stays between `low` and `high` and the last
    one helped. If not, the bracket is halved or, while it is still open, widened. A root beyond
    the floats is infinite.

    Examples
    --------
    >>> round(find_root(lambda x: (x * x - 2, 2 * x), 1.0, 0.0, 2.0), 10)
    1.4142135624
    """
    x: Real = plain(start + 0.0)
    low, high = plain(low + 0.0), plain(high + 0.0)
    searching: Real = True
    stride: Real = 1.0
    last_x = last_value = nan
    for step in range(MAX_STEPS):
        found, slope = function(x)
        value: Real = plain(found)
        if some(searching & (value != value)):
            break
        if slope is None:
            slope = divide(value - last_value, x - last_x) if step else first_slope
        newton, size = x - divide(value, slope), abs(value)
        low, high = where(value < 0, x, low), where(value < 0, high, x)
        inside = (low < newton) & (newton < high)
        # A step too small to change x ends the search, unless a secant or a pole made it so.
        moving = (size > tolerance) & ((newton != x) | (size >= 1e-6))
        trusted = where(size > 0.7 * abs(last_value), False, inside)
        last_x, last_value = x, value
        x = where(searching & where(moving, trusted, inside), newton, x)
        searching = searching & moving
        if some(stuck := where(trusted, False, searching)):
            middle, is_open = halfway(low, high), np.isinf(high - low)
            outward = clip(x - np.sign(value) * stride * (1 + 1e-3 * abs(x)), -HUGE, HUGE)
            stride = np.where(stuck & is_open, 2 * stride**1.5, stride)
            escaped = (low >= HUGE) | (high <= -HUGE)
            ended = escaped | (middle == low) | (middle == high)
            safe = np.select([escaped, ended, is_open], [x * np.inf, x, outward], middle)
            x, searching = plain(where(stuck, safe, x)), searching & ~(stuck & ended)
            searching = searching if searching.ndim else bool(searching)
        if not some(searching):
            return plain(x)
    raise ConvergenceError("the search for a quantile or a level of the density did not converge")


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
    raise ConvergenceError("the search for a quantile did not converge")

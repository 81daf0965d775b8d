"""A hypothesis strategy for each kind of domain.

Numbers have two significant digits, so that a failing example reads well and still rounds.
"""

import math
from functools import singledispatch
from typing import Any

import attrs
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from conjugate import domains
from conjugate.combinators.hurdle import OrZero
from conjugate.combinators.mixture import LogShares
from conjugate.domains import DIMENSION, Domain, Interval, Known
from conjugate.errors import UnsupportedError

# Every choice is among fewer than 100. Hypothesis mixes larger numbers from the loaded source
# files into its draws, and the examples would then depend on what else had been imported.
_LEADING = [2, 3, 7, 5, 4, 9, 6, 8, 1]
_MANTISSAS = _LEADING + [tenths / 10 for tenths in range(11, 100) if tenths % 10]
_SIGNS = st.sampled_from([1, -1])
_RARELY: st.SearchStrategy[Any] = st.sampled_from([False] * 7 + [True])
_LABELS = [None, ["red", "green", "blue", "grey"], [1, 0, 30, 20]]


@attrs.frozen
class Scale:
    """How large the drawn numbers are.

    Parameters
    ----------
    decades
        Sizes run from ``10 ** -decades`` to just under ``10 ** (decades + 1)``.
    origin
        Added to every number that has no bounds.
    twist
        Which value is the simplest. Neighbours differ in it, so a shrunk prior is asymmetric.
    """

    decades: int = 6
    origin: float = 0.0
    twist: int = 0

    def twisted(self, by: int) -> "Scale":
        """The same sizes, with another simplest value."""
        return Scale(self.decades, self.origin, self.twist + by)

    def size(self, draw: st.DrawFn, lowest: int | None = None) -> float:
        """A positive number, whose exponent is at least ``lowest`` if that is given."""
        index = draw(st.integers(0, len(_MANTISSAS) - 1)) + self.twist % len(_LEADING)
        exponent = draw(st.integers(-self.decades if lowest is None else lowest, self.decades))
        return float(f"{_MANTISSAS[index % len(_MANTISSAS)]}e{exponent}")


@st.composite
def values(
    draw: st.DrawFn, domain: Domain, known: Known | None = None, scale: Scale | None = None
) -> Any:
    """One value of a domain as a user would give it: a number, a label or nested lists.

    ``known`` holds the lengths of its axes, and the constants and covariates that it names.
    """
    return draw_value(domain, draw, known or {}, scale or Scale())


@singledispatch
def draw_value(domain: Domain, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    """Draw one value. Teach it a new kind of domain with ``@draw_value.register``."""
    raise UnsupportedError(
        f"no strategy draws from {type(domain).__name__}: "
        "add one with @conjugate.testing.strategies.draw_value.register"
    )


@draw_value.register
def _interval(domain: Interval, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    if domain.exposure and known[domain.exposure] == 0:
        return np.zeros(domain.event_shape(known), int).tolist()
    low = max(domain.low, known[domain.floor]) if domain.floor else domain.low
    high = min(domain.high, known[domain.ceiling]) if domain.ceiling else domain.high
    number = _whole if domain.whole else _fractional
    shape, cells = domain.event_shape(known), list[Any]()
    for position in range(math.prod(shape)):
        sizes = scale.twisted(position)
        if domain.total:  # the last of each row takes what the others have left
            left = known[domain.total] - sum(cells[position - position % shape[-1] :])
            is_last = (position + 1) % shape[-1] == 0
            cells.append(left if is_last else number(domain, draw, low, min(high, left), sizes))
        else:
            cells.append(number(domain, draw, low, high, sizes))
    value = np.reshape(cells, shape).tolist()
    assume(np.all(domain.contains(np.asarray(value, float), known)))
    return value


def _whole(domain: Interval, draw: st.DrawFn, low: float, high: float, scale: Scale) -> int:
    step = int(scale.size(draw, lowest=-1))
    first = math.ceil(max(low, domain.least)) if low > -math.inf else None
    last = math.floor(min(high, domain.most)) if high < math.inf else None
    if first is None:
        return draw(_SIGNS) * step if last is None else last - step
    if last is None:
        return first + step
    assume(first <= last)
    step %= last - first + 1
    return first + step if draw(_SIGNS) > 0 else last - step


def _fractional(domain: Interval, draw: st.DrawFn, low: float, high: float, scale: Scale) -> float:
    size, ends = scale.size(draw), [end for end in (low, high) if math.isfinite(end)]
    if not ends:
        origin = 0.0 if domain.period else scale.origin
        return origin if draw(_RARELY) else origin + draw(_SIGNS) * size
    closed = [end for end in ends if domain.least <= end <= domain.most]
    if closed and draw(_RARELY):
        return draw(st.sampled_from(closed))
    if len(ends) == 2:
        return low + (high - low) * size / (1 + size)
    return low + size if low > -math.inf else high - size


@draw_value.register
def _df(domain: domains.DegreesOfFreedom, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    return known[DIMENSION] - 1 + scale.size(draw)


@draw_value.register
def _matrix(domain: domains.PositiveDefinite, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    """Variances of any size, with correlations of either sign."""
    side = known[domain.axes[0]]
    factor = np.eye(side)
    for position, index in enumerate(zip(*np.tril_indices(side, -1), strict=True)):
        factor[index] = draw(_SIGNS) * Scale(0, twist=scale.twist + position).size(draw) / 4
    sd = np.sqrt([scale.twisted(position).size(draw) for position in range(side)])
    factor *= (sd / np.linalg.norm(factor, axis=1))[:, None]
    return [[float(f"{cell:.4g}") for cell in row] for row in factor @ factor.T]


@draw_value.register
def _category(domain: domains.Category, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    index = (draw(st.integers(0, min(known[DIMENSION], 100) - 1)) + scale.twist) % known[DIMENSION]
    return index if known.get("labels") is None else known["labels"][index]


@draw_value.register
def _labels(domain: domains.Labels, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    names: Any = draw(st.sampled_from(_LABELS))
    return names and names[: known[DIMENSION]]


@draw_value.register
def _or_zero(domain: OrZero, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    is_zero = (draw(st.integers(0, 2)) + scale.twist) % 3 == 0
    return 0 if is_zero else draw_value(domain.amounts, draw, known, scale)


@draw_value.register
def _shares(domain: LogShares, draw: st.DrawFn, known: Known, scale: Scale) -> Any:
    sizes = [scale.twisted(position).size(draw) for position in range(known[domain.axes[0]])]
    if len(sizes) > 1 and draw(_RARELY):
        sizes[0] = 0.0
    return [size / sum(sizes) for size in sizes]

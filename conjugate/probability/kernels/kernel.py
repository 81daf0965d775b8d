"""A log density up to a constant, with what the quadrature needs to know about it."""

import math
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from conjugate.domains import Interval, Known
from conjugate.errors import ConjugateError
from conjugate.numerics.arrays import Array, Real, Shape, column
from conjugate.probability.parameters import same

EPSILON = 2.0**-53
DEPTH = 34.0
"""A kernel has died away once its logarithm is this far below the peak."""
SMALL_TAIL = 1e-4
"""A smaller tail gets an integral of its own, since a table's error is absolute."""


@attrs.frozen(eq=False)
class Kernel:
    """A batch of log kernels, each the sum of the `terms` that a function gives.

    Parameters
    ----------
    terms
        ``terms(x, strict)`` is a list. If `strict`, it raises where it would give NaN.
    known
        The values of any bounds that the support names.
    hopeless
        A rounding error so large that the kernel may as well be NaN.
    is_cheap
        Whether it is worth looking for more mass far beyond where the kernel dies away.
    like
        For a kernel that already integrates to 1, a distribution whose mass lies nearby.
    near
        For an angle, a value that its peak must be within half a turn of.
    """

    terms: Callable[[Any, bool], list[Real]]
    shape: Shape
    known: Known = attrs.field(factory=dict)
    hopeless: Real = np.inf
    is_normalised: bool = False
    like: Any = None
    is_cheap: bool = True
    strict: bool = False
    near: Real = 0.0

    def __eq__(self, other: Any) -> bool:
        return type(other) is Kernel and same([self.terms, self.near], [other.terms, other.near])

    def __call__(self, x: Any) -> Real:
        return sum(self.terms(x, self.strict))

    def rounding(self, x: Any) -> Real:
        """How far rounding may move the log kernel: large terms may have a small sum."""
        sizes = (np.abs(term) for term in self.terms(x[None], False))
        error = EPSILON * sum(sizes, np.zeros((1, *self.shape)))[0]
        return np.where(error < self.hopeless, error, np.nan)

    def ends(self, domain: Interval) -> tuple[Real, Real]:
        """The lowest and the highest value in a domain."""
        if domain.period:  # one turn, with the mass in its middle
            angles = domain.period * column(np.arange(-31, 33) / 64, self.shape)
            middle = angles.ravel()[np.argmax(self(angles + np.zeros(self.shape)), axis=0)]
            middle = middle - domain.period * np.round((middle - self.near) / domain.period)
            return middle - domain.period / 2, middle + domain.period / 2
        low = np.maximum(domain.low, self.known[domain.floor] if domain.floor else -np.inf)
        high = np.minimum(domain.high, self.known[domain.ceiling] if domain.ceiling else np.inf)
        return (np.ceil(low), np.floor(high)) if domain.whole else (low, high)


def in_rows(function: Callable[[Array], Real], x: Real, batch: Shape, cells: int) -> Array:
    """`function(x)`, on about this many `cells` at a time. The batch's axes are never split."""
    shape = np.broadcast_shapes(np.shape(x), batch)
    split = len(shape) - len(batch)
    rows = np.broadcast_to(x, shape).reshape(math.prod(shape[:split]), *shape[split:])
    blocks = np.array_split(rows, max(1, min(len(rows), math.ceil(rows.size / cells))))
    return np.concatenate([function(block) for block in blocks]).reshape(shape)


def elementwise(
    name: str,
    function: Callable[[Any], Any],
    x: Any,
    strict: bool,
    error: type[ConjugateError],
    count: int | None = 1,
) -> list[Array]:
    """What a user's function gives at the points `x`: `count` arrays, or any number if None.

    An answer of the wrong shape is refused, and so is NaN if `strict`.
    """
    parts = x if isinstance(x, dict) else {"": x}
    shape = np.broadcast(*parts.values()).shape
    try:
        values = _as_arrays(function(x))
        full = np.broadcast(*values, *parts.values()).shape
    except (TypeError, ValueError, LookupError) as cause:
        raise error(
            f"`{name}` must give a number for each element of an array, so use NumPy's functions "
            f"and no `if`. On an array of shape {shape} it failed: {cause}"
        ) from cause
    if count not in (None, len(values)):
        raise error(f"`{name}` gave {len(values)} values, but must give {count}")
    if shape and full != shape:
        raise error(f"`{name}` gave the shape {full} for an array of shape {shape}")
    if any(value.ndim < len(shape) for value in values):  # right for a constant, but not for a sum
        one = {key: np.ravel(part)[:1] for key, part in parts.items()}
        for value, alone in zip(values, _as_arrays(function(one.get("", one))), strict=True):
            if value.ndim < len(shape) and not np.array_equal(value, alone, equal_nan=True):
                raise error(f"`{name}` gave the shape {value.shape} for an array of shape {shape}")
    for value in values if strict else []:
        if (bad := np.broadcast_to(np.isnan(value), full)).any():
            at = {key: float(np.broadcast_to(part, full)[bad][0]) for key, part in parts.items()}
            raise error(f"`{name}` is NaN at {at.get('', at)}, but must be a number there")
    return values


def _as_arrays(answer: Any) -> list[Array]:
    return [np.asarray(it, float) for it in (answer if type(answer) in (tuple, list) else [answer])]

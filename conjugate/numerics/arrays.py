"""Types and limits shared by every layer."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from conjugate.errors import InvalidDataError, TooLargeError

Real: TypeAlias = Any
"""A float or an array of floats. One formula serves both, which no static type expresses."""

Floats: TypeAlias = float | NDArray[np.float64]
"""What a user gets back: a float for one distribution and one value, or else an array."""

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None


class _HasArray(Protocol):
    def __array__(self) -> Array: ...


_Nested: TypeAlias = float | _HasArray | Mapping[Any, float] | Sequence["_Flat"]
_Flat: TypeAlias = float | _HasArray | Sequence[float] | Sequence[Sequence[float]]


class Numbers(Protocol):
    """The annotation of a numeric field: given as numbers in any container, and held as `Real`."""

    def __get__(self, belief: object, family: object = None) -> Real: ...

    def __set__(self, belief: object, given: _Nested) -> None: ...


TINY = float(np.finfo(float).tiny)
HUGE = float(np.finfo(float).max)

MAX_CELLS = 500_000_000
"""The most numbers that one result may hold: 4 GB of float64."""


def require_room(what: str, *sizes: int) -> None:
    """Refuse, before allocating it, a result with these dimensions if it is too large."""
    if (cells := math.prod(sizes)) > MAX_CELLS:
        raise TooLargeError(f"{what} would hold {cells:,} numbers; the limit is {MAX_CELLS:,}")


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """An option that counts something, as an int. 1e6 is as good as 1_000_000."""
    try:
        number = operator.index(int(value) if isinstance(value, float) else value)
        if number == value and number >= least and not isinstance(value, bool):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidDataError(f"{name} is {value!r}, but must be a whole number, at least {least}")


def generator(seed: Seed) -> np.random.Generator:
    """The generator for an `rng` or `random_state` argument."""
    try:
        if isinstance(seed, np.timedelta64):  # NumPy counts it among the integers
            raise TypeError("a duration is no seed")
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InvalidDataError(
            f"the random seed is {seed!r}, but must be None, a whole number or a numpy Generator"
        ) from error


def plain(value: Real) -> Floats:
    """A lone number as a Python float; an array as it is."""
    if type(value) is float:
        return value
    return value if getattr(value, "ndim", 0) else float(value)


def column(values: Any, shape: Shape) -> Array:
    """`values` along a new axis in front of `shape`."""
    return np.asarray(values).reshape((-1,) + (1,) * len(shape))


def widen(rows: Array, shape: Shape) -> Array:
    """Rows of a batch's shape, broadcast to rows of `shape`."""
    padded = rows.reshape(len(rows), *[1] * (len(shape) + 1 - rows.ndim), *rows.shape[1:])
    return np.broadcast_to(padded, (len(rows), *shape))

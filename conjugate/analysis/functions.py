"""A user's function of the unknown, which may be written for one value or for many."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from conjugate import Real
from conjugate.errors import InvalidDataError
from conjugate.tools import Array, quiet

Map = Callable[[Real], Real]

FEWEST_TRIALS = 32
"""So many values, or the square root of their number, are tried alone as well as at once."""


def map_values(function: Map, theta: Any) -> Any:
    """Apply a function to each array in a value of the unknown, which may be nested dicts."""
    if isinstance(theta, Mapping):
        return {name: map_values(function, part) for name, part in theta.items()}
    return function(theta)


@quiet
def evaluate(name: str, function: Map, thetas: Any, count: int) -> Array:
    """The function at ``count`` values of the unknown, which lie along the first axis.

    It is called on all at once if that agrees with calling it on some alone: ``p[0]`` must stay the
    first share and not become the first draw, and ``p.max()`` must stay the largest of one draw.
    """
    tried = np.linspace(0, count - 1, min(max(math.isqrt(count), FEWEST_TRIALS), count)).astype(int)
    expected = _attempt(_one_by_one, function, map_values(lambda part: part[tried], thetas))
    if len(tried) == count and not isinstance(expected, Exception):
        return np.asarray(expected)
    for arrange in np.copy, lambda part: np.moveaxis(part, 0, -1).copy():
        values = _attempt(_at_once, function, map_values(arrange, thetas), count)
        if not isinstance(values, Exception) and (
            isinstance(expected, Exception)
            or (
                np.allclose(values[tried], expected, rtol=1e-9, atol=0, equal_nan=True)
                # A rare event that one answer for all the draws has hidden leaves only a constant.
                and not (_has_vectors(thetas) and np.all(values == values[0]))
            )
        ):
            return np.asarray(values)
    values = _attempt(_one_by_one, function, map_values(np.copy, thetas))
    if isinstance(values, Exception):
        raise InvalidDataError(
            f"{name} must give one real number for a value of the unknown, but: {values!r}"
        ) from values
    return np.asarray(values)


def require_numbers(name: str, values: Array, thetas: Any) -> None:
    """Refuse a function whose values include NaN."""
    if (bad := np.isnan(values)).any():
        theta = map_values(lambda part: part[bad.argmax()].tolist(), thetas)
        raise InvalidDataError(f"{name} is nan at theta = {theta}, but must be a number")


def _has_vectors(thetas: Any) -> bool:
    if isinstance(thetas, Mapping):
        return any(map(_has_vectors, thetas.values()))
    return np.ndim(thetas) > 1


def _at_once(function: Map, thetas: Any, count: int) -> Array:
    values = np.asarray(function(thetas))
    if values.dtype.kind not in "biuf" or values.shape != (count,):
        raise TypeError("it gave no number for each value")
    return values.astype(float)


def _one_by_one(function: Map, thetas: Any) -> Array:
    return np.array([_at(function, theta) for theta in _each(thetas)], float)


def _each(thetas: Any) -> Iterable[Any]:
    if not isinstance(thetas, Mapping):
        return np.asarray(thetas)
    rows = zip(*map(_each, thetas.values()), strict=True)
    return (dict(zip(thetas, row, strict=True)) for row in rows)


def _at(function: Map, theta: Any) -> float:
    """One answer. Where NumPy gives inf or nan, `math` raises."""
    try:
        value = function(theta)
    except OverflowError:
        return np.inf
    except ValueError as error:
        if str(error).startswith(("math domain error", "expected a")):
            return np.nan
        raise
    if not isinstance(value, float | int) and (
        np.ndim(value) or np.asarray(value).dtype.kind not in "biuf"
    ):
        raise TypeError(f"it gave {value!r:.60}")
    return float(value)


def _attempt(action: Callable[..., Any], *args: Any) -> Any:
    try:
        return action(*args)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        return error

"""Calls to a user's function of the unknown."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugate.errors import InvalidDataError
from conjugate.numerics.arrays import Array, Real
from conjugate.numerics.elementwise import quiet


def map_values(function: Callable[[Any], Any], theta: Any) -> Any:
    """Apply a function to each array in a value of the unknown, which may be nested dicts."""
    if isinstance(theta, Mapping):
        return {name: map_values(function, part) for name, part in theta.items()}
    return function(theta)


@quiet
def evaluate(
    function: Callable[[Any], Any],
    thetas: Any,
    *,
    vectorized: bool,
    name: str,
    allow_nan: bool = False,
) -> Array:
    """A user's function, the argument `name`, at each of `thetas`: one float for each.

    `thetas` is an array with a value in each row, or a dict of such. A `vectorized` function gets
    them all at once, and any other gets one in each call. NaN is refused unless `allow_nan`.

    Examples
    --------
    >>> evaluate(max, np.array([[1, 2], [4, 3]]), vectorized=False, name="on")
    array([2., 4.])
    """
    if not isinstance(vectorized, bool | np.bool_):
        raise InvalidDataError(f"`vectorized` is {vectorized!r}, but must be True or False")
    count, copies = _count(thetas), map_values(np.copy, thetas)  # the function may change them
    if vectorized:
        wanted = f"with `vectorized=True`, `{name}` must give a number for each row of its argument"
    else:
        wanted = f"`{name}` must give one real number for one value of the unknown"
    try:
        at_one = partial(_at_one, function, allow_nan)
        values = np.asarray(function(copies) if vectorized else list(map(at_one, _each(copies))))
        if values.dtype.kind == "O":
            values = np.array([float(value) for value in values.flat]).reshape(values.shape)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise InvalidDataError(f"{wanted}, but: {error!r}") from error
    if values.dtype.kind not in "biuf" or values.shape != (count,):
        raise InvalidDataError(f"{wanted}, but for {count} values it gave {values!r:.80}")
    if not allow_nan and (bad := np.isnan(values)).any():
        theta = map_values(lambda part: np.asarray(part[bad.argmax()]).tolist(), thetas)
        raise InvalidDataError(f"`{name}` is nan at theta = {theta}, but must be a number")
    return values.astype(float)


def _at_one(function: Callable[[Any], Any], allow_nan: bool, theta: Any) -> Real:
    """Where NumPy gives inf or nan, `math` raises."""
    try:
        return function(theta)
    except OverflowError:
        return math.inf
    except (ValueError, ZeroDivisionError):
        if allow_nan:
            return math.nan
        raise


def _count(thetas: Any) -> int:
    return _count(next(iter(thetas.values()))) if isinstance(thetas, Mapping) else len(thetas)


def _each(thetas: Any) -> Iterable[Any]:
    if not isinstance(thetas, Mapping):
        return np.asarray(thetas)
    rows = zip(*map(_each, thetas.values()), strict=True)
    return (dict(zip(thetas, row, strict=True)) for row in rows)

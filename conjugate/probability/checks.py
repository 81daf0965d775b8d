"""Checks of a distribution's parameters and of the arguments of its methods."""

from collections.abc import Callable
from math import inf
from numbers import Number
from typing import Any

import numpy as np

from conjugate.errors import ConjugateError, ConvergenceError, InvalidDataError, InvalidPriorError
from conjugate.numerics.arrays import Real, Shape, plain, require_room


def checked(
    name: str,
    value: Any,
    holds: Callable[[Real], Real],
    allowed: str,
    error: type[ConjugateError] = InvalidPriorError,
) -> Real:
    """`value` as a float or a float64 array, provided that `holds` is true of every element."""
    if type(value) is float and holds(value):
        return value
    try:
        given = np.asarray(value)
        if given.dtype.kind in "biuf":
            numbers = given.astype(float, copy=False)
        else:  # what is no real number becomes NaN, which nothing allows
            given = np.asarray(value, dtype=object)
            numbers = np.reshape([_number(item) for item in given.flat], given.shape)
    except (TypeError, ValueError, OverflowError) as cause:
        raise error(f"{name} must be {allowed}, or a rectangular array of such") from cause
    if isinstance(value, np.ma.MaskedArray):
        given = numbers = np.where(value.mask, np.nan, numbers)
    good = holds(numbers)
    if not good.all():
        position = tuple(map(int, np.unravel_index(np.argmin(good), numbers.shape)))
        place = str(list(position)) if position else ""
        raise error(f"{name}{place} is {given.item(position)!r}, but must be {allowed}")
    return plain(numbers)


def _number(item: Any) -> float:
    is_real = isinstance(item, Number) and not isinstance(item, complex | np.complexfloating)
    return float(item) if is_real else np.nan


def parameter(
    name: str, value: Any, holds: Callable[[Real], Real], allowed: str, *earlier: Any
) -> Real:
    """A checked parameter that broadcasts with the `earlier` ones and that no caller can change."""
    value = checked(name, value, holds, allowed)
    if type(value) is float:
        return value
    broadcast(name, value.shape, *map(shape_of, earlier), error=InvalidPriorError)
    return value.copy() if value.flags.writeable else value


def positive(name: str, value: Any, *earlier: Any) -> Real:
    """A parameter that is positive, and small enough that a few of them can be added."""
    if isinstance(value, (float, int)) and 0 < value < 1e307:
        return float(value)
    allowed = "positive and finite, below 1e307"
    return parameter(name, value, lambda v: (v > 0) & (v < 1e307), allowed, *earlier)


def non_negative(name: str, value: Any, *earlier: Any) -> Real:
    """A parameter that is finite and at least 0."""
    return parameter(name, value, lambda v: (v >= 0) & (v < inf), "finite, at least 0", *earlier)


def finite(name: str, value: Any, *earlier: Any) -> Real:
    """A parameter that is any finite number."""
    if type(value) is float and -inf < value < inf:
        return value
    return parameter(name, value, np.isfinite, "a finite number", *earlier)


def points(x: Any, name: str = "x") -> Real:
    """Where a density or a tail is asked for: any real numbers, infinities included."""
    return checked(name, x, lambda v: v == v, "a real number", InvalidDataError)


def probabilities(name: str, p: Any) -> Real:
    """An argument that is a probability."""
    return checked(name, p, lambda v: (v >= 0) & (v <= 1), "from 0 to 1", InvalidDataError)


def answered(distribution: Any, log_probability: Real) -> Real:
    """A log probability for a user, who is never given NaN."""
    value = plain(log_probability)
    if value != value if type(value) is float else np.isnan(value).any():
        raise ConvergenceError(f"the arithmetic of {distribution!r} overflows a float here")
    return value


def shape_of(value: Any) -> Shape:
    """The shape of a float or an array, or the batch shape of a distribution."""
    if type(value) is float:
        return ()
    return tuple(value.batch_shape) if hasattr(value, "batch_shape") else np.shape(value)


def broadcast(
    name: str, shape: Shape, *others: Shape, error: type[ConjugateError] = InvalidDataError
) -> Shape:
    """The shape to which `name` and the parameters broadcast."""
    try:
        common = np.broadcast_shapes(shape, *others) if any(others) else shape
    except ValueError:
        raise error(
            f"{name} has shape {shape}, but must broadcast with {', '.join(map(str, others))}"
        ) from None
    require_room(f"the result for {name}", *common)
    return common

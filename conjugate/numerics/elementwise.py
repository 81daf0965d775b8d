"""Elementary functions and branches that let one formula serve floats and arrays.

A float takes `math`, which is several times quicker than NumPy for one number. Nothing here warns:
log(0) is -inf and exp(1000) is inf, and both are right.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from conjugate.numerics.arrays import Real, plain

TINY = float(np.finfo(float).tiny)
HUGE = float(np.finfo(float).max)
BLOCK = 16384
"""Elements worked on at once, so that a formula's temporaries stay in the cache."""

Function = TypeVar("Function", bound=Callable[..., Any])


def quiet(function: Function) -> Function:
    """Silence NumPy inside a function whose infinities are meant, and whose NaNs are replaced."""
    return np.errstate(all="ignore")(function)


def _either(for_float: Callable[[float], float], ufunc: np.ufunc) -> Callable[[Real], Real]:
    @quiet
    def for_array(x: Real) -> Real:
        return ufunc(x)

    def function(x: Real) -> Real:
        if type(x) is not float:
            return for_array(x)
        try:
            return for_float(x)
        except (ValueError, OverflowError):
            return float(for_array(x))

    function.__qualname__ = ufunc.__name__  # the name by which pickle finds it
    return function


log = _either(math.log, np.log)
log1p = _either(math.log1p, np.log1p)
exp = _either(math.exp, np.exp)
expm1 = _either(math.expm1, np.expm1)
sqrt = _either(math.sqrt, np.sqrt)


def identity(x: Real) -> Real:
    """x itself."""
    return x


def divide(a: Real, b: Real) -> Real:
    """a / b, which is inf or nan where b is 0."""
    if type(a) is type(b) is float and b:
        return a / b
    with np.errstate(all="ignore"):
        return plain(np.divide(a, b))


def where(condition: Real, if_true: Real, if_false: Real) -> Real:
    """`np.where`, except that a plain bool picks one of the two as it is."""
    if type(condition) is bool:
        return if_true if condition else if_false
    return np.where(condition, if_true, if_false)


def some(condition: Real) -> bool:
    """`np.any`, which is slow to answer for a plain bool."""
    return condition if type(condition) is bool else bool(condition.any())


def branch(
    condition: Real, if_true: Callable[..., Real], if_false: Callable[..., Real], *args: Real
) -> Real:
    """``if_true(*args)`` where the condition holds, else ``if_false(*args)``.

    Each function sees only its own elements.
    """
    if type(condition) is bool:
        return if_true(*args) if condition else if_false(*args)
    with np.errstate(all="ignore"):
        if condition.all():
            return if_true(*args)
        if not condition.any():
            return if_false(*args)
        result = np.empty(np.broadcast_shapes(condition.shape, *map(np.shape, args)))
        _fill(result, condition, if_true, args)
        _fill(result, ~condition, if_false, args)
        return result


def patch(values: Real, wrong: Real, right: Callable[..., Real], *args: Real) -> Real:
    """`values`, with ``right(*args)`` in place of the elements that are `wrong`."""
    if wrong is False or not some(wrong):
        return values
    shape = np.broadcast(values, wrong, *args).shape
    with np.errstate(all="ignore"):
        if not shape:
            return float(right(*args))
        _fill(result := np.full(shape, values, dtype=float), wrong, right, args)
    return result


def in_blocks(function: Callable[..., Real], *args: Real) -> Real:
    """An elementwise function, given floats or flat arrays of one length and a bounded size."""
    shape = np.broadcast(*args).shape
    if not shape:
        return float(function(*args))
    columns = [np.broadcast_to(arg, shape).reshape(-1) for arg in args]
    result = np.empty(math.prod(shape))
    waiting = iter(range(0, len(result), BLOCK))

    @quiet
    def work() -> None:
        for start in waiting:
            block = slice(start, start + BLOCK)
            result[block] = function(*(column[block] for column in columns))

    # Ufuncs release the GIL, so a second thread takes about half of the blocks. Where no thread
    # can start, as at exit or in a browser, this one takes them all.
    with ThreadPoolExecutor(1) as pool:
        helper = None
        with suppress(RuntimeError):
            helper = pool.submit(work) if len(result) > BLOCK else None
        work()
        if helper:
            helper.result()
    return result.reshape(shape)


def _fill(result: Real, mask: Real, function: Callable[..., Real], args: tuple[Real, ...]) -> None:
    chosen = np.nonzero(np.broadcast_to(mask, result.shape))
    for start in range(0, len(chosen[0]), BLOCK):
        at = tuple(axis[start : start + BLOCK] for axis in chosen)
        parts = (np.broadcast_to(arg, result.shape)[at] if np.ndim(arg) else arg for arg in args)
        result[at] = function(*parts)


def clip(x: Real, low: float, high: float) -> Real:
    """The nearest value from `low` to `high`."""
    if type(x) is float:
        return low if x <= low else high if x >= high else x
    return np.minimum(np.maximum(x, low), high)


def log_complement(log_p: Real) -> Real:
    """log(1 - p), from log p."""
    if type(log_p) is float:
        return log(-expm1(log_p)) if log_p > -0.7 else log1p(-exp(log_p))
    return np.where(log_p > -0.7, log(-expm1(log_p)), log1p(-exp(log_p)))

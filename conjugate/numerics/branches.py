"""Choices between formulas, made for each element of an array or once for a float."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from conjugate.numerics.arrays import Real
from conjugate.numerics.elementwise import quiet

BLOCK = 16384
"""Elements worked on at once, so that a formula's temporaries stay in the cache."""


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

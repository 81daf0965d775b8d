"""Elementary functions that let one formula serve floats and arrays.

A float takes `math`, which is several times quicker than NumPy for one number. Nothing here warns:
log(0) is -inf and exp(1000) is inf, and both are right.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from conjugate.numerics.arrays import Real, plain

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


def clip(x: Real, low: Real, high: Real) -> Real:
    """The nearest value from `low` to `high`."""
    if type(x) is type(low) is type(high) is float:
        return low if x <= low else high if x >= high else x
    return np.minimum(np.maximum(x, low), high)


def log_complement(log_p: Real) -> Real:
    """log(1 - p), from log p."""
    if type(log_p) is float:
        return log(-expm1(log_p)) if log_p > -0.7 else log1p(-exp(log_p))
    return np.where(log_p > -0.7, log(-expm1(log_p)), log1p(-exp(log_p)))

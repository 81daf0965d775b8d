"""Reading the arguments that plots share: which number a plot is about, and its options."""

import math
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.analysis.unknowns import part, path_of
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.probability import adapt
from conjugate.tools import Array

Path = tuple[Any, ...]


def distribution_of(name: str, given: Any) -> Any:
    """A belief's distribution of its unknown, or a distribution as it is. Never a batch."""
    whole = given.parameter if isinstance(given, ConjugatePair) else given
    if isinstance(whole, type) or not (hasattr(whole, "rvs") or hasattr(whole, "sample")):
        raise InvalidDataError(f"{name} is {given!r:.60}, but must be a belief or a distribution")
    if shape := (whole := adapt(whole)).batch_shape:
        raise InvalidDataError(f"{name} is a batch of shape {shape}: plot one member at a time")
    return whole


def one_number(whole: Any, on: Any) -> tuple[Any, Path]:
    """The marginal that ``on`` names and the path to it. Where ``on`` stops, the first is taken."""
    for rest, marginal in part(whole, on).marginals():
        return marginal, (*path_of(on), *rest)
    raise UnsupportedError(f"{whole!r:.60} is of several numbers, and has no marginals")


def name_of(whole: Any, path: Path, symbol: str = "θ") -> str:
    """What to call a marginal: "θ", "θ[red]", "variance" or "coefficients[price]"."""
    if path and not whole.event_shape:
        whole, symbol, path = whole.marginal(path[0]), path[0], path[1:]
    labels = getattr(whole, "labels", None)
    return symbol + "".join(f"[{labels[k] if labels and k not in labels else k}]" for k in path)


def column(whole: Any, values: Any, path: Path) -> Array:
    """One marginal's part of many values of the whole. One index into a matrix is its diagonal."""
    while isinstance(values, Mapping):
        whole, values, path = whole.marginal(path[0]), values[path[0]], path[1:]
    labels = list(getattr(whole, "labels", None) or ())
    steps = [labels.index(step) if step in labels else step for step in path]
    return np.asarray(values[:, *(steps * 2)[: values.ndim - 1]])


def number(name: str, value: Any) -> float | None:
    """An option that is a finite number, or None."""
    if value is None:
        return None
    with suppress(TypeError, OverflowError):
        if isinstance(value, Real) and math.isfinite(value):
            return float(value)
    raise InvalidDataError(f"{name} is {value!r:.60}, but must be a finite number or None")


def mass_of(interval: Any) -> float | None:
    """The probability that an interval holds, or None for no interval."""
    if (mass := number("interval", interval)) is not None and not 0 < mass < 1:
        raise InvalidDataError(f"interval is {interval!r}, but must be between 0 and 1, or None")
    return mass


def require(name: str, value: Any, kind: Any, source: str) -> None:
    """Refuse an argument that is not the kind of result that the plot shows."""
    if not isinstance(value, kind):
        raise InvalidDataError(f"{name} is a {type(value).__name__}, but must come from {source}")

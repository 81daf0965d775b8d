"""Quick routes for the commonest calls. Each gives None when the general route must decide.

Making one NumPy array costs more than a whole update in Python floats, so lone numbers never
become arrays. No shortcut raises: errors and their messages belong to the general route.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from conjugate.domains import DIMENSION, Domain, real, vector
from conjugate.numerics.arrays import Array
from conjugate.statistics import Pool

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair

PLAIN_TYPES = frozenset({bool, int, float, np.bool_, np.int64, np.float64})
_SAFELY_FINITE = 1e100
_REAL_VECTORS = vector(real)


def as_float(value: Any) -> float | None:
    """A lone number of moderate size, as a float."""
    if type(value) in PLAIN_TYPES and -_SAFELY_FINITE < value < _SAFELY_FINITE:
        return float(value)
    return None


def plain_covariates(belief: ConjugatePair, given: Mapping[str, Any]) -> dict[str, Any] | None:
    """Every covariate, if each is one allowed number or vector, or has a default."""
    filled: dict[str, Any] = {}
    used = 0
    for name, covariate in belief.covariates.items():
        if name in given:
            value, used = given[name], used + 1
        elif type(value := covariate.default) is str:
            value = belief.known[value]
        if (number := as_float(value)) is not None and covariate.domain.admits(number, filled):
            filled[name] = number
        elif covariate.domain.axes and _is_plain_vector(value, covariate.domain, belief):
            filled[name] = value.copy()
        else:
            return None
    return filled if used == len(given) else None


def _is_plain_vector(value: Any, domain: Domain, belief: ConjugatePair) -> TypeGuard[Array]:
    if type(value) is not np.ndarray or value.dtype != float or domain != _REAL_VECTORS:
        return False
    return value.shape == (belief.known[DIMENSION],) and bool(
        np.vdot(value, value) < _SAFELY_FINITE
    )


def lone_statistics(
    belief: ConjugatePair, data: Any, given: Mapping[str, Any]
) -> Mapping[str, Pool] | None:
    """The statistics of one allowed number."""
    if (x := as_float(data)) is None or (covariates := plain_covariates(belief, given)) is None:
        return None
    is_enough = belief.schema.stands_alone or belief.observation is real
    known = covariates if is_enough else {**belief.known, **covariates}
    if not belief.observation.admits(x, known):
        return None
    try:
        return belief.statistics(x, **covariates)
    except ArithmeticError:
        return None


def lone_update(belief: ConjugatePair, data: Any, given: Mapping[str, Any]) -> Any:
    """The posterior after one number, if it is an ordinary unbatched belief."""
    if not (schema := belief.schema).bounds:
        return None
    values = None if given else schema.remembered.get(data)
    if values is None:
        if (pools := lone_statistics(belief, data, given)) is None:
            return None
        values = {name: pool.value for name, pool in pools.items()}
        # Small counts recur. Statistics made with no belief at all must hold for every belief.
        if type(data) is not float and schema.stands_alone and not given and 0 <= data < 256:
            with suppress(AttributeError):
                lone_statistics(object.__new__(type(belief)), data, given)
                schema.remembered[data] = values
    try:
        posterior = belief.absorb(**values)
    except ArithmeticError:
        return None
    return posterior if is_ordinary(posterior) else None


def is_ordinary(belief: ConjugatePair) -> bool:
    """Whether the belief is proper and made of plain floats, which needs no further check."""
    held, bounds = belief.__dict__, belief.schema.bounds
    for name, least, most in bounds:
        value = held[name]
        if type(value) is not float:
            if type(value) is not np.float64:
                return False
            value = held[name] = float(value)
        if not least <= value <= most:
            return False
    return bool(bounds)


def settle_lone(belief: ConjugatePair) -> bool:
    """Make a fresh belief fit for users, if it is unbatched and all its numbers are finite."""
    held = belief.__dict__
    for name, field in belief.schema.hyperparameters.items():
        value, own_axes = held[name], len(field.domain.axes)
        if isinstance(value, float) and math.isfinite(value):
            held[name] = float(value)
        elif own_axes and type(value) is np.ndarray and value.ndim == own_axes:
            if not math.isfinite(np.vdot(value, value)):
                return False
            value.setflags(write=False)
        else:
            return False
    return True


def is_moderate(statistic: Pool) -> bool:
    """Whether any number of such statistics can be pooled with no fear of overflow."""
    sizes: list[float] = []
    statistic.map(
        lambda part: sizes.append(abs(part) if type(part) is float else np.abs(part).max())
    )
    return all(size < _SAFELY_FINITE for size in sizes)


def count_ones(values: Array) -> int | None:
    """The number of ones, if these are integers and all the others are zeros."""
    if values.dtype.kind == "b":
        return int(np.count_nonzero(values))
    if values.dtype.kind not in "iu":
        return None
    unsigned = values.view(values.dtype.str.replace("i", "u"))  # a negative number looks huge
    ones, step = 0, 2**19 // values.itemsize  # the second pass then reads from the cache
    for start in range(0, len(values), step):
        block = unsigned[start : start + step]
        if np.maximum.reduce(block) > 1:
            return None
        ones += int(np.einsum("i->", block) if values.itemsize > 2 else np.count_nonzero(block))
    return ones

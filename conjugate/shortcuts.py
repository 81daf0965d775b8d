"""Scaffolding for callers that have yet to move to the one reader."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from conjugate.data.columns import Source, as_array
from conjugate.domains import DIMENSION, Domain, real, vector
from conjugate.errors import InvalidDataError, KeywordError, suggest
from conjugate.numerics.arrays import Array
from conjugate.probability import adapt
from conjugate.statistics import Pool
from conjugate.summary import summarize_rows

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
    is_enough = belief.observation is real
    known = covariates if is_enough else {**belief.known, **covariates}
    if not belief.observation.admits(x, known):
        return None
    try:
        return belief.statistics(x, **covariates)
    except ArithmeticError:
        return None


def is_ordinary(belief: ConjugatePair) -> bool:
    return not belief.batch_shape and belief.is_proper


MISSING_POLICIES = ("raise", "drop")


def with_defaults(belief: Any, given: Mapping[str, Any], observed: bool = False) -> dict[str, Any]:
    declared, family = belief.covariates, belief.schema.name
    for name in given:
        if name not in declared:
            raise KeywordError(f"{family} has no covariate {name!r}; {suggest(name, declared)}")
    filled = {}
    for name, covariate in declared.items():
        default = None if callable(covariate.default) and not observed else covariate.default
        if default is None and name not in given:
            raise KeywordError(f"{family} needs the covariate {name!r}")
        filled[name] = given.get(name, belief.known[default] if type(default) is str else default)
    return filled


def event_shape(domain: Domain, known: Any) -> tuple[int, ...]:
    return domain.event_shape(known)


def is_whole(belief: Any, theta: Any, x: Any, covariates: Any, rtol: float = 1e-5) -> Any:
    density = adapt(belief.likelihood(theta, **covariates)).log_density(x)
    return np.isclose(belief.log_likelihood(theta, x, **covariates), density, rtol=rtol)


def summarize_blocks(belief: Any, blocks: Any) -> Any:
    return sum(summarize_rows(belief, rows) for rows in blocks)


def as_one_row(belief: Any, x: Any, weights: Any, covariates: Mapping[str, Any]) -> Any:
    def lifted(name: str, value: Any) -> Any:
        array = as_array(value, Source(name))
        return array[None] if array.ndim else value

    x = as_array(belief.observation.arrange(x, Source("x"), belief.known), Source("x"))
    one = belief.batch_shape + event_shape(belief.observation, belief.known)
    if x.ndim not in (0, len(one)):
        raise InvalidDataError(f"x has shape {x.shape}, but must have {one}; extend takes many")
    weights = None if weights is None else lifted("weights", weights)
    return lifted("x", x), weights, {name: lifted(name, it) for name, it in covariates.items()}


def is_moderate(statistic: Pool) -> bool:
    """Whether any number of such statistics can be pooled with no fear of overflow."""
    sizes: list[float] = []
    statistic.map(
        lambda part: sizes.append(abs(part) if type(part) is float else np.abs(part).max())
    )
    return all(size < _SAFELY_FINITE for size in sizes)


class Buffered:
    """An object with a buffer that reading ``state`` empties, and setting ``state`` replaces."""

    state: Any

    def __copy__(self) -> Any:
        twin, state = object.__new__(type(self)), self.state
        twin.__dict__.update(self.__dict__)
        twin.state = state  # which gives it a buffer of its own
        return twin

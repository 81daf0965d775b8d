"""Priors from what a person believes about the unknown."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import logit

from conjugate.data.columns import Source
from conjugate.domains import open_unit, positive, read_number, real
from conjugate.errors import ConjugateError, ConvergenceError, InvalidPriorError, UnsupportedError
from conjugate.numerics.arrays import Array
from conjugate.probability import Continuous
from conjugate.protocol import Belief


def from_mean(family: Any, mean: Any, strength: Any, given: Mapping[str, Any]) -> Any:
    """The family's own ``with_mean``, with its arguments and its answer checked."""
    mean = real.read(mean, Source("mean", InvalidPriorError), {})
    strength = positive.read(strength, Source("strength", InvalidPriorError), {})
    constants = _constants(family, given)
    try:
        with np.errstate(all="ignore"):
            return family(**family.with_mean(np.asarray(mean), strength, **constants), **given)
    except UnsupportedError:
        raise
    except (ValueError, ArithmeticError) as error:
        raise InvalidPriorError(
            f"no {family.__name__} has mean {mean} and strength {strength}: {error}"
        ) from None


def from_interval(
    family: type[Belief], low: Any, high: Any, mass: Any, given: Mapping[str, Any]
) -> Belief:
    """Solve for the two hyperparameters that put the central interval where it is wanted.

    The equations are the interval's middle and log width, on a scale where the unknown is
    unbounded. They are nearly linear in the logs of the hyperparameters.
    """
    from scipy.optimize import root

    low = read_number("low", low, real, InvalidPriorError)
    high = read_number("high", high, real, InvalidPriorError)
    mass = read_number("mass", mass, open_unit, InvalidPriorError)
    if low >= high:
        raise InvalidPriorError(f"low is {low}, but must be below high, {high}")
    _constants(family, given)

    def belief_at(point: Array) -> Belief:
        free = {
            name: np.exp(at) if least >= 0 else low + (high - low) * (at + 0.5)
            for (name, least, _), at in zip(family.schema.bounds, point, strict=True)
        }
        return family(**free, **given)

    if len(family.schema.bounds) != 2 or not isinstance(
        typical := belief_at(np.zeros(2)).parameter, Continuous
    ):
        raise UnsupportedError(
            f"an interval fixes two hyperparameters of a scalar unknown, unlike {family.__name__}'s"
        )
    stretch = _unbounded_scale(typical, all(it[1] >= 0 for it in family.schema.bounds), low, high)
    wanted = stretch(np.array([low, high]))

    def misfit(point: Array) -> Array:
        try:
            unknown: Any = belief_at(point).parameter
            ends = stretch(np.array(unknown.interval(mass)))
        except ConjugateError:
            return np.full(2, 1e6)  # a step too far, which the solver will take back
        errors = [np.mean(ends - wanted), np.log(np.ptp(ends) / np.ptp(wanted))]
        return np.nan_to_num(errors, nan=1e6, posinf=1e6, neginf=-1e6)

    for sharpness in 0.0, 5.0:  # a bounded unknown's widest priors all look alike to the solver
        start = np.array([sharpness * (least >= 0) for _, least, _ in family.schema.bounds])
        with np.errstate(all="ignore"):
            found = root(misfit, start, options={"eps": 1e-8, "xtol": 1e-13, "factor": 1})
            middle, log_width = np.abs(misfit(found.x))
            error = max(middle / np.ptp(wanted), log_width)
        if error <= 1e-8 + 1e-15 * abs(high) / (high - low):
            return belief_at(found.x)
    raise ConvergenceError(f"found no {family.__name__} with {mass} between {low} and {high}")


def _unbounded_scale(
    unknown: Continuous, is_positive: bool, low: float, high: float
) -> Callable[[Array], Array]:
    start, end = unknown.support()
    if not is_positive or start < 0:
        return lambda x: (x - low) / (high - low)
    if low <= 0:
        raise InvalidPriorError(f"low is {low}, but the unknown is above 0")
    if end == 1 and high >= 1:
        raise InvalidPriorError(f"high is {high}, but the unknown is below 1")
    return logit if end == 1 else np.log


def _constants(family: type[Belief], given: Mapping[str, Any]) -> dict[str, Any]:
    """The known constants alone, checked."""
    schema = family.schema
    for name in given.keys() & schema.hyperparameters.keys():
        raise InvalidPriorError(f"{name} is worked out here, and cannot also be given")
    checked = schema.read({**dict.fromkeys(schema.hyperparameters), **given}, trusted=True)
    return {name: checked[name] for name in schema.constants}

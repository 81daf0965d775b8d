"""The one number that a decision is about, which the argument ``on`` chooses.

It is the unknown, a marginal of it, a function of it, or the expected value of one observation.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Hurdle, Real
from conjugate.errors import ConjugateError, InvalidDataError, UnknownNameError, UnsupportedError
from conjugate.probability import Univariate, adapt
from conjugate.tools import Array, Shape, evaluate, generator, map_values, quiet, require_room

EXPECTED_VALUE = "expected_value"
BLOCK = 2**17
"""Values of the unknown drawn at once. One value may be a large matrix."""


def sign_of(best: Any) -> int:
    """1 if larger is better, and -1 if smaller is."""
    if not isinstance(best, str) or best not in ("max", "min"):
        raise InvalidDataError(f'`best` is {best!r}, but must be "max" or "min"')
    return 1 if best == "max" else -1


def size_of(theta: Any) -> int:
    """How many numbers there are in one value of the unknown."""
    return sum(map(size_of, theta.values())) if isinstance(theta, Mapping) else np.size(theta)


def path_of(on: Any) -> tuple[Any, ...]:
    """The names, labels or indices that lead to a marginal."""
    if on is None:
        return ()
    return on if type(on) is tuple else (on,)


def part(unknown: Any, on: Any) -> Any:
    """The marginal that ``on`` names: by one name, or by a path such as ("coefficients", 1)."""
    if not path_of(on):
        return unknown
    if callable(on):
        raise UnsupportedError("`on` is a function, but here it must name a marginal")
    if isinstance(unknown, Univariate) or not hasattr(unknown, "marginal"):
        raise UnknownNameError(f"`on` is {on!r:.80}, but the unknown has no marginals")
    try:
        return unknown.marginal(*path_of(on))
    except (UnknownNameError, TypeError) as error:
        raise UnknownNameError(f"`on` is {on!r:.80}, which names no marginal: {error}") from None


def one_number(unknown: Any, on: Any) -> Univariate:
    """`part`, provided that it is the distribution of one number."""
    if isinstance(found := part(unknown, on), Univariate):
        return found
    paths = [(*path_of(on), *path) for path, _ in islice(found.marginals(), 10)]
    choices = ", ".join(repr(path if len(path) > 1 else path[0]) for path in paths)
    raise UnsupportedError(f"the unknown has several parts: choose one with `on=`, from {choices}")


def marginal(belief: ConjugatePair, on: Any) -> Univariate:
    """The distribution of the scalar unknown, or of the marginal that ``on`` names."""
    return one_number(belief.parameter, on)


def function_of(belief: ConjugatePair, on: Any) -> Callable[[Any], Real] | None:
    """The function of theta that ``on`` asks for, or by default the belief's ``quantity``."""
    if isinstance(on, str) and on == EXPECTED_VALUE:
        return partial(expected_value, belief)
    if on is None:
        return getattr(belief, "quantity", None)
    return on if callable(on) else None


def in_words(belief: ConjugatePair, on: Any) -> str:
    """What ``on`` chooses, as a heading would say it."""
    if is_expected_value(belief, on):
        return "the expected value"
    if function_of(belief, on):
        return "a function of theta"
    if path := path_of(on):
        return f"the marginal {', '.join(map(repr, path))}"
    return f"the {getattr(belief, 'unknown_name', None) or 'unknown theta'}"


def unit_covariates(belief: ConjugatePair) -> dict[str, Any]:
    """The covariates of one standard observation: their defaults, or else 1, as in one trial."""
    covariates = {}
    for name, covariate in belief.covariates.items():
        default = covariate.default
        if isinstance(default, str):
            covariates[name] = belief.known[default]
        elif default is None or callable(default):
            covariates[name] = np.ones(covariate.domain.event_shape(belief.known))[()]
        else:
            covariates[name] = default
    return covariates


def expected_value(belief: ConjugatePair, theta: Any) -> Real:
    """E[x | theta], the mean of one standard observation, for any number of thetas at once."""
    for name, covariate in belief.covariates.items():
        if covariate.default is None and covariate.domain.axes:
            raise UnsupportedError(
                f"the expected value depends on `{name}`: give `on=` a function of theta"
            )
    likelihood = adapt(belief.likelihood(theta, **unit_covariates(belief)))
    if not isinstance(likelihood, Univariate):
        raise UnsupportedError("an observation is not one number, so it has no expected value")
    return likelihood.mean()


def is_expected_value(belief: ConjugatePair, on: Any) -> bool:
    """Whether ``on`` asks for the expected value: by name, or as a `Hurdle`'s own ``quantity``."""
    if on is None:
        return getattr(function_of(belief, None), "__func__", None) is Hurdle.quantity
    return isinstance(on, str) and on == EXPECTED_VALUE


@quiet
def exact_mean(belief: ConjugatePair, on: Any) -> Real | None:
    """The mean of what ``on`` chooses, or None if only simulation can tell."""
    if function_of(belief, on) is None:
        return marginal(belief, on).mean()
    if not is_expected_value(belief, on):
        return None
    expected_value(belief, belief.parameter.centre())  # raises if there is no such thing
    try:  # E[E[x | theta]] = E[x]
        return belief.predictive(**unit_covariates(belief)).mean()
    except ConjugateError:
        return None


def medians(beliefs: ConjugatePair, on: Any) -> Real:
    """The median of what ``on`` chooses, for each of a flat batch. It is the same at every call."""
    if function_of(beliefs, on) is None:
        return marginal(beliefs, on).median()
    count = int(np.clip(20_000_000 // len(beliefs), 200, 100_000))
    return np.median(draws_of(beliefs, on, (count, len(beliefs)), generator(0)), axis=0)


@quiet
def draws_of(
    belief: ConjugatePair, on: Any, shape: Shape, rng: np.random.Generator, vectorized: bool = False
) -> Array:
    """Draws of what ``on`` chooses. ``shape`` ends in the belief's batch shape."""
    if (function := function_of(belief, on)) is None:
        return np.asarray(marginal(belief, on).draw(shape, rng), float)
    if is_expected_value(belief, on):
        function, vectorized = partial(expected_value, belief), True
    require_room("the draws", *shape)
    draws, unknown = np.empty(shape), belief.parameter
    step = 1 + BLOCK // (1 + math.prod(shape[1:]))
    for block in np.split(draws, range(step, len(draws), step)):
        thetas = _flattened(unknown.draw(block.shape, rng), len(shape))
        block.flat[:] = evaluate(function, thetas, vectorized=vectorized, name="on")
    return draws


def component(belief: ConjugatePair, theta: Any, on: Any, vectorized: bool = False) -> float:
    """The number that ``on`` chooses, at one value of the unknown."""
    if function := function_of(belief, on):
        return float(evaluate(function, _flattened(theta, 0), vectorized=vectorized, name="on")[0])
    labels, value = list(belief.known.get("labels") or ()), theta
    try:
        for step in path_of(on):
            is_label = not isinstance(value, Mapping) and step in labels
            value = value[labels.index(step) if is_label else step]
        return float(value)
    except (TypeError, LookupError):  # an improper prior has no marginals to check `on` against
        shown = map_values(lambda it: np.asarray(it).tolist(), theta)
        raise UnknownNameError(f"`on` is {on!r}, but must name a number in {shown!r:.80}") from None


def _flattened(thetas: Any, axes: int) -> Any:
    """Values of the unknown, which may be nested dicts, with their leading axes made one."""
    return map_values(lambda it: np.reshape(it, (-1, *np.shape(it)[axes:])), thetas)

"""The one number that a decision is about: the unknown, a marginal, or a function of it."""

import copy
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any, cast

import numpy as np
from scipy.special import expit, log_expit

from conjugate.errors import InvalidDataError, UnknownNameError, UnsupportedError
from conjugate.lineup import event_shape
from conjugate.numeric import Array, Real, plain
from conjugate.pair import ConjugatePair
from conjugate.probability import Continuous, Distribution, Exp, Scaled, Univariate, adapt
from conjugate.probability.circular import Circular
from conjugate.probability.coordinates import Line
from conjugate.probability.elementwise import exp, identity
from conjugate.probability.multivariate import position

Map = Callable[[Real], Real]

LOG_SLOPES: dict[Map, Map] = {
    identity: np.zeros_like,
    exp: identity,
    expit: lambda u: log_expit(u) + log_expit(-u),
}
"""log dx/du, for each map from the real line back to an unknown's own scale."""


def sign_of(best: Any) -> int:
    """1 if larger is better, and -1 if smaller is."""
    if not isinstance(best, str) or best not in ("max", "min"):
        raise InvalidDataError(f'best is {best!r}, but must be "max" or "min"')
    return 1 if best == "max" else -1


def path_of(on: Any) -> tuple[Any, ...]:
    """The names, labels or indices that lead to a marginal."""
    return () if on is None else on if type(on) is tuple else (on,)


def function_of(belief: ConjugatePair, on: Any) -> Map | None:
    """The function to simulate, if any: ``on``, or by default the belief's own ``quantity``."""
    return getattr(belief, "quantity", None) if on is None else on if callable(on) else None


def part(law: Any, on: Any) -> Any:
    """The marginal that ``on`` names: by one name, or by a path such as ("coefficients", 1)."""
    if not path_of(on):
        return law
    if callable(on):
        raise UnsupportedError("on is a function, but here it must name a marginal")
    if isinstance(law, Univariate) or not hasattr(law, "marginal"):
        raise UnknownNameError(f"on is {on!r:.80}, but the unknown has no marginals")
    try:
        return law.marginal(*path_of(on))
    except (UnknownNameError, TypeError) as error:
        raise UnknownNameError(f"on is {on!r:.80}, which names no marginal: {error}") from None


def one_number(law: Any, on: Any) -> Univariate:
    """`part`, provided that it is of one number."""
    if not isinstance(law := part(law, on), Univariate):
        if not hasattr(law, "example_marginal"):
            raise UnsupportedError("the unknown has several parts, and no marginals to choose from")
        example = ", ".join([*map(repr, path_of(on)), law.example_marginal()])
        names = getattr(law, "names", None) or getattr(law, "labels", None) or ()
        raise UnsupportedError(
            f"on is {on!r}, but the unknown has several parts: choose one number, as in "
            + (f"on=({example})" if ", " in example else f"on={example}")
            + f". They are {', '.join(map(repr, names[:10]))}" * bool(names)
        )
    return law


def marginal(belief: ConjugatePair, on: Any) -> Continuous:
    """The distribution of the scalar unknown, or of the marginal that ``on`` names."""
    if not isinstance(law := one_number(belief.parameter, on), Continuous):
        raise UnsupportedError(f"the unknown of {belief.schema.name} must be continuous")
    return law


def component(belief: ConjugatePair, theta: Any, on: Any) -> float:
    """The number in one value of the unknown that ``on`` names or computes."""
    if function := function_of(belief, on):
        thetas = map_values(lambda part: np.asarray(part)[None], theta)
        require_numbers("on", values := evaluate("on", function, thetas, 1), thetas)
        return float(values[0])
    labels, part = belief.known.get("labels"), theta
    try:
        for step in path_of(on):
            part = part[step if isinstance(part, Mapping) else position(step, len(part), labels)]
        return float(part)
    except (TypeError, LookupError):  # an improper prior has no marginals to check `on` against
        raise UnknownNameError(f"on is {on!r}, but must name one number in {theta!r:.80}") from None


def is_angle(law: Distribution) -> bool:
    """Whether this is the law of an angle, or a mixture of such."""
    return isinstance(law, Circular) or any(map(is_angle, getattr(law, "components", ())))


def nearest_turn(angle: Real, near: Real) -> Real:
    """The same angle, written within pi of ``near``: 3.1 and -3.1 are neighbours."""
    return plain(angle - math.tau * np.round((angle - near) / math.tau))


def turned(law: Continuous, near: Real) -> Continuous:
    """The law of an angle with its direction at the `nearest_turn`. Any other law is unchanged."""
    if not is_angle(law):
        return law
    moved: Any = copy.copy(law)
    if isinstance(law, Circular):
        moved.direction = nearest_turn(law.direction, near)
    else:
        moved.components = tuple(turned(part, near) for part in moved.components)
    return cast(Continuous, moved)


def together(laws: list[Continuous]) -> list[Continuous]:
    """The laws of several arms, on one scale: angles are turned to their mean direction."""
    if not is_angle(laws[0]):
        return laws
    centres = np.array([law.centre() for law in laws])
    middle = nearest_turn(np.angle(np.exp(1j * centres).sum(axis=0)), centres[0])
    return [turned(law, middle) for law in laws]


def on_the_line(laws: list[Continuous]) -> tuple[list[Continuous], Map]:
    """The laws in one unbounded coordinate, and the map back from it."""
    lines, maps = zip(*[law.unbounded() for law in laws], strict=True)
    if maps[0] in LOG_SLOPES and maps.count(maps[0]) == len(maps):
        return list(lines), maps[0]
    return laws, identity


def near_zero(laws: list[Any], lines: list[Any], anchor: int) -> tuple[list[Continuous], float]:
    """The lines, moved so that the anchor's is near 0 if their form allows; and the new unit of x.

    A float's steps near 1e9, or near the log of a bound, can be too coarse for a narrow arm.
    """
    origin = laws[anchor]
    if all(isinstance(law, Exp) for law in laws):
        return [Scaled(law.base, 1.0, origin.inverse(law.scale)) for law in laws], origin.scale
    if not all(isinstance(law, Line) and "loc" in law.parameters for law in laws):
        return lines, 1.0
    moved = [copy.copy(law) for law in laws]
    for law in moved:
        law.loc = law.loc - origin.loc
    return moved, 1.0


def meaning(belief: ConjugatePair, in_depth: bool) -> Hashable:
    """What gives the unknown its meaning: the kind of likelihood, and the unknown's own form."""
    known, unknown = belief.known, belief.parameter
    covariates = {
        name: np.ones(event_shape(covariate.domain, known))[()]
        for name, covariate in belief.covariates.items()
    }
    likelihood = adapt(belief.likelihood(unknown.centre(), **covariates))
    form = unknown.unbounded()[1] if isinstance(unknown, Continuous) else None
    return _kind(likelihood, in_depth), form, getattr(unknown, "names", None)


def _kind(law: Distribution, in_depth: bool) -> Any:
    if frozen := getattr(law, "frozen", None):
        return type(getattr(frozen, "dist", frozen))
    parts = [getattr(law, name) for name in law.parameters] if in_depth else []
    return type(law), *[_kind(part, True) for part in parts if isinstance(part, Distribution)]


def map_values(function: Map, theta: Any) -> Any:
    """Apply a function to each array in a value of the unknown, which may be nested dicts."""
    if isinstance(theta, Mapping):
        return {name: map_values(function, part) for name, part in theta.items()}
    return function(theta)


def evaluate(name: str, function: Map, thetas: Any, count: int) -> Array:
    """A user's function at ``count`` values of the unknown, which lie along the first axis.

    It may be written for one value or for many. It is called on all at once if that agrees with
    calling it on a few alone: ``p[0]`` must stay the first share and not become the first draw.
    """

    def alone(index: int) -> float:
        return float(_numbers(function(map_values(lambda part: part[index], thetas)), ()))

    def at_once(arrange: Map) -> Array:
        return _numbers(function(map_values(arrange, thetas)), (count,))

    few = [0, count // 2, count - 1]
    with np.errstate(all="ignore"):
        expected = _attempt(lambda: [alone(index) for index in few])
        for arrange in np.copy, lambda part: np.moveaxis(part, 0, -1).copy():
            values = _attempt(at_once, arrange)
            if not isinstance(values, Exception) and (
                isinstance(expected, Exception)
                or np.allclose(values[few], expected, rtol=1e-9, atol=0, equal_nan=True)
            ):
                return np.asarray(values)
        values = _attempt(lambda: [_as_numpy_would(alone, index) for index in range(count)])
    if isinstance(values, Exception):
        raise InvalidDataError(
            f"{name} must give one real number for a value of the unknown, but: {values!r}"
        ) from values
    return np.array(values)


def require_numbers(name: str, values: Array, thetas: Any) -> None:
    """Refuse a function whose values include NaN."""
    if (bad := np.isnan(values)).any():
        theta = map_values(lambda part: part[bad.argmax()].tolist(), thetas)
        raise InvalidDataError(f"{name} is nan at theta = {theta}, but must be a number")


def _numbers(value: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.shape not in (shape, ()):
        raise TypeError(f"it gave {value!r:.60}")
    return np.broadcast_to(array, shape).astype(float)


def _attempt(action: Callable[..., Any], *args: Any) -> Any:
    try:
        return action(*args)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        return error


def _as_numpy_would(function: Callable[[int], float], index: int) -> float:
    """Where NumPy gives inf or nan, `math` raises."""
    try:
        return function(index)
    except OverflowError:
        return np.inf
    except ValueError as error:
        if str(error).startswith(("math domain error", "expected a")):
            return np.nan
        raise

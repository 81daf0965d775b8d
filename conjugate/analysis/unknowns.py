"""The one number that a decision is about: the unknown, a marginal, or a function of it."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Real
from conjugate.analysis.functions import Map, evaluate, map_values, require_numbers
from conjugate.errors import ConjugateError, InvalidDataError, UnknownNameError, UnsupportedError
from conjugate.probability import Continuous, Distribution, Univariate, adapt
from conjugate.tools import event_shape, plain, position, quiet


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


@quiet
def expected_quantity(belief: ConjugatePair) -> Real | None:
    """The exact mean of the belief's ``quantity``, if that is an observation's expected value."""
    if (quantity := function_of(belief, None)) is None:
        return None
    theta = belief.parameter.centre()
    try:
        is_mean = np.array_equal(quantity(theta), adapt(belief.likelihood(theta)).mean())
        return belief.predictive().mean() if is_mean else None
    except (ConjugateError, TypeError):  # it needs covariates, or has no mean to offer
        return None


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
        raise UnsupportedError(
            f"the unknown of {belief.schema.name} must be continuous for quadrature: to simulate "
            "it, give a function, as in on=lambda theta: theta"
        )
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


def in_label_order(belief: ConjugatePair, theta: Any) -> Any:
    """One value of the unknown. Shares that come with labels are put in the belief's order."""
    labels = belief.known.get("labels")
    if labels is None or not hasattr(theta, "keys"):
        return theta
    if set(theta.keys()) != set(labels):
        raise UnknownNameError(f"its keys must be the labels {labels!r:.80}")
    return [theta[label] for label in labels]


def is_angle(law: Distribution) -> bool:
    """Whether this is the law of an angle, or a mixture of such."""
    return isinstance(law, Univariate) and law.period is not None


def nearest_turn(angle: Real, near: Real) -> Real:
    """The same angle, written within pi of ``near``: 3.1 and -3.1 are neighbours."""
    return plain(angle - math.tau * np.round((angle - near) / math.tau))


def turned(law: Continuous, near: Real) -> Continuous:
    """The law of an angle with its direction at the `nearest_turn`. Any other law is unchanged."""
    return law.near(near)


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

"""Which number a plot is about, and checks of the options that plots share."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any

from conjugate import ConjugatePair
from conjugate.analysis.unknowns import part, path_of
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.probability import Univariate, adapt

Path = tuple[Any, ...]


def law_of(name: str, given: Any) -> Any:
    """A belief's distribution of its unknown, or a distribution as it is. Never a batch."""
    law = given.parameter if isinstance(given, ConjugatePair) else given
    if isinstance(law, type) or not hasattr(law, "rvs"):
        raise InvalidDataError(f"{name} is {given!r:.60}, but must be a belief or a distribution")
    if shape := (law := adapt(law)).batch_shape:
        raise InvalidDataError(f"{name} is a batch of shape {shape}: plot one member at a time")
    return law


def steps_into(law: Any) -> list[Any]:
    """The names, labels or indices of the parts of a distribution."""
    law = getattr(law, "components", [law])[0]
    named = getattr(law, "names", None) or getattr(law, "labels", None)
    return list(named or range(law.event_shape[0] if law.event_shape else 0))


def one_number(law: Any, on: Any) -> tuple[Any, Path]:
    """The marginal that ``on`` names and the path to it. Where ``on`` stops, the first is taken."""
    law, path = part(law, on), path_of(on)
    while not isinstance(law, Univariate):
        if not hasattr(law, "marginal") or not (steps := steps_into(law)):
            raise UnsupportedError(f"{law!r:.60} is of several numbers, and has no marginals")
        law, path = law.marginal(steps[0]), (*path, steps[0])
    return law, path


def name_of(law: Any, path: Path, whole: str = "θ") -> str:
    """What to call a marginal of this law: "θ", "θ[red]", "variance" or "coefficients[0]"."""
    if path and not law.event_shape:
        whole, path = path[0], path[1:]
    return whole + "".join(f"[{step}]" for step in path)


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

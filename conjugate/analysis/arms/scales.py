"""The unbounded coordinate u in which arms are integrated: logit x, log x, or x itself."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from scipy.special import expit, logit

from conjugate import Real
from conjugate.probability import Continuous, Exp, Normal, Scaled, StudentT, exp
from conjugate.tools import Array

LOG_SLOPES: dict[str, Callable[[Real], Real]] = {
    "linear": np.zeros_like,
    "log": lambda u: u,
    "logit": lambda u: -abs(u) - 2 * np.log1p(np.exp(-abs(u))),
}
"""log dx/du on each scale."""

TO_THE_LINE: dict[str, np.ufunc] = {"linear": np.positive, "log": np.log, "logit": logit}
"""u, given x."""

TO_GAP: dict[str, np.ufunc] = {"difference": np.positive, "ratio": np.log, "lift": np.log1p}
FROM_GAP: dict[str, np.ufunc] = {"difference": np.positive, "ratio": np.exp, "lift": np.expm1}
"""Each contrast of positive arms is a gap: between the arms, or between their logs."""

CAPPED_TAIL = 5e-5
"""The capped loss clips each arm to its own central 99.99%."""


def on_the_line(arms: Sequence[Continuous]) -> tuple[list[Continuous], str]:
    """The arms' distributions of u, and the name of the scale that they share."""
    lines, maps = zip(*[arm.unbounded() for arm in arms], strict=True)
    if maps.count(maps[0]) < len(maps):
        return list(arms), "linear"
    if maps[0] in (exp, expit):
        return list(lines), "log" if maps[0] is exp else "logit"
    return list(lines), "linear"


def centred(arms: Sequence[Any], origin: Any) -> tuple[list[Continuous], Real]:
    """The distributions of u, moved so that the arm ``origin`` is near 0, and the new unit of x.

    Floats near 1e9, or near the log of a Pareto bound, can be too coarse for a narrow arm.
    """
    if all(isinstance(arm, Exp) for arm in arms):
        shifts = [_log_ratio(arm.scale, origin.scale) for arm in arms]
        return [
            Scaled(arm.base, 1.0, it) for arm, it in zip(arms, shifts, strict=True)
        ], origin.scale
    if all(isinstance(arm, Normal | StudentT) for arm in arms):
        return [attrs.evolve(arm, loc=arm.loc - origin.loc) for arm in arms], 1.0
    return on_the_line(arms)[0], 1.0


def components(distribution: Any) -> list[Continuous]:
    """The parts of a mixture, however deeply nested, or else the distribution itself."""
    if not hasattr(distribution, "components"):
        return [distribution]
    return [part for inner in distribution.components for part in components(inner)]


def has_known_peaks(line: Continuous) -> bool:
    """Whether no peak can hide from a grid that resolves each component at its centre."""
    return all(part.unimodal for part in components(line))


def cap_bounds(lines: Sequence[Continuous], scale: str, sign: int) -> Array:
    """The low and the high end to which the capped loss clips sign * u, by arm and member."""
    ends: Real = [[line.quantile(CAPPED_TAIL, upper) for line in lines] for upper in (False, True)]
    highest = 690.0 if scale == "log" else 1e150  # so that x fits a float
    return np.asarray(sign * np.clip(ends, -1e150, highest).reshape(2, len(lines), -1)[::sign])


def of_rivals(terms: Array, add: np.ufunc = np.add) -> Array:
    """For each arm, the sum over all the others. Subtracting its own would lose the small terms."""
    if len(terms) == 2:
        return terms[::-1]
    total = np.full_like(terms, add.identity)
    total[1:] = add.accumulate(terms[:-1])
    total[:-1] = add(total[:-1], add.accumulate(terms[:0:-1])[::-1])
    return total


def _log_ratio(a: Real, b: Real) -> Real:
    """log(a / b). For close numbers a - b is exact, while a / b would round the difference away."""
    return np.where(abs(a - b) < b / 2, np.log1p((a - b) / b), np.log(a) - np.log(b))

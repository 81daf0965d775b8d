"""Several arms' laws on one unbounded scale, where they can be integrated side by side."""

from typing import Any

import attrs
import numpy as np
from scipy.special import expit, log_expit

from conjugate.analysis.functions import Map
from conjugate.analysis.unknowns import is_angle, nearest_turn, turned
from conjugate.probability import Continuous, Exp, Scaled
from conjugate.tools import Line, exp, identity

LOG_SLOPES: dict[Map, Map] = {
    identity: np.zeros_like,
    exp: identity,
    expit: lambda u: log_expit(u) + log_expit(-u),
}
"""log dx/du, for each map from the real line back to an unknown's own scale."""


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
    return [attrs.evolve(law, loc=law.loc - origin.loc) for law in laws], 1.0

"""The mean, spread and interval of every belief in a batch."""

from typing import Any

import numpy as np

from conjugate import batches
from conjugate.analysis.unknowns import path_of
from conjugate.domains import open_unit, read_number
from conjugate.errors import InvalidDataError, UnsupportedError
from conjugate.numeric import Array
from conjugate.pair import ConjugatePair
from conjugate.probability import Univariate

COLUMNS = ("mean", "sd", "low", "high")


def estimates(beliefs: ConjugatePair, on: Any, mass: Any) -> dict[str, Array]:
    """The `COLUMNS` of a one-dimensional batch, masked where a member is improper."""
    mass, proper = read_number("mass", mass, open_unit), which_are_proper(beliefs)
    table = np.ma.masked_array(np.zeros((len(COLUMNS), len(proper))), mask=True)
    if proper.any():
        unknown = one_number(beliefs[proper].parameter, on)
        table[:, proper] = np.broadcast_arrays(
            unknown.mean(), unknown.std(), *unknown.interval(mass)
        )
    return dict(zip(COLUMNS, table, strict=True))


def which_are_proper(beliefs: ConjugatePair) -> Array:
    """``is_proper`` for each member of a one-dimensional batch."""
    proper = np.ones(len(beliefs), bool)
    for owner, field, value in batches.leaves(beliefs):
        inside = field.domain.contains(value, owner.known)
        proper &= np.all(inside, axis=tuple(range(1, np.ndim(inside))))
    return proper


def one_number(unknown: Any, on: Any) -> Univariate:
    """The marginal that ``on`` names: by one name, or by a path such as ("coefficients", 1)."""
    path = path_of(on)
    if on is not None and (isinstance(unknown, Univariate) or callable(on)):
        allowed = "a marginal's name" if callable(on) else "None: the unknown is one number"
        raise InvalidDataError(f"on is {on!r:.80}, but must be {allowed}")
    try:
        unknown = unknown.marginal(*path) if path else unknown
    except TypeError:
        raise InvalidDataError(f"on is {on!r:.80}, which is too long to name a marginal") from None
    if not isinstance(unknown, Univariate):
        example = ", ".join([*map(repr, path), unknown.example_marginal()])
        raise UnsupportedError(
            "the unknown has several parts: choose one number with on=, as in "
            + (f"on=({example})" if ", " in example else f"on={example}")
        )
    return unknown

"""The mean, spread and interval of every belief in a batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate import ConjugatePair, Real, tools
from conjugate.analysis.unknowns import expected_quantity, one_number, part, path_of
from conjugate.domains import open_unit, read_number
from conjugate.probability import Univariate
from conjugate.tools import Array

COLUMNS = ("mean", "sd", "low", "high")


def estimates(beliefs: ConjugatePair, on: Any, mass: Any, *, of_one: bool) -> dict[str, Array]:
    """Columns for a one-dimensional batch, masked where a member is improper.

    One number has the `COLUMNS`. Several are refused if ``of_one``, and else have them each.
    """
    mass = read_number("mass", mass, open_unit)
    proper = tools.proper_members(beliefs, len(beliefs))
    found: dict[str, Real] = dict.fromkeys(COLUMNS, 0.0)
    if proper.any():
        found = dict(_columns(beliefs[proper], on, mass, of_one))
    table = np.ma.masked_array(np.zeros((len(found), len(proper))), mask=True)
    for row, values in enumerate(found.values()):
        table[row, proper] = values
    return dict(zip(found, table, strict=True))


def _columns(
    beliefs: ConjugatePair, on: Any, mass: float, of_one: bool
) -> Iterator[tuple[str, Real]]:
    unknown = beliefs.parameter
    if on is None and (expected := expected_quantity(beliefs)) is not None:
        yield "expected_value", expected
    elif of_one:
        one_number(unknown, on)
    for path, law in _numbers(part(unknown, on), beliefs.known.get("labels")):
        prefix = "".join(f"{step}_" for step in path and (*path_of(on), *path))
        figures = law.mean(), law.std(), *law.interval(mass)
        yield from zip((prefix + name for name in COLUMNS), figures, strict=True)


def _numbers(law: Any, labels: Any, *path: Any) -> Iterator[tuple[tuple[Any, ...], Univariate]]:
    """Each number in the unknown, with the way to it. Those of a matrix are its diagonal."""
    if isinstance(law, Univariate) or not hasattr(law, "marginal"):
        yield path, one_number(law, None)
        return
    for name in getattr(law, "names", None) or labels or range(law.event_shape[0]):
        yield from _numbers(law.marginal(name), labels, *path, name)

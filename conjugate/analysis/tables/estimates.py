"""The mean, spread and interval of every belief in a batch."""

from typing import Any

import numpy as np

from conjugate import batches
from conjugate.analysis.unknowns import one_number
from conjugate.domains import open_unit, read_number
from conjugate.numeric import Array
from conjugate.pair import ConjugatePair

COLUMNS = ("mean", "sd", "low", "high")


def estimates(beliefs: ConjugatePair, on: Any, mass: Any) -> dict[str, Array]:
    """The `COLUMNS` of a one-dimensional batch, masked where a member is improper."""
    mass, proper = (
        read_number("mass", mass, open_unit),
        batches.proper_members(beliefs, len(beliefs)),
    )
    table = np.ma.masked_array(np.zeros((len(COLUMNS), len(proper))), mask=True)
    if proper.any():
        unknown = one_number(beliefs[proper].parameter, on)
        table[:, proper] = np.broadcast_arrays(
            unknown.mean(), unknown.std(), *unknown.interval(mass)
        )
    return dict(zip(COLUMNS, table, strict=True))

"""Categories, turned back from their numbers into the caller's labels."""

from typing import Any

import numpy as np

from conjugate import ConjugatePair
from conjugate.domains import Category
from conjugate.tools import Rows


def covariates_as_given(belief: ConjugatePair, rows: Rows, index: Any) -> dict[str, Any]:
    """The covariates of one row or of several, in a form that a public call takes."""
    given = {}
    for name, column in rows.covariates.items():
        given[name] = column[index] if np.ndim(column) else column
        if isinstance(belief.covariates[name].domain, Category) and belief.known.get("labels"):
            labels = np.fromiter(belief.known["labels"], object)
            given[name] = labels[np.asarray(given[name], int)]
    return given

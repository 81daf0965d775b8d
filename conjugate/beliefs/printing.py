"""A belief as text."""

import reprlib
from typing import Any

import numpy as np

from conjugate.protocol import Family

_SHORT = reprlib.Repr()
_SHORT.maxtuple = _SHORT.maxstring = _SHORT.maxother = 50


def arguments(belief: Family) -> dict[str, Any]:
    """The keywords and values that would construct the belief, less those that are None."""
    values = {it.keyword: getattr(belief, it.keyword) for it in belief.schema.fields.values()}
    return {keyword: value for keyword, value in values.items() if value is not None}


def as_call(belief: Family) -> str:
    """Such as ``BetaBernoulli(alpha=5, beta=5)``. Long arrays and many labels are cut short."""
    parts = [
        f"{keyword}={_SHORT.repr(value) if keyword == 'labels' else _brief(value)}"
        for keyword, value in arguments(belief).items()
    ]
    return f"{belief.schema.name}({', '.join(parts)})"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        text = np.array2string(value, separator=", ", threshold=50, formatter={"float": _brief})
        return " ".join(text.split())
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else repr(value)

"""How many digits a reader needs."""

import math


def digits(low: float, high: float) -> int:
    """How many significant digits tell these two numbers well apart."""
    if not 0 < high - low < math.inf:
        return 3
    return min(17, 3 + max(0, int(math.log10(max(abs(low), abs(high)) / (high - low)))))

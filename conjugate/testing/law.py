"""What a law is: a function of an example that yields pairs of things that must agree."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from conjugate.numerics.arrays import Real
from conjugate.testing.example import Example

EXACT, INTEGRATED = 1e-9, 1e-8
"""The tolerances of a formula and of the integrator."""


class BrokenLawError(AssertionError):
    """What went wrong in one example."""


class Same(NamedTuple):
    """Two beliefs, or two sets of numbers, that must agree.

    Numbers agree to within ``tolerance`` times the largest of 1, themselves and ``size``,
    which is the size of the terms that were added to make them.
    """

    what: str
    left: Any
    right: Any
    tolerance: float = EXACT
    size: Real = 1.0


Claims: TypeAlias = Iterable[Same]


@attrs.frozen
class Law:
    """Something that is true of every conjugate family.

    Attributes
    ----------
    check
        Its name is the law's name, and its docstring is the statement.
    implicates
        Where to look when it breaks.
    decades
        The widest range of sizes that it can be checked on.
    min_rows
        The fewest rows that it needs.
    skips_overflow
        Whether an example is skipped if its posterior is beyond the range of floats.
    """

    check: Callable[[Example], Claims]
    implicates: str
    decades: int = 40
    min_rows: int = 1
    skips_overflow: bool = True


def law(implicates: str, **options: Any) -> Callable[[Callable[[Example], Claims]], Law]:
    """Make a function into a `Law`."""
    return lambda check: Law(check, implicates, **options)


def require(holds: Any, complaint: str) -> None:
    """Break the law unless this holds everywhere."""
    if not np.all(holds):
        raise BrokenLawError(complaint)


def require_refusal(
    what: str, error: type[Exception], call: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> None:
    """Break the law unless the call raises this error."""
    with suppress(error):
        answer = call(*args, **kwargs)
        raise BrokenLawError(f"{what} gave {answer!r}, but must raise {error.__name__}")

"""Whether two answers agree, as far as float inputs determine them.

A mean near 1e9 is held to 1e-7, and no algorithm gets those digits back. So when two answers
differ by more than the tolerance, the inputs are nudged by 1e-12 of themselves to measure how
sensitive the answer is, and the change that 16 roundings of the inputs would make is allowed too.
That is 1/256 of the change measured, so an unstable formula's own noise cannot excuse it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugate.beliefs.equality import allclose
from conjugate.errors import ConjugateError
from conjugate.pair import ConjugatePair
from conjugate.testing.law import BrokenLawError, Example, Law, Same

_NUDGE, _ROUNDING = 2.0**-41, 2.0**-49
_NUDGES = 8
_NO_DIGITS = 0.01  # an answer that a nudge moves this far is not determined by its inputs


def enforce(law: Law, example: Example) -> None:
    """Raise `BrokenLawError` at the first of the law's claims that fails."""
    for claim in law.check(example):
        if _holds(claim) or any(_holds(claim, it) for it in _nudged(law, example, claim.what)):
            continue
        raise BrokenLawError(
            f"{claim.what} differ by more than {claim.tolerance:.2g}:\n"
            f"    {_shown(claim.left)}\n    {_shown(claim.right)}"
        )


def _nudged(law: Law, example: Example, what: str) -> Iterator[Same]:
    """The same claim, made of examples that are very nearly this one."""
    rng = np.random.default_rng(0)
    for _ in range(_NUDGES):
        try:
            claims = law.check(example.nudged(_NUDGE, rng))
            found = next((claim for claim in claims if claim.what == what), None)
        except (ConjugateError, BrokenLawError):  # a nudge may cross a bound
            continue
        if found:
            yield found


def _holds(claim: Same, nudged: Same | None = None) -> bool:
    if isinstance(claim.left, ConjugatePair):
        return _beliefs_agree(claim, nudged)
    left, right = np.asarray(claim.left, float), np.asarray(claim.right, float)
    if left.shape != right.shape:
        return False
    size = np.maximum(np.maximum(np.abs(left), np.abs(right)), np.maximum(claim.size, 1))
    allowed = claim.tolerance * size
    if nudged and np.shape(nudged.left) == left.shape:
        movement = np.fmax(np.abs(nudged.left - left), np.abs(nudged.right - right))
        allowed = allowed + np.where(np.isnan(movement), np.inf, movement) * (_ROUNDING / _NUDGE)
    gap = np.abs(left - right)
    return bool(np.all((left == right) | (np.isfinite(gap) & (gap <= allowed))))


def _beliefs_agree(claim: Same, nudged: Same | None) -> bool:
    if not nudged:
        return allclose(claim.left, claim.right, claim.tolerance)
    gap = claim.tolerance
    while gap < 1 and not allclose(claim.left, claim.right, gap):
        gap *= 2
    explains_it = min(gap * (_NUDGE / _ROUNDING), _NO_DIGITS)
    sides = (claim.left, nudged.left), (claim.right, nudged.right)
    return not all(allclose(before, after, explains_it) for before, after in sides)


def _shown(value: Any) -> str:
    return repr(value if isinstance(value, ConjugatePair) else np.asarray(value).tolist())

"""Whether two answers agree, as far as float inputs determine them.

A mean near 1e9 is held to 1e-7, and no algorithm gets those digits back. So when two answers
differ by more than the tolerance, the inputs are nudged by 1e-12 of themselves to measure how
sensitive the answer is, and the change that 16 roundings of the inputs would make is allowed too.
That is 1/256 of the change measured, so an unstable formula's own noise cannot excuse it.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from conjugate.beliefs import batches
from conjugate.beliefs.equality import allclose
from conjugate.domains import Domain
from conjugate.errors import ConjugateError
from conjugate.numerics.arrays import Real
from conjugate.pair import ConjugatePair
from conjugate.testing.example import Data, Example, UnsuitableError
from conjugate.testing.law import BrokenLawError, Law, Same

NUDGE, ROUNDING = 2.0**-41, 2.0**-49
NUDGES = 8
NO_DIGITS = 0.01
"""An answer that a nudge moves this far is not determined by its inputs."""


def enforce(law: Law, example: Example) -> None:
    """Raise `BrokenLawError` at the first of the law's claims that fails."""
    for claim in law.check(example):
        if _holds(claim) or any(_holds(claim, it) for it in _nearby(law, example, claim.what)):
            continue
        sides = (it.tolist() if isinstance(it, np.ndarray | np.number) else it for it in claim[1:3])
        heading = f"{claim.what} differ by more than {claim.tolerance:.2g}:"
        raise BrokenLawError("\n    ".join([heading, *map(repr, sides)]))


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
        allowed = allowed + np.where(np.isnan(movement), np.inf, movement) * (ROUNDING / NUDGE)
    gap = np.abs(left - right)
    return bool(np.all((left == right) | (np.isfinite(gap) & (gap <= allowed))))


def _beliefs_agree(claim: Same, nudged: Same | None) -> bool:
    if not nudged:
        return allclose(claim.left, claim.right, claim.tolerance)
    gap = claim.tolerance
    while gap < 1 and not allclose(claim.left, claim.right, gap):
        gap *= 2
    explains_it = min(gap * (NUDGE / ROUNDING), NO_DIGITS)
    sides = (claim.left, nudged.left), (claim.right, nudged.right)
    return not all(allclose(before, after, explains_it) for before, after in sides)


def _nearby(law: Law, example: Example, what: str) -> Iterator[Same]:
    """The same claim, made of examples that are very nearly this one."""
    rng = np.random.default_rng(0)
    for _ in range(NUDGES):
        with suppress(ConjugateError, BrokenLawError, UnsuitableError, StopIteration):
            yield next(it for it in law.check(_nudged(example, rng)) if it.what == what)


def _nudged(example: Example, rng: np.random.Generator) -> Example:
    """The example with every number that need not be whole moved by `NUDGE` of itself."""

    def moved(value: Any) -> Any:
        if isinstance(value, ConjugatePair):
            return batches.settled(batches.map_leaves(lambda _, it: moved(it), value))
        return value * (1 + NUDGE * rng.choice([-1, 1], np.shape(value)))

    def column(name: str, domain: Domain, given: list[Any]) -> list[Any]:
        before: Real = known[name]
        size = before
        if domain.axes and name != "x":  # least squares rounds a design column as a whole
            size = np.broadcast_to(np.abs(before).max(axis=0), before.shape)
        after = before + (moved(size) - size)
        known[name] = np.where(domain.contains(after, known), after, before)
        return given if np.array_equal(known[name], before) else list(known[name].tolist())

    prior, data = example.prior, example.data
    known = {**prior.known, **example.rows.covariates, "x": example.rows.x}
    covariates = {
        name: column(name, prior.covariates[name].domain, given)
        for name, given in data.covariates.items()
    }
    data = Data(column("x", prior.observation, data.x), covariates)
    return Example(moved(prior), moved(example.other), data, example.decades, moved)

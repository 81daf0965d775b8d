"""Whether a belief is a distribution, and what keeps it from being one."""

import inspect
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from conjugate.beliefs import batches
from conjugate.data.columns import first_true
from conjugate.domains import Domain, Known
from conjugate.errors import ImproperPriorError, InvalidPriorError
from conjugate.numerics.arrays import Array, Real, Shape
from conjugate.numerics.elementwise import quiet
from conjugate.probability import Distribution, adapt
from conjugate.probability.discrete.categorical import Atoms
from conjugate.protocol import Family, is_ordinary


def require_proper(belief: Family) -> None:
    """Raise `ImproperPriorError` unless each member of the batch is a distribution."""
    if reason := impropriety(belief):
        raise ImproperPriorError(
            f"this {belief.schema.name} is improper: {reason}. Give it data that settle that, "
            "or start from a proper prior"
        )


def only_when_proper(parameter: property) -> property:
    """A family's ``parameter``, refused while the belief is improper, and given its labels."""
    getter: Any = parameter.fget

    def guarded(belief: Any) -> Distribution:
        if not belief.schema.has_conditions and is_ordinary(belief):  # single, and proper
            return adapt(getter(belief))
        require_proper(belief)
        distribution = _of_a_batch(getter, belief) if belief.batch_shape else adapt(getter(belief))
        if belief.schema.sized and (labels := belief.__dict__.get("labels")):
            distribution = _with_labels(distribution, labels)
        return distribution

    return property(guarded, doc=parameter.__doc__ or inspect.getdoc(Family.parameter))


def _of_a_batch(getter: Any, batch: Family) -> Distribution:
    """A batch's ``parameter``. scipy's list of values cannot be one, so each member is asked."""
    try:
        whole = adapt(getter(batch))
    except (TypeError, ValueError):
        if 0 in batch.batch_shape or not isinstance(adapt(getter(next(_each(batch)))), Atoms):
            raise
    else:  # a batch as long as the list gives no error, but mixes the members up
        if 0 in batch.batch_shape or not isinstance(whole, Atoms):
            return whole
    return Atoms.stacked([adapt(getter(member)) for member in _each(batch)], batch.batch_shape)


def impropriety(belief: Family) -> str | None:
    """What keeps the belief from being a distribution, if anything does."""
    if not belief.schema.has_conditions and is_ordinary(belief):
        return None
    faults = [
        (_rank(field.domain, value), field.domain.fault_in(value, field.keyword, owner.known))
        for owner, field, value in batches.leaves(belief)
        if not _is_inside(field.domain, value, owner.known)
    ]
    if faults:
        _, reason = min(faults, key=lambda fault: fault[0])
        return reason
    for owner in _owners_with_conditions(belief):
        if objection := _objection(owner):
            return objection
        if not np.all(proper := _declared_proper(owner)):
            member = list(first_true(~proper)) if np.ndim(proper) else ""
            return f"its density{member} has no finite integral"
    return None


def proper_members(beliefs: Family, shape: int | Shape) -> Array:
    """``is_proper`` for each member of a batch of this shape."""
    proper = np.ones(shape, bool)
    for owner, field, value in batches.leaves(beliefs):
        inside = field.domain.contains(value, owner.known)
        proper &= np.all(inside, axis=tuple(range(-len(field.domain.axes), 0)))
    for owner in _owners_with_conditions(beliefs):
        if not proper.any():
            break
        members = batches.select(batches.settled(owner, proper.shape), proper.copy())
        passed = np.broadcast_to(_declared_proper(members), members.batch_shape)
        if _objection(members):
            passed = passed & [not _objection(it) for it in _each(members)]
        proper[proper.copy()] = passed
    return proper


def validate(belief: Family) -> None:
    """The family's ``validate``, put to each member in turn if it cannot take a batch."""
    try:
        belief.validate()
    except (TypeError, ValueError) as error:  # as `math` and `if` raise, given an array
        if isinstance(error, InvalidPriorError) or not belief.batch_shape:
            raise
        for member in _each(belief):
            member.validate()


def _rank(domain: Domain, value: Real) -> int:
    """Which fault to report first: too few rows, then a singular matrix, then any other."""
    if domain.axes:
        return 1
    return 0 if np.min(value) < 0 else 2  # a count below 0 means too few rows


def _is_inside(domain: Domain, value: Real, known: Known) -> bool:
    if isinstance(value, float):
        return domain.admits(value, known) or bool(domain.contains(value, known))
    return domain.admits_all(np.asarray(value), known) or bool(
        np.all(domain.contains(value, known))
    )


def _owners_with_conditions(belief: Family) -> list[Family]:
    """The belief, or the parts of a combinator, whose properness is more than their domains."""
    if parts := batches.parts(belief):
        return [owner for part in parts for owner in _owners_with_conditions(part)]
    return [belief] if belief.schema.has_conditions else []


@quiet
def _declared_proper(belief: Family) -> Array:
    return np.asarray(belief.proper_where())


def _objection(belief: Family) -> str | None:
    """What the family's ``validate`` has against any member."""
    try:
        validate(belief)
    except ValueError as error:
        return str(error)
    return None


def _each(batch: Family) -> Iterator[Family]:
    return (batches.select(batch, index) for index in np.ndindex(batch.batch_shape))


def _with_labels(distribution: Any, labels: tuple[Any, ...]) -> Any:
    if "labels" in distribution.parameters and distribution.labels is None:
        return attrs.evolve(distribution, labels=labels)
    return distribution

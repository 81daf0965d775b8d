"""Working on all of a belief's hyperparameters at once: shaping, stacking and comparing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from conjugate import domains, shortcuts
from conjugate.data.columns import Source, first_true
from conjugate.errors import BatchIndexError, InvalidDataError, InvalidPriorError
from conjugate.fields import Beliefs, Field, Schema
from conjugate.numerics.arrays import Array, Real, Shape, require_room
from conjugate.probability import Univariate

if TYPE_CHECKING:
    from conjugate.pair import ConjugatePair

Belief = TypeVar("Belief", bound="ConjugatePair")


def require_belief(name: str, value: Any) -> None:
    """Refuse an argument that should be a belief and is not."""
    if not isinstance(getattr(type(value), "schema", None), Schema):
        raise InvalidPriorError(
            f"{name} is {value!r:.80}, but must be a belief: a family with its hyperparameters"
        )


def require_single(name: str, value: Any) -> None:
    """Refuse an argument that is not one belief."""
    require_belief(name, value)
    if shape := value.batch_shape:
        raise InvalidPriorError(
            f"{name} is a batch of shape {shape}, but must be a single belief: index it"
        )


def leaves(belief: ConjugatePair) -> Iterator[tuple[ConjugatePair, Field, Real]]:
    """Each numeric hyperparameter with its owner and declaration, those of inner beliefs too."""
    for name, field in belief.schema.hyperparameters.items():
        value = belief.__dict__[name]
        if type(field.domain) is Beliefs:
            for part in value if type(value) is tuple else [value]:
                yield from leaves(part)
        else:
            yield belief, field, value


def map_leaves(function: Callable[..., Real], belief: Belief, *others: Belief) -> Belief:
    """Replace each numeric hyperparameter by ``function(own_axes, value, *same_of_the_others)``."""
    changes = {}
    for name, field in belief.schema.hyperparameters.items():
        values = [each.__dict__[name] for each in (belief, *others)]
        if type(field.domain) is not Beliefs:
            changes[name] = function(len(field.domain.axes), *values)
        elif type(values[0]) is tuple:
            changes[name] = tuple(map_leaves(function, *it) for it in zip(*values, strict=True))
        else:
            changes[name] = map_leaves(function, *values)
    return belief.replace(**changes)


def batch_shape(belief: ConjugatePair) -> Shape:
    """The shape to which the hyperparameters broadcast, their own axes aside."""
    shapes = {
        value.shape[: value.ndim - len(field.domain.axes)]
        for _, field, value in leaves(belief)
        if isinstance(value, np.ndarray)
    }
    try:
        return np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
    except ValueError:
        found = ", ".join(f"{field.keyword} {np.shape(it)}" for _, field, it in leaves(belief))
        raise InvalidPriorError(f"the shapes of {found} do not broadcast into one batch") from None


def cells(belief: ConjugatePair) -> int:
    """How many numbers the belief holds."""
    return sum(np.size(value) for _, _, value in leaves(belief))


def settled(belief: Belief, shape: Shape = ()) -> Belief:
    """The belief as users see it: plain floats, or read-only arrays of one batch shape."""
    if (own := batch_shape(belief)) != shape:
        shape = np.broadcast_shapes(shape, own) if shape else own

    def settle(own_axes: int, value: Real) -> Real:
        if not shape and not own_axes:
            return float(value)
        full = shape + value.shape[value.ndim - own_axes :] if own_axes else shape
        if getattr(value, "shape", None) != full:
            return np.broadcast_to(value, full)
        value.setflags(write=False)
        return value

    return map_leaves(settle, belief)


def absorbed(prior: Belief, statistics: dict[str, Any], shape: Shape = ()) -> Belief:
    """``prior.absorb``, made fit for users: settled, and refused if it overflowed."""
    with np.errstate(all="ignore"):
        try:
            posterior = prior.absorb(**statistics)
        except OverflowError as error:
            raise InvalidDataError("the data are too large: the posterior overflows") from error
    if not shape and (shortcuts.is_ordinary(posterior) or shortcuts.settle_lone(posterior)):
        return posterior
    for (_, field, before), (_, _, after) in zip(leaves(prior), leaves(posterior), strict=True):
        if not np.isfinite(after).all() and not np.all(np.isfinite(after) | (after == before)):
            raise InvalidDataError(f"the data are too large: {field.keyword} overflows a float")
    return settled(posterior, shape)


def select(belief: Belief, index: Any) -> Belief:
    """Index a batch as NumPy would an array of its shape."""
    index = index if isinstance(index, tuple) else (index,)
    try:
        chosen = map_leaves(
            lambda own_axes, value: np.asarray(value)[(*index, *[slice(None)] * own_axes)],
            settled(belief),
        )
    except (IndexError, TypeError, ValueError) as error:
        raise BatchIndexError(f"in a batch of shape {belief.batch_shape}: {error}") from None
    return settled(chosen)


def stack(beliefs: Iterable[Belief]) -> Belief:
    """One batch from beliefs of one family, with the same constants and batch shape.

    >>> from conjugate_families import BetaBernoulli
    >>> stack([BetaBernoulli(alpha=1, beta=2), BetaBernoulli(alpha=3, beta=4)]).parameter.mean()
    array([0.33333333, 0.42857143])
    """
    members = list(beliefs) if np.iterable(beliefs) else []
    if not members:
        raise InvalidPriorError(f"beliefs is {beliefs!r}, but must hold at least one belief")
    for position, member in enumerate(members):
        require_belief(f"beliefs[{position}]", member)
        if not alike(members[0], member):
            raise InvalidPriorError(
                f"beliefs[{position}] is {member!r}, but must have the family, constants and "
                f"shape of beliefs[0], {members[0]!r}"
            )
    return settled(map_leaves(lambda _, *values: np.array(values), *members))


def concatenate(batches: list[Belief]) -> Belief:
    """Settled batches of one kind, joined along their first axis."""
    require_room("the batch of beliefs", sum(map(cells, batches)))
    return settled(map_leaves(lambda _, *values: np.concatenate(values), *batches))


def alike(first: Any, second: Any) -> bool:
    """Whether two beliefs differ in nothing but the values of their hyperparameters."""
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(alike, first, second))
    for name, field in first.schema.fields.items():
        one, other = first.__dict__[name], second.__dict__[name]
        if field.is_constant:
            same = same_constant(one, other)
        elif type(field.domain) is Beliefs:
            same = alike(one, other)
        else:
            same = getattr(one, "shape", ()) == getattr(other, "shape", ())
        if not same:
            return False
    return True


def same_constant(one: Any, other: Any) -> bool:
    """Whether two known constants are equal, be they numbers, arrays or labels."""
    return bool(np.array_equal(one, other) if isinstance(one, np.ndarray) else one == other)


def equal(first: ConjugatePair, second: ConjugatePair) -> bool:
    """Whether two beliefs are the same, exactly."""
    pairs = zip(leaves(first), leaves(second), strict=True)
    return alike(first, second) and all(np.array_equal(one[2], other[2]) for one, other in pairs)


def allclose(a: ConjugatePair, b: ConjugatePair, rtol: float = 1e-9) -> bool:
    """Whether two beliefs agree: the same model, and hyperparameters equal to within ``rtol``.

    A location is judged relative to the larger of its size and its spread, so that a mean of
    1e-17 agrees with a mean of 0.

    >>> from conjugate_families import GammaPoisson
    >>> prior = GammaPoisson(shape=2, rate=0.1)
    >>> allclose(prior.update([1, 2], exposure=[0.2, 0.3]), prior.update(3, exposure=0.5))
    True
    """
    require_belief("a", a)
    require_belief("b", b)
    rtol = domains.read_number("rtol", rtol, domains.non_negative)
    with np.errstate(all="ignore"):
        return alike(a, b) and all(
            np.all(field.domain.agree(one, other, rtol, 0.0))
            or np.all(field.domain.agree(one, other, rtol, _spread(owner, field)))
            for (owner, field, one), (_, _, other) in zip(leaves(a), leaves(b), strict=True)
        )


def _spread(belief: ConjugatePair, field: Field) -> Real:
    if field.spread:
        return np.nan_to_num(field.spread(belief), nan=0.0, posinf=0.0)
    if field.domain not in (domains.real, domains.angle) or not belief.is_proper:
        return 0.0
    unknown = belief.parameter
    if field.keyword in getattr(unknown, "names", ()):
        unknown = unknown.marginal(field.keyword)
    return unknown.ppf(0.84) - unknown.ppf(0.5) if isinstance(unknown, Univariate) else 0.0


def proper_members(beliefs: ConjugatePair, shape: int | Shape) -> Array:
    """``is_proper`` for each member of a batch of this shape."""
    proper = np.ones(shape, bool)
    for owner, field, value in leaves(beliefs):
        inside = field.domain.contains(value, owner.known)
        proper &= np.all(inside, axis=tuple(range(-len(field.domain.axes), 0)))
    return proper


def impropriety(belief: ConjugatePair) -> str | None:
    """What keeps the belief from being a distribution, if anything does."""
    for owner, field, value in leaves(belief):
        known = owner.known
        if not (inside := np.asarray(field.domain.contains(value, known))).all():
            index = first_true(~inside)
            place = Source(field.keyword).place(index)
            return f"{place} is {np.asarray(value)[index]:g}, not {field.domain.describe(known)}"
    return None
